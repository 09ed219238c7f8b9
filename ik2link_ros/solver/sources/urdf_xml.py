"""From a path, or the XML itself, to a URDF's <robot> element."""

import os
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.sax import ContentHandler, SAXParseException

from defusedxml import EntitiesForbidden
from defusedxml.expatreader import create_parser

from ..errors import Ik2linkError
from ..text_files import read_text
from .sizes import MOST_URDF_BYTES

_BEFORE_XML = "\ufeff \t\r\n"
_DEFINITIONS = ("xacro:property", "xacro:arg", "xacro:macro")


def read_robot(urdf: Any) -> Element:
    if is_xml(urdf):
        if len(urdf) > MOST_URDF_BYTES:
            raise Ik2linkError(f"the URDF is larger than the limit of {MOST_URDF_BYTES / 1e6:g} MB")
        robot = parse_xml(urdf, "the URDF")
    elif isinstance(urdf, str | os.PathLike) and urdf != "":
        path = os.fsdecode(urdf)
        text = read_text(path, MOST_URDF_BYTES)
        robot = parse_xml(text, path)
        if path.lower().endswith(".xacro") and _xacro_signs(robot):
            return read_robot(_expanded(text, path))
    else:
        raise Ik2linkError(f"urdf must be the path of a file, or the XML itself, not {urdf!r:.80}")
    if robot.tag != "robot":
        raise Ik2linkError(f"a URDF starts with <robot>, and this starts with <{robot.tag}>")
    if signs := _xacro_signs(robot):
        raise Ik2linkError(
            f"the URDF is unexpanded xacro (it holds {signs[0]}); give the path of a file whose name ends in .xacro"
        )
    return robot


def folder_of(urdf: Any) -> Path | None:
    return None if is_xml(urdf) else Path(os.path.expanduser(os.fsdecode(urdf))).absolute().parent


def is_xml(urdf: Any) -> bool:
    return isinstance(urdf, str) and urdf.lstrip(_BEFORE_XML).startswith("<")


class _Tree(ContentHandler):
    """ElementTree's own parser would resolve namespaces. A xacro tag is known by its prefix, declared or not."""

    def __init__(self) -> None:
        self.builder = TreeBuilder()

    def startElement(self, name: str, attrs: Any) -> None:
        self.builder.start(name, dict(attrs))

    def endElement(self, name: str) -> None:
        self.builder.end(name)


def parse_xml(text: str, name: str) -> Element:
    tree, xml = _Tree(), text.lstrip(_BEFORE_XML)
    parser = create_parser(forbid_external=False)  # a DOCTYPE may name a DTD, which is never fetched
    parser.setContentHandler(tree)
    try:
        parser.feed(xml)
        parser.close()
    except EntitiesForbidden as error:
        advice = "entities are not expanded, so write it out"
        raise Ik2linkError(f"{name} declares the XML entity {error.name!r}; {advice}") from None
    except SAXParseException as error:
        line = (error.getLineNumber() or 1) + text.count("\n", 0, len(text) - len(xml))
        raise Ik2linkError(f"{name} is not valid XML: {error.getMessage()} on line {line}") from None
    except UnicodeError as error:
        raise Ik2linkError(f"{name} is not valid text: {error}") from None
    return tree.builder.close()


def _xacro_signs(robot: Element) -> list[str]:
    """Only what could change a joint counts: makers' files often keep an unused property, or a $(find …) in a mesh."""
    in_joints = [element for joint in robot.findall("joint") for element in joint.iter()]
    tags = (element.tag for element in (*robot, *in_joints))
    return [f"<{tag}>" for tag in tags if tag.startswith("xacro:") and tag not in _DEFINITIONS] or [
        repr(value) for element in in_joints for value in element.attrib.values() if "${" in value or "$(" in value
    ]


def _expanded(text: str, path: str) -> str:
    try:
        import xacro
    except ImportError:
        raise Ik2linkError(f"{path} needs the xacro package; install it, or expand the file elsewhere") from None
    try:
        document = xacro.parse(text.lstrip(_BEFORE_XML))
        xacro.init_stacks(os.path.abspath(os.path.expanduser(path)))  # includes are relative to it
        xacro.process_doc(document, mappings={})
        return str(document.toxml())
    except Exception as error:  # xacro passes on whatever an expression or an include raises
        raise Ik2linkError(f"xacro cannot expand {path}: {' '.join(str(error).split())[:500]}") from None
