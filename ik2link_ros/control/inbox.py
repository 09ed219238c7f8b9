"""From a target as it was sent to a goal in the base frame."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from ..solver import Ik2linkError
from ..solver.arm import off_plane
from ..solver.geometry import NO_ROTATION, Rotation, Transform, Vector
from ..solver.results import Refusal
from .frames import locate
from .joint_targets import JointGoal, read_joint_goal
from .ports import Clock, FrameTree
from .settings import Settings
from .targets import Target

MOST_POSES = 1000


class Goal(NamedTuple):
    position: Vector
    rotation: Rotation | None
    left_out: str
    rounding: float
    poses: tuple[Transform, ...] = ()


def read_goal(
    target: Target, settings: Settings, clock: Clock, tree: FrameTree | None, hand: Callable[[], Transform | Refusal]
) -> Goal | JointGoal | Refusal:
    """Where the target is in the base frame, or what is wrong with the message."""
    if target.names is not None:
        late = refuse_stale("target", target.stamp, settings, clock)
        return late or read_joint_goal(target.names, target.position, settings)
    if target.straight and not settings.paced:
        return Refusal("invalid_target", "a straight line needs a paced output, such as 'stream', not 'goal'")
    place = partial(_base_from_frame, target, settings, clock, tree, hand)
    if target.poses is None:
        return _read_pose(target, settings, place)
    if not 0 < len(target.poses) <= MOST_POSES:
        return Refusal(
            "invalid_target", f"the path has {'too many' if target.poses else 'no'} poses; it needs 1 to {MOST_POSES}"
        )
    goals, place_once = [], cache(place)
    for number, pose in enumerate(target.poses, 1):
        goal = _read_pose(pose._replace(frame_id=pose.frame_id or target.frame_id), settings, place_once)
        if isinstance(goal, Refusal):
            return Refusal(goal.reason, f"at pose {number} of {len(target.poses)}: {goal.detail}")
        goals.append(goal)
    poses = tuple(Transform(goal.rotation or NO_ROTATION, goal.position) for goal in goals)
    return goals[-1]._replace(poses=poses, left_out=max((goal.left_out for goal in goals), key=len))


def _base_from_frame(
    target: Target,
    settings: Settings,
    clock: Clock,
    tree: FrameTree | None,
    hand: Callable[[], Transform | Refusal],
    frame_id: str,
) -> Transform | Refusal | None:
    """At the target's stamp. None for the base frame itself."""
    if late := refuse_stale("target", target.stamp, settings, clock):
        return late
    if not frame_id or frame_id == settings.base_frame:
        return None
    if isinstance(located := locate(target._replace(frame_id=frame_id), settings, tree, hand), Refusal):
        return located
    return refuse_stale("target's transform", located[1], settings, clock) or located[0]


def _read_pose(
    target: Target, settings: Settings, place: Callable[[str], Transform | Refusal | None]
) -> Goal | Refusal:
    x, y, z = target.position
    position, rotation = (x, y, z), None
    if not all(map(math.isfinite, position)):
        return Refusal("invalid_target", f"target is {position}; every coordinate must be finite")
    if target.orientation is not None and settings.arm.takes_pose:
        try:
            rotation = Transform.from_quaternion(position, target.orientation).rotation
        except Ik2linkError as error:
            return Refusal("invalid_target", str(error))
    if isinstance(base_from_frame := place(target.frame_id), Refusal):
        return base_from_frame
    if base_from_frame:
        position = base_from_frame.apply(position)
        rotation = rotation and (base_from_frame @ Transform(rotation)).rotation
        if not all(map(math.isfinite, position)):
            return Refusal("invalid_target", f"in '{settings.base_frame}' the target is {position}, not finite")

    left_out = ""
    if any(target.orientation or ()) and not settings.arm.takes_pose and settings.orientation == "auto":
        left_out += (
            "; the target's orientation was not used, since an arm of under six joints takes only a position "
            "unless the parameter orientation is full or axis"
        )
    if plane := settings.arm.plane:
        if not abs(height := plane.height(position)) <= settings.plane_tolerance + 1e-9:
            return off_plane(height, settings.plane_tolerance)
        position = plane.project(position) if height else position
        if abs(height) > 1e-6:
            left_out += f"; the target was moved {abs(height):.2g} m onto the arm's plane, within plane_tolerance"
    return Goal(position, rotation, left_out, _rounding(x, y, z))


def _rounding(x: float, y: float, z: float) -> float:
    """How far a point may be from the one that was rounded to it, at four decimals or as many more as it shows."""
    rounding = 1e-9
    if abs(x) + abs(y) + abs(z) >= 1e6:
        return rounding
    for step in (1e-8, 1e-7, 1e-6, 1e-5, 1e-4):
        if math.hypot(math.remainder(x, step), math.remainder(y, step), math.remainder(z, step)) >= 1e-12:
            break
        rounding = step * math.sqrt(3.0) / 2
    return rounding


def refuse_stale(what: str, stamp: int, settings: Settings, clock: Clock) -> Refusal | None:
    if not stamp or not settings.target_timeout:
        return None
    age = (clock.ros() - stamp) * 1e-9
    if abs(age) <= settings.target_timeout:
        return None
    when = f"{age:.3f} s old" if age > 0.0 else f"stamped {-age:.3f} s ahead"
    return Refusal(
        "stale_target",
        f"{what} is {when}, past target_timeout {settings.target_timeout:g} s; "
        "check that its sender shares this node's clock and use_sim_time",
    )
