"""From a path, or the XML itself, to a URDF's <robot> element."""

import os
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ..errors import Ik2linkError
from ..text_files import read_text
from .sizes import MOST_URDF_BYTES

_BEFORE_XML = "\ufeff \t\r\n"


def read_robot(urdf: Any) -> Element:
    if isinstance(urdf, str) and urdf.lstrip(_BEFORE_XML).startswith("<"):
        if len(urdf) > MOST_URDF_BYTES:
            raise Ik2linkError(f"the URDF is larger than the limit of {MOST_URDF_BYTES / 1e6:g} MB")
        robot = _parse(urdf, "the URDF")
    elif isinstance(urdf, str | os.PathLike) and urdf != "":
        robot = _parse(read_text(os.fsdecode(urdf), MOST_URDF_BYTES), os.fsdecode(urdf))
    else:
        raise Ik2linkError(f"urdf must be the path of a file, or the XML itself, not {urdf!r:.80}")
    if robot.tag != "robot":
        raise Ik2linkError(f"a URDF starts with <robot>, and this starts with <{robot.tag}>")
    _refuse_xacro(robot)
    return robot


def _parse(text: str, name: str) -> Element:
    """Namespaces are left unresolved, so that a xacro tag is known by its prefix, declared or not."""

    def refuse_entity(entity: str, *_: Any) -> NoReturn:
        raise Ik2linkError(f"{name} declares the XML entity {entity!r}; entities are not expanded, so write it out")

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.EntityDeclHandler = refuse_entity
    xml = text.lstrip(_BEFORE_XML)
    try:
        parser.Parse(xml, True)
    except expat.ExpatError as error:
        line = error.lineno + text.count("\n", 0, len(text) - len(xml))
        raise Ik2linkError(f"{name} is not valid XML: {expat.ErrorString(error.code)} on line {line}") from None
    except UnicodeError as error:
        raise Ik2linkError(f"{name} is not valid text: {error}") from None
    return builder.close()


def _refuse_xacro(robot: Element) -> None:
    """Substitutions count only in joints: expanded files often keep a $(find …) in a mesh or a plugin."""
    signs = [f"<{element.tag}>" for element in robot.iter() if element.tag.startswith("xacro:")] or [
        repr(value)
        for joint in robot.findall("joint")
        for element in joint.iter()
        for value in element.attrib.values()
        if "${" in value or "$(" in value
    ]
    if signs:
        raise Ik2linkError(
            f"the URDF is unexpanded xacro (it holds {signs[0]}); expand it with `xacro arm.xacro > arm.urdf`"
        )
