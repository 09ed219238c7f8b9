"""The arm that a command line names. Every way of naming one becomes parameters, checked as the node's are."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING, Any, NamedTuple

from ..config.configuration import Configuration
from ..config.values import ConfigError
from ..solver import Ik2linkError
from .units import Units

if TYPE_CHECKING:
    from ..config.sources import Section

_NODE = "ik_node"
_COMPANIONS = ("/sim_driver", "/target_range")
"""They take the parameters of the node beside them, so they are not arms of their own."""

_FLAG_WORDS = {
    "the parameter 'arm'": "--arm",
    "set base_link": "set --base-link",
    "set tip_link": "set --tip-link",
    "tool.xyz is": "--tool is",
    "and tip_link": "and --tip-link",
}


class NamedArm(NamedTuple):
    configuration: Configuration
    label: str
    """What to call it in a title."""
    warnings: list[str]
    """About the parameter file's sections."""


def named_arm(options: Namespace, as_the_node: bool = False) -> NamedArm:
    """A file's one arm serves under any node's name. `as_the_node`, it serves only under ik_node's, or --node."""
    flags = _from_flags(options)
    if options.config is None:
        if options.node is not None:
            raise Ik2linkError("--node picks an arm from a parameter file, so it needs --config")
        if not flags:
            raise Ik2linkError("name an arm: --l1 0.4 --l2 0.25, --arm gp7, --urdf FILE or --config FILE")
        return NamedArm(_configured(flags), _file_name(options.urdf) or flags.get("arm", "two_link"), [])

    # Imported here, since loading PyYAML takes longer than solving a target.
    from ..config.sources import read_file, values_for

    source = read_file(options.config)
    node = "/" + options.node.strip("/") if options.node else _only_node(source.origin, source.sections)
    if as_the_node and not options.node:
        node = f"{node.rpartition('/')[0]}/{_NODE}"
    values, warnings = values_for([node], [source])
    if not options.node and node != f"/{_NODE}":
        warnings.append(f"these parameters reach a node named {node}, and not a plain /{_NODE}; '/**' fits any")
    return NamedArm(Configuration(values | flags), _file_name(options.config), warnings)


def _from_flags(options: Namespace) -> dict[str, Any]:
    length, angle = Units.chosen(options.mm, options.degrees)
    flags = {}
    for name in ("arm", "l1", "l2", "l3", "pitch", "urdf", "base_link", "tip_link", "orientation"):
        if (value := getattr(options, name)) is not None:
            flags[name] = (angle if name == "pitch" else length).to_si(value) if isinstance(value, float) else value
    if output := getattr(options, "node_output", None):
        flags["output"] = output
    if options.tool:
        flags["tool.xyz"] = list(map(length.to_si, options.tool))
    if "urdf" in flags and flags.setdefault("arm", "urdf") != "urdf":
        raise Ik2linkError(f"--arm {options.arm} and --urdf name two arms; give one of them")
    return flags


def _configured(flags: dict[str, Any]) -> Configuration:
    """Its problems name the flags that the user typed, not the parameters behind them."""
    try:
        return Configuration(flags)
    except ConfigError as error:
        problems = []
        for problem in error.problems:
            if problem.startswith(("l1 is", "l2 is", "l3 is", "pitch is", "urdf is", "orientation is")):
                problem = "--" + problem.removesuffix(": the node does not guess")
            for parameter, flag in _FLAG_WORDS.items():
                problem = problem.replace(parameter, flag)
            problems.append(problem)
        raise ConfigError(problems) from None


def _only_node(origin: str, sections: list[Section]) -> str:
    """The full name of the one node that a file describes an arm for."""
    ours = [section for section in sections if section.is_ours()] or sections
    ours = [section for section in ours if not _example(section).endswith(_COMPANIONS)] or ours
    examples = {_example(section): section for section in ours}
    # A section that also fits another's node, as /** does, holds shared values.
    nodes = [
        node
        for node, section in examples.items()
        if not any(section.applies_to(other) and not theirs.applies_to(node) for other, theirs in examples.items())
    ]
    if len(nodes) > 1:
        raise Ik2linkError(f"{origin} describes {len(nodes)} arms; pick one with --node {' or --node '.join(nodes)}")
    return nodes[0] if nodes else f"/{_NODE}"


def _example(section: Section) -> str:
    """The plainest name of a node that the section applies to."""
    *namespace, name = section.nodes.strip("/").split("/")
    parts = [part for part in namespace if part not in ("", "**")]
    return "/" + "/".join([*parts, _NODE if name in ("", "*", "**") else name])


def _file_name(path: str | None) -> str:
    return (path or "").rpartition("/")[2]
