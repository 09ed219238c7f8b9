"""The arm's body, its loads and the room, at one moment."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING

from ..solver.results import Joints, Quantity, Refusal
from .body import MARGIN, Body
from .obstacles import Ceiling, KeepOut, Obstacle, SceneObject
from .sweep import Gap, Pair, Pose, Segment, end_gaps, sweep, worsens

if TYPE_CHECKING:
    from .screen import Screen

_FEW = 60
"""So many pairs are checked sooner one by one than screened."""


class Scene:
    """It never changes. A new obstacle or load makes a new one."""

    def __init__(self, body: Body, ceiling_height: float | None = None, keep_outs: Sequence[KeepOut] = ()) -> None:
        self.body = self._unloaded = body
        self.ceiling_height, self.keep_outs = ceiling_height, tuple(keep_outs)
        self.objects: tuple[SceneObject, ...] = ()
        self.loads: tuple[SceneObject, ...] = ()
        self._fixed: tuple[Obstacle, ...] = (*([] if ceiling_height is None else [Ceiling(ceiling_height)]), *keep_outs)
        self._obstacles, self._own_pairs = self._fixed, body.pairs

    def __bool__(self) -> bool:
        """Whether there is anything to check."""
        return bool(self._obstacles or self._own_pairs)

    def with_objects(self, objects: Sequence[SceneObject], loads: Sequence[SceneObject]) -> Scene:
        """With these in the room and in the hand, in place of any before."""
        scene = Scene(self._unloaded, self.ceiling_height, self.keep_outs)
        scene.objects, scene.loads = tuple(objects), tuple(loads)
        scene.body = self.body if scene.loads == self.loads else self._unloaded.carrying(loads)
        scene._obstacles, scene._own_pairs = (*self._fixed, *objects), scene.body.pairs
        return scene

    def since(self, earlier: Scene) -> Scene:
        """What remains to be checked of a path that was clear in an earlier scene of the same arm."""
        if not set(self.loads) <= set(earlier.loads):
            return self
        known, news = set(earlier.objects), copy(self)
        vars(news).pop("screen", None)
        news._obstacles = tuple(scene_object for scene_object in self.objects if scene_object not in known)
        news._own_pairs = []
        return news

    @cached_property
    def screen(self) -> Screen:
        from .screen import Screen

        return Screen(self.body, self._obstacles, bool(self._own_pairs))

    def refuse_pose(self, q: Joints, start: Joints | None = None) -> Refusal | None:
        """Why the arm may not be at q: wherever it comes from, or else from a start at which it may be too near."""
        pose = Pose(self.body, q)
        for pair in self._pairs([_Standing(q)]):
            if (after := pose.clearance(pair)) < MARGIN:
                before = Pose(self.body, start).clearance(pair) if start else MARGIN
                if not start or worsens(before, after):
                    return self._at_the_target(Gap(pair, before, after))
        return None

    def refuse_path(self, path: Sequence[Segment]) -> Refusal | None:
        """As `refuse_pose` if the path ends where the arm may not be; `path_blocked` if it passes such a place."""
        if not self or not path:
            return None
        gaps = end_gaps(self.body, self._pairs(path), path[0].start, path[-1].end)
        if gaps and worsens(*gaps[-1][1:]):
            return self._at_the_target(gaps[-1])
        if gap := sweep(self.body, path, gaps):
            return self._refusal("path_blocked", "on the way there", gap, "send a target that leads round it first")
        return None

    def _pairs(self, path: Sequence[Segment]) -> Sequence[Pair]:
        """All that may touch on the path."""
        if len(self.body.moving) * len(self._obstacles) + len(self._own_pairs) > _FEW:
            return self.screen.suspects(path)
        return [*((part, obstacle) for part in self.body.moving for obstacle in self._obstacles), *self._own_pairs]

    def _at_the_target(self, gap: Gap) -> Refusal:
        reason = "self_collision" if isinstance(gap.pair[1], int) else "keep_out"
        return self._refusal(reason, "at the target", gap, "pick a target clear of it")

    def _refusal(self, reason: str, when: str, gap: Gap, remedy: str) -> Refusal:
        part, other = self.body.parts[gap.pair[0]], gap.pair[1]
        name = part.leads_to if isinstance(other, Ceiling) and part.leads_to else part.label
        obstacle = other.label if not isinstance(other, int) else part.label
        if isinstance(other, int):
            name = self.body.parts[other].label
        if gap.after > 0.0:
            where = f"within {MARGIN * 1000:g} mm of {{obstacle}}"
        else:
            where = "{depth:.3f} {depth.unit} into {obstacle}" + ", deeper than before" * (gap.before < 0.0)
        touch = Refusal.of(
            reason, f"{{part}} would be {where}", part=name, depth=Quantity(abs(gap.after)), obstacle=obstacle
        )
        return Refusal.of(reason, f"{when} {{touch}}; {remedy}", touch=touch)


class _Standing:
    """A path that stays at one pose."""

    def __init__(self, q: Joints) -> None:
        self.start = self.end = q
        self.slope = self.bend = (0.0,) * len(q)

    def at(self, s: float) -> Joints:
        return self.start

    def steepest(self) -> list[float]:
        return list(self.slope)
