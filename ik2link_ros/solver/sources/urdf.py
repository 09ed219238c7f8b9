"""A chain from a URDF. Only its joints are read, so missing meshes do not matter."""

import math
from typing import Any

from ..chain import Chain, Joint
from ..errors import Ik2linkError
from ..geometry import Transform, unit
from .sizes import check_joint_count, check_lengths
from .urdf_tree import Edge, Tree
from .urdf_xml import read_robot


def urdf_chain(urdf: Any, base_link: Any = None, tip_link: Any = None) -> Chain:
    """The moving joints from base to tip, with the fixed ones folded into them."""
    to_base, to_tip = Tree(read_robot(urdf)).way(base_link, tip_link)
    check_joint_count("the chain from base_link to tip_link", sum(not edge.fixed for edge in to_tip))
    place = Transform()
    for edge in to_base:
        place = _origin(edge).inverse() @ place
    joints: list[Joint] = []
    for edge in to_tip:
        place = place @ _origin(edge)
        if edge.fixed:
            continue
        if not edge.name or edge.name in (joint.name for joint in joints):
            raise Ik2linkError(f"the joint to link {edge.child!r} needs a name of its own, not {edge.name!r}")
        joints.append(_joint(edge, place))
        place = Transform()
    return Chain(joints, place)


def _joint(edge: Edge, origin: Transform) -> Joint:
    kind = edge.element.get("type")
    remedy = "set base_link and tip_link so that the chain leaves it out"
    if kind not in ("revolute", "continuous", "prismatic"):
        raise Ik2linkError(
            f"joint {edge.name!r} is of type {kind!r}, and an arm's joints are revolute, continuous, "
            f"prismatic or fixed; {remedy}"
        )
    if (mimic := edge.element.find("mimic")) is not None:
        raise Ik2linkError(
            f"joint {edge.name!r} is a mimic of {mimic.get('joint')!r}, and an arm's joints must each move "
            f"on their own; {remedy}"
        )
    x, y, z = _numbers(edge, "axis", "xyz", [1.0, 0.0, 0.0])
    if not 1e-9 < math.hypot(x, y, z) < 1e9:
        raise Ik2linkError(f"joint {edge.name!r} has an axis of length {math.hypot(x, y, z):g}; it must be 1")
    lower, upper = (-math.inf, math.inf) if kind == "continuous" else _limits(edge)
    if kind == "prismatic":
        if math.isinf(lower) or math.isinf(upper):
            raise Ik2linkError(f"sliding joint {edge.name!r} needs a <limit> with a finite lower and upper")
        check_lengths(f"the <limit> of joint {edge.name!r}", (lower, upper))
    # Exporters from CAD write a velocity of 0 where none was given.
    (velocity,) = _numbers(edge, "limit", "velocity", [0.0])
    speed = velocity if velocity > 0.0 else math.inf
    return Joint(edge.name, origin, unit((x, y, z)), kind == "prismatic", lower, upper, speed)


def _limits(edge: Edge) -> tuple[float, float]:
    limit = edge.element.find("limit")
    if limit is None or not {"lower", "upper"} & limit.attrib.keys():
        return -math.inf, math.inf
    (lower,), (upper,) = _numbers(edge, "limit", "lower", [0.0]), _numbers(edge, "limit", "upper", [0.0])
    if lower > upper or lower == math.inf or upper == -math.inf:
        raise Ik2linkError(f"joint {edge.name!r} has no room between its limits, {lower:g} and {upper:g}")
    return lower, upper


def _origin(edge: Edge) -> Transform:
    xyz, rpy = (_numbers(edge, "origin", attribute, [0.0, 0.0, 0.0]) for attribute in ("xyz", "rpy"))
    check_lengths(f"the <origin> of joint {edge.name!r}", xyz)
    return Transform.from_rpy(xyz, rpy)


def _numbers(edge: Edge, tag: str, attribute: str, default: list[float]) -> list[float]:
    """As many numbers as the default has. Only a limit may be infinite."""
    element = edge.element.find(tag)
    text = None if element is None else element.get(attribute)
    if text is None:
        return default
    try:
        numbers = [float(word) for word in text.split()]
    except ValueError:
        numbers = []
    if len(numbers) != len(default) or any(math.isnan(n) or (math.isinf(n) and tag != "limit") for n in numbers):
        wanted = "a number" if len(default) == 1 else "three finite numbers with spaces between"
        raise Ik2linkError(f"joint {edge.name!r} has <{tag} {attribute}={text!r:.80}>; it needs {wanted}")
    return numbers
