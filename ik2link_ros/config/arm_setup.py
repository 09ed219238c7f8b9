"""From parameters to the arm: its geometry, its drivers' terms, and its limits."""

import math
from typing import NamedTuple

from ..solver import Arm, Ik2linkError, Refusal, Solution, make_arm
from ..solver.calibration import CalibratedArm
from ..solver.choice import Rules, admit
from ..solver.factory import arm_arguments
from ..solver.geometry import Transform
from ..solver.results import Joints
from .values import Values

GEOMETRY = (
    "l1",
    "l2",
    "l3",
    "pitch",
    "urdf",
    "base_link",
    "tip_link",
    "dh.a",
    "dh.alpha",
    "dh.d",
    "dh.theta",
)
"""The parameters that `make_arm` takes, under the last part of their names."""

_PLUMB = 0.01
"""Radians. A mount this near to level is level: people write π as 3.14."""


class Limits(NamedTuple):
    bounds: list[tuple[float, float]]
    velocity: Joints
    acceleration: Joints


def read_model(values: Values) -> Arm | None:
    """The arm in its own terms; None if the parameters do not describe one."""
    kind = values.get("arm").lower()
    try:
        needed, optional = arm_arguments(kind)
        description = {}
        for name in GEOMETRY:
            argument = name.rpartition(".")[2]
            value = values.get(name, 0.0 if name == "pitch" and name in optional else None)
            if value is None and argument in needed and name not in values.faulty:
                values.problems.append(f"{name} is not set, and a {kind} arm needs it: the node does not guess")
            elif value is not None and argument not in needed + optional:
                values.problems.append(f"{name} is set, but a {kind} arm has none; check the parameter 'arm'")
            elif value is not None:
                description[argument] = value
        if "arm" in values.faulty or not set(needed) <= set(description):
            return None
        model = make_arm(kind, **description)
        if "pitch" in description:
            description["pitch"] = _pitch_in_base(model, read_mount(values, model), description["pitch"])
            model = make_arm(kind, **description)
        return model
    except Ik2linkError as error:
        values.problems.append(str(error))
        return None


def read_mount(values: Values, model: Arm) -> Transform:
    """`world_from_base`."""
    world_from_mount = Transform.from_rpy(values.get("mount.xyz"), values.get("mount.rpy", model.upright_rpy))
    return world_from_mount @ model.mount_from_base


def _pitch_in_base(model: Arm, world_from_base: Transform, pitch: float) -> float:
    """What the joints must add up to, for the third link to point `pitch` above the world's horizontal."""
    x, y, z = world_from_base.inverse().rotate((0.0, 0.0, 1.0))
    if math.hypot(x, y) < _PLUMB:
        # A planar arm that lies flat is always level, and its pitch is a heading.
        return pitch if z > 0.0 or model.plane else -pitch
    if model.plane and abs(z) < _PLUMB:
        # Of the two horizontals in the plane, forward is the one nearer to the base frame's x.
        up = math.atan2(y, x)
        return up - math.pi / 2 + pitch if y > -_PLUMB else up + math.pi / 2 - pitch
    raise Ik2linkError("mount.rpy tilts the arm, so that it cannot hold a pitch to the ground; mount it plumb")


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
        if joint not in names:
            values.problems.append(f"{parameter} names no joint; the joints are {', '.join(names)}")
    signs = tuple(values.get(f"calibration.{name}.sign") for name in names)
    offsets = tuple(values.get(f"calibration.{name}.offset") for name in names)
    if names == model.joint_names and min(signs) > 0.0 and not any(offsets):
        return model
    return CalibratedArm(model, names, signs, offsets)


def read_limits(values: Values, arm: Arm) -> Limits:
    bounds, velocities, accelerations = [], [], []
    for joint in arm.chain.joints:
        prefix = f"joint_limits.{joint.name}"
        lower = values.get(f"{prefix}.min_position", joint.lower)
        upper = values.get(f"{prefix}.max_position", joint.upper)
        if not lower < upper:
            values.problems.append(f"{prefix}.min_position is {lower:g}; it must be under max_position, {upper:g}")
        elif joint.sliding and math.isinf(upper - lower):
            values.problems.append(f"{joint.name} slides, so {prefix} must be finite")
        bounds.append((lower, upper))
        velocities.append(values.get(f"{prefix}.max_velocity", min(1.0, joint.max_velocity)))
        accelerations.append(values.get(f"{prefix}.max_acceleration"))
    return Limits(bounds, tuple(velocities), tuple(accelerations))


def rest_pose(values: Values, model: Arm, arm: Arm, limits: Limits) -> Joints:
    """A built-in arm hangs, with any third link at its pitch. Another is at zero. Both are within limits."""
    q = [0.0] * len(model.joint_names)
    if values.get("l1") is not None:
        world_from_base = read_mount(values, model)
        shoulder = model.joint_names.index("shoulder")
        upside_down = world_from_base.rotate((0.0, 1.0, 0.0) if model.plane else (0.0, 0.0, 1.0))[2] < -0.5
        q[shoulder] = math.pi / 2 if upside_down else -math.pi / 2
        if model.pitch_weights:
            pitch = _pitch_in_base(model, world_from_base, values.get("pitch", 0.0))
            q[-1] = math.remainder(pitch - q[shoulder], math.tau)
    pose = arm.to_driver(q) if isinstance(arm, CalibratedArm) else tuple(q)
    turned = admit(arm, Solution(pose, ""), pose, Rules(limits.bounds))
    if isinstance(turned, Refusal):
        return tuple(min(max(value, lower), upper) for value, (lower, upper) in zip(pose, limits.bounds))
    return turned.q
