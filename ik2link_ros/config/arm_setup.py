"""From parameters to the arm: its geometry, its drivers' terms, and its limits."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..control.joint_targets import ON_LIMIT
from ..solver import Arm, Ik2linkError, Refusal, Solution
from ..solver.choice import Rules, admit, outside_limits
from ..solver.factory import arm_arguments, make_model, with_orientation
from ..solver.geometry import Transform
from ..solver.results import Joints
from .mount import pitch_in_base, read_mount
from .parameters import MOST_POSES
from .values import Values

_DESCRIPTION = (
    *("l1", "l2", "l3", "pitch", "urdf", "base_link", "tip_link"),
    *("dh.a", "dh.alpha", "dh.d", "dh.theta", "dh.convention"),
)
"""The parameters that describe one kind of arm or another. `make_model` takes the last part of their names."""


class Limits(NamedTuple):
    bounds: list[tuple[float, float]]
    velocity: Joints
    acceleration: Joints
    jerk: Joints


def read_model(values: Values) -> Arm | None:
    """The arm in its own terms; None if the parameters do not describe one."""
    kind = values.get("arm").lower()
    try:
        needed, optional = arm_arguments(kind)
        description: dict[str, Any] = {
            f"tool_{part}": values.given.get(f"tool.{part}") for part in ("xyz", "rpy", "axis")
        }
        for name in _DESCRIPTION:
            argument = name.rpartition(".")[2]
            value = values.get(name, 0.0 if name == "pitch" and "l3" in needed else None)
            if value is None and argument in needed and name not in values.faulty:
                values.problems.append(f"{name} is not set, and a {kind} arm needs it: the node does not guess")
            elif value is not None and argument not in needed + optional:
                values.problems.append(f"{name} is set, but a {kind} arm has none; check the parameter 'arm'")
            elif value is not None:
                description[argument] = value
        if "arm" in values.faulty or not set(needed) <= set(description):
            return None
        model = make_model(kind, **description)
        if model.holds_pitch:
            description["pitch"] = pitch_in_base(model, read_mount(values, model).world_from_base, description["pitch"])
            model = make_model(kind, **description)
        return model
    except Ik2linkError as error:
        values.problems.append(str(error))
        return None


def keeps_model(values: Mapping[str, Any], changes: Iterable[str]) -> bool:
    """Whether the model is the same after these changes. A URDF is not read again: its file may be another by now."""
    described = str(values.get("arm")).lower() in ("urdf", "dh")
    return all(name not in _DESCRIPTION or (name == "pitch" and described) for name in changes)


def read_oriented(values: Values, model: Arm, world_from_base: Transform) -> Arm | None:
    """The model, as it heeds `orientation` and `pitch`."""
    try:
        pitch = values.get("pitch", 0.0 if model.holds_pitch else None)
        if pitch is not None and len(model.joint_names) in (4, 5):
            pitch = pitch_in_base(model, world_from_base, pitch)
        elif pitch is not None and "pitch" not in arm_arguments(values.get("arm"))[1]:
            return None  # `read_model` has said that this kind of arm has none
        return with_orientation(model, values.get("orientation"), pitch, values.get("orientation_tolerance"))
    except Ik2linkError as error:
        values.problems.append(str(error))
        return None


def read_driven(values: Values, model: Arm) -> Arm | None:
    """The arm in its drivers' terms."""
    names = values.get("joint_names", model.joint_names)
    if "joint_names" in values.faulty:
        return None
    if len(names) != len(model.joint_names) or len(set(names)) != len(names):
        own = ", ".join(model.joint_names)
        values.problems.append(f"joint_names is {list(names)}; it needs a different name for each of {own}")
        return None
    for parameter, joint in values.blanks("<joint>").items():
        # MoveIt's limits cover a whole robot, with its fingers.
        elsewhere = joint in model.description.joints and joint not in model.joint_names
        if joint not in names and not (elsewhere and parameter.startswith("joint_limits.")):
            values.problems.append(f"{parameter} names no joint; the joints are {', '.join(names)}")
    signs = tuple(values.get(f"calibration.{name}.sign") for name in names)
    offsets = tuple(values.get(f"calibration.{name}.offset") for name in names)
    if names == model.joint_names and min(signs) > 0.0 and not any(offsets):
        return model
    from ..solver.calibration import CalibratedArm

    return CalibratedArm(model, names, signs, offsets)


def read_limits(values: Values, arm: Arm) -> Limits:
    bounds, velocities, accelerations = [], [], []
    for joint in arm.chain.joints:
        prefix = f"joint_limits.{joint.name}"
        lower = values.get(f"{prefix}.min_position", max(joint.lower, joint.soft_limits[0]))
        upper = values.get(f"{prefix}.max_position", min(joint.upper, joint.soft_limits[1]))
        if lower == upper and values.given.keys().isdisjoint((f"{prefix}.min_position", f"{prefix}.max_position")):
            values.problems.append(
                f"the URDF's <limit> of joint {joint.name!r} is {lower:g} to {upper:g}, as exporters from CAD leave "
                "it; write the joint's real range there"
            )
        elif not lower < upper:
            values.problems.append(f"{prefix}.min_position is {lower:g}; it must be under max_position, {upper:g}")
        elif joint.sliding and math.isinf(upper - lower):
            values.problems.append(f"{joint.name} slides, so {prefix} must be finite")
        bounds.append((lower, upper))
        velocities.append(values.get(f"{prefix}.max_velocity", min(1.0, joint.max_velocity)))
        accelerations.append(values.get(f"{prefix}.max_acceleration"))
    jerks = tuple(values.get(f"joint_limits.{name}.max_jerk") or math.inf for name in arm.joint_names)
    return Limits(bounds, tuple(velocities), tuple(accelerations), jerks)


def read_poses(values: Values, arm: Arm, limits: Limits) -> dict[str, Joints]:
    poses = {}
    for parameter, name in values.blanks("poses.<name>").items():
        if (q := values.get(parameter)) is None:
            continue
        if not re.fullmatch(r"(?!.*__)[A-Za-z_][A-Za-z0-9_]{0,99}", name):
            values.problems.append(f"{parameter:.120} names a service, so it needs a ROS name such as home or shelf_2")
        elif len(q) != len(arm.joint_names):
            values.problems.append(
                f"{parameter} is {list(q)}; it needs a value for each of {', '.join(arm.joint_names)}"
            )
        for joint, value, (lower, upper) in zip(arm.chain.joints, q, limits.bounds):
            if not lower - ON_LIMIT <= value <= upper + ON_LIMIT:
                values.problems.append(f"at {parameter}, {outside_limits(joint, value, lower, upper).detail}")
        poses[name] = q
    if len(poses) > MOST_POSES:
        values.problems.append(f"there are {len(poses)} poses, and the limit is {MOST_POSES}")
    return poses


def rest_pose(values: Values, model: Arm, arm: Arm, limits: Limits) -> Joints:
    """A built-in arm hangs, with any third link at its pitch. Another is at zero. Both are within limits."""
    q = [0.0] * len(model.joint_names)
    if values.get("l1") is not None:
        world_from_base = read_mount(values, model).world_from_base
        shoulder = model.joint_names.index("shoulder")
        upside_down = world_from_base.rotate((0.0, 1.0, 0.0) if model.plane else (0.0, 0.0, 1.0))[2] < -0.5
        q[shoulder] = math.pi / 2 if upside_down else -math.pi / 2
        if model.pitch_weights:
            q[-1] = math.remainder(model.pitch - q[shoulder], math.tau)
    pose = arm.to_driver(q)
    turned = admit(arm, Solution(pose, ""), pose, Rules(limits.bounds))
    if isinstance(turned, Refusal):
        return tuple(min(max(value, lower), upper) for value, (lower, upper) in zip(pose, limits.bounds))
    return turned.q
