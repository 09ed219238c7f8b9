"""What one <joint> of a URDF says."""

import math

from ..chain import Joint, Mimic
from ..errors import Ik2linkError
from ..geometry import Transform, unit
from .sizes import check_lengths
from .urdf_numbers import numbers_of, origin_of
from .urdf_tree import Edge

_NO_LIMITS = (-math.inf, math.inf)


def read_joint(edge: Edge, origin: Transform) -> Joint:
    """A mimic's own limits are not read: its place follows from the joint that drives it."""
    kind = edge.element.get("type")
    if kind not in ("revolute", "continuous", "prismatic"):
        raise Ik2linkError(
            f"joint {edge.name!r} is of type {kind!r}, and an arm's joints are revolute, continuous, "
            "prismatic or fixed; set base_link and tip_link so that the chain leaves it out"
        )
    x, y, z = _numbers(edge, "axis", "xyz", [1.0, 0.0, 0.0])
    if not 1e-9 < math.hypot(x, y, z) < 1e9:
        raise Ik2linkError(f"joint {edge.name!r} has an axis of length {math.hypot(x, y, z):g}; it must be 1")
    if edge.element.find("mimic") is not None:
        return Joint(edge.name, origin, unit((x, y, z)), kind == "prismatic")
    lower, upper = _NO_LIMITS if kind == "continuous" else _limits(edge)
    if kind == "prismatic":
        if math.isinf(lower) or math.isinf(upper):
            raise Ik2linkError(f"sliding joint {edge.name!r} needs a <limit> with a finite lower and upper")
        check_lengths(f"the <limit> of joint {edge.name!r}", (lower, upper))
    # Exporters from CAD write a velocity of 0 where none was given.
    (velocity,) = _numbers(edge, "limit", "velocity", [0.0])
    speed = velocity if velocity > 0.0 else math.inf
    soft = _NO_LIMITS if kind == "continuous" else _soft_limits(edge, lower, upper)
    return Joint(edge.name, origin, unit((x, y, z)), kind == "prismatic", lower, upper, speed, soft)


def read_mimic(edge: Edge) -> Mimic | None:
    if (element := edge.element.find("mimic")) is None:
        return None
    (multiplier,), (offset,) = _numbers(edge, "mimic", "multiplier", [1.0]), _numbers(edge, "mimic", "offset", [0.0])
    if max(abs(multiplier), abs(offset)) > 1e4:
        raise Ik2linkError(f"joint {edge.name!r} has a <mimic> whose multiplier or offset is past the limit of 10000")
    return Mimic(element.get("joint", ""), multiplier, offset)


def read_origin(edge: Edge) -> Transform:
    return origin_of(f"joint {edge.name!r}", edge.element)


def _limits(edge: Edge) -> tuple[float, float]:
    limit = edge.element.find("limit")
    if limit is None or not {"lower", "upper"} & limit.attrib.keys():
        return _NO_LIMITS
    (lower,), (upper,) = _numbers(edge, "limit", "lower", [0.0]), _numbers(edge, "limit", "upper", [0.0])
    if lower > upper or lower == math.inf or upper == -math.inf:
        raise Ik2linkError(f"joint {edge.name!r} has no room between its limits, {lower:g} and {upper:g}")
    return lower, upper


def _soft_limits(edge: Edge, lower: float, upper: float) -> tuple[float, float]:
    """A pair that leaves no room is one that nobody filled in."""
    (low,) = _numbers(edge, "safety_controller", "soft_lower_limit", [-math.inf])
    (high,) = _numbers(edge, "safety_controller", "soft_upper_limit", [math.inf])
    return (low, high) if max(low, lower) < min(high, upper) else _NO_LIMITS


def _numbers(edge: Edge, tag: str, attribute: str, default: list[float]) -> list[float]:
    return numbers_of(f"joint {edge.name!r}", edge.element, tag, attribute, default)
