"""From a target as it was sent to a goal in the base frame."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ..solver import Ik2linkError
from ..solver.arm import off_plane
from ..solver.geometry import Rotation, Transform, Vector
from ..solver.results import Refusal
from .ports import Clock, FrameTree
from .settings import Settings
from .targets import Target, shortened

FRAME_WAIT = 0.5
"""Seconds that a target may wait for its transform, which often arrives a little after it."""

MOST_WAITING = 100


class Goal(NamedTuple):
    position: Vector
    rotation: Rotation | None
    left_out: str


def read_goal(target: Target, settings: Settings, clock: Clock, tree: FrameTree | None) -> Goal | Refusal:
    """Where the target is in the base frame, or what is wrong with the message."""
    position, rotation = target.position, None
    if not all(map(math.isfinite, position)):
        return Refusal("invalid_target", f"target is {position}; every coordinate must be finite")
    if target.straight and not settings.paced:
        return Refusal("invalid_target", "a straight line needs a paced output, such as 'stream', not 'goal'")
    if target.orientation is not None and settings.arm.takes_pose:
        try:
            rotation = Transform.from_quaternion(position, target.orientation).rotation
        except Ik2linkError as error:
            return Refusal("invalid_target", str(error))
    if late := refuse_stale("target", target.stamp, settings, clock):
        return late

    if target.frame_id and target.frame_id != settings.base_frame:
        base_from_frame = _locate(target, settings, clock, tree)
        if isinstance(base_from_frame, Refusal):
            return base_from_frame
        position = base_from_frame.apply(position)
        rotation = rotation and (base_from_frame @ Transform(rotation)).rotation
        if not all(map(math.isfinite, position)):
            return Refusal("invalid_target", f"in '{settings.base_frame}' the target is {position}, not finite")

    left_out = ""
    if target.orientation is not None and not settings.arm.takes_pose:
        left_out += "; the target's orientation was not used, since an arm of under six joints takes only a position"
    if plane := settings.arm.plane:
        if not abs(height := plane.height(position)) <= settings.plane_tolerance + 1e-9:
            return off_plane(height, settings.plane_tolerance)
        position = plane.project(position) if height else position
        if abs(height) > 1e-6:
            left_out += f"; the target was moved {abs(height):.2g} m onto the arm's plane, within plane_tolerance"
    return Goal(position, rotation, left_out)


def _locate(target: Target, settings: Settings, clock: Clock, tree: FrameTree | None) -> Transform | Refusal:
    base_from_world = settings.world_from_base.inverse()
    if target.frame_id == settings.world_frame:
        return base_from_world
    why = "tf2_ros is not installed"
    # The mount joins the two frames, so tf needs to know only one of them.
    for into, base_from_into in (settings.base_frame, Transform()), (settings.world_frame, base_from_world):
        found = tree.lookup(into, target.frame_id, target.stamp) if tree is not None else why
        if not isinstance(found, str):
            into_from_frame, stamp = found
            late = refuse_stale("target's transform", stamp, settings, clock)
            return late or base_from_into @ into_from_frame
        why = found if into == settings.base_frame or "extrapolation" in found else why
    return Refusal(
        "unknown_frame",
        f"frame '{shortened(target.frame_id)}' is not '{settings.base_frame}' or '{settings.world_frame}', "
        f"and tf cannot place it: {shortened(why, 500)}",
    )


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


class TransformQueue:
    """Targets whose transform has not arrived, oldest first."""

    def __init__(self) -> None:
        self._deadlines: list[tuple[Target, float]] = []

    def __bool__(self) -> bool:
        return bool(self._deadlines)

    def add(self, target: Target, now: float, deadline: float | None) -> bool:
        """False if the queue is full, or the target has waited long enough."""
        deadline = now + FRAME_WAIT if deadline is None else deadline
        if now >= deadline or len(self._deadlines) >= MOST_WAITING:
            return False
        self._deadlines.append((target, deadline))
        return True

    def take_all(self) -> Iterator[tuple[Target, float]]:
        """Empties the queue, and gives each target with its deadline."""
        waiting, self._deadlines = self._deadlines, []
        return iter(waiting)
