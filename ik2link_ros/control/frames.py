"""Where a target's frame is, from the arm's base."""

import math
from collections.abc import Callable

from ..solver.geometry import Transform
from ..solver.jacobian import pose_error
from ..solver.results import Refusal
from .ports import FrameTree
from .settings import Settings
from .targets import Target, shortened

HAND = "hand"

_AGREEMENT = 0.001
"""Metres and radians. Two placements of the arm that differ by more are not the same."""

Located = tuple[Transform, int]
"""`base_from_frame`, and the stamp of the transform that says so; 0 for one that never changes."""


def locate(
    target: Target, settings: Settings, tree: FrameTree | None, hand: Callable[[], Transform | Refusal]
) -> Located | Refusal:
    frame, own = target.frame_id, settings.own_frames
    base_from_world = settings.world_from_base.inverse()
    if frame == settings.world_frame:
        return _refuse_world(settings, tree) or (base_from_world, 0)

    why, lagging = "tf2_ros is not installed", False
    # The description and the mount join these frames, so tf needs to know only one of them.
    for into, base_from_into in {**own, settings.world_frame: base_from_world}.items():
        found = tree.lookup(into, frame, target.stamp) if tree is not None else why
        if not isinstance(found, str):
            if into == settings.world_frame:
                doubt = _refuse_world(settings, tree)
            else:
                # A name such as base_link may be another robot's. It is not this arm's if it is off the mount.
                doubt = _refuse_tf(settings, tree) if into != settings.base_frame and settings.mount_is_set else None
            return doubt or (base_from_into @ found[0], found[1])
        if named := own.get(frame.lstrip("/")):
            return named, 0
        lagging |= "extrapolation" in found
        why = found if into == settings.base_frame or "extrapolation" in found else why
    if frame == HAND and not lagging:
        return pose if isinstance(pose := hand(), Refusal) else (pose, 0)
    names = ", ".join(map(repr, own))
    return Refusal(
        "unknown_frame",
        f"frame '{shortened(frame)}' is not {names} or '{settings.world_frame}', "
        f"and tf cannot place it: {shortened(why, 500)}",
    )


def disagree(one: Transform, other: Transform) -> bool:
    error = pose_error(one, other)
    return max(math.hypot(*error[:3]), math.hypot(*error[3:])) > _AGREEMENT


def as_mount(world_from_base: Transform, mount_from_base: Transform) -> str:
    """As a parameter file would have it."""
    mount = world_from_base @ mount_from_base.inverse()
    xyz, rpy = (
        ", ".join(f"{round(value, 9) + 0.0:.10g}" for value in part) for part in (mount.translation, mount.rpy())
    )
    return f"mount: {{xyz: [{xyz}], rpy: [{rpy}]}}"


def _refuse_world(settings: Settings, tree: FrameTree | None) -> Refusal | None:
    """For a target that is placed by way of the mount."""
    if settings.urdf_placement:
        return _misplaced("the URDF", settings.urdf_placement, settings)
    return _refuse_tf(settings, tree)


def _refuse_tf(settings: Settings, tree: FrameTree | None) -> Refusal | None:
    for name, base_from_name in settings.own_frames.items():
        if tree is not None and not isinstance(found := tree.lookup(settings.world_frame, name, 0), str):
            placed = found[0] @ base_from_name.inverse()
            return (
                _misplaced(f"tf, by '{name}',", placed, settings)
                if disagree(placed, settings.world_from_base)
                else None
            )
    return None


def _misplaced(source: str, placed: Transform, settings: Settings) -> Refusal:
    theirs, ours = (as_mount(pose, settings.arm.mount_from_base) for pose in (placed, settings.world_from_base))
    return Refusal(
        "unknown_frame",
        f"in '{settings.world_frame}', {source} has the arm at {theirs}, but the node has {ours}; make the two "
        f"agree, give world_frame another name, or send the target in '{settings.base_frame}'",
    )
