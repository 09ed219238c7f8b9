"""MoveIt's `joint_limits` block, in this package's terms."""

from collections.abc import Mapping
from typing import Any

_SWITCHES = {
    "has_position_limits": ("min_position", "max_position"),
    "has_velocity_limits": ("max_velocity",),
    "has_acceleration_limits": ("max_acceleration",),
    "has_deceleration_limits": ("max_deceleration",),
    "has_jerk_limits": ("max_jerk",),
    "has_effort_limits": ("max_effort",),
}
"""Each says whether the values beside it count."""

_SWITCH_OF = {key: switch for switch, keys in _SWITCHES.items() for key in keys}
_NOT_KEPT = ("max_deceleration", "max_effort")
_SCALINGS = ("default_velocity_scaling_factor", "default_acceleration_scaling_factor")


def without_moveit_keys(given: Mapping[str, Any]) -> tuple[dict[str, Any], list[str], list[str]]:
    """The parameters that remain; what is wrong; and warnings of the limits that the node does not keep."""
    values, problems, unused = {}, [], []
    for name, value in given.items():
        joint, _, key = name.rpartition(".")
        if name in _SCALINGS:
            unused += [name] * (value != 1)
        elif not joint.startswith("joint_limits."):
            values[name] = value
        elif key in _SWITCHES or key == "angle_wraparound":
            problems += [f"{name} is {value!r:.80}; it must be true or false"] * (not isinstance(value, bool))
        elif given.get(f"{joint}.{_SWITCH_OF.get(key)}") is False or (key == "max_jerk" and value == 0):
            continue
        elif key in _NOT_KEPT:
            unused += [key] * bool(value)
        else:
            values[name] = value
    remedy = "only each joint's position, max_velocity, max_acceleration and max_jerk are, and speed_scale"
    return values, problems, [f"MoveIt's {key} is not used; {remedy}" for key in dict.fromkeys(unused)]
