"""The straight way through joint space to each candidate: its timing, and whether it may be taken."""

from functools import cached_property
from operator import sub

from ..motion import joint_moves
from ..motion.curves import Curve
from ..motion.smoothing import smoothed
from ..motion.trajectory import Trajectory
from ..solver.choice import TIE
from ..solver.results import Joints, Refusal
from .checks import farthest_move, refuse_move, refuse_path, refuse_too_far
from .request import MoveRequest, Workcell
from .stop import plan_stop

_MOST_GOALS = 8
"""A detour may lead to any of so many of the closest solutions."""


class Ways:
    """Judges the way to each candidate in turn, and keeps the one that passes."""

    def __init__(self, request: MoveRequest, start: Trajectory, cell: Workcell) -> None:
        self._start, self._here, self._cell = start, start.position(0.0), cell
        self._origin = request.origin or self._here
        self._too_far: Refusal | None = None
        self.trajectory: Trajectory | None = None
        self.largest_move = 0.0
        self.blocked: Refusal | None = None
        """With detours, once a way is blocked. It then turns down each candidate that a detour may lead to."""
        self._goals = 0

    def veto(self, q: Joints) -> Refusal | None:
        cell = self._cell
        if self._too_far and max(map(abs, map(sub, q, self._origin))) > cell.max_joint_move + TIE:
            return self._too_far  # spares the swept check of what cannot pass
        if self.blocked and self._goals >= _MOST_GOALS:
            return None
        refusal = (cell.scene.refuse_pose(q, self._here) or self.blocked) if self.blocked else self._refuse_way(q)
        if not (cell.detours and refusal and refusal.reason == "path_blocked"):
            return refusal
        if too_far := refuse_too_far(farthest_move(self._origin, [Curve.straight(q, q)]), cell):
            return too_far
        self._goals += 1
        self.blocked = self.blocked or Refusal.of("path_blocked", "on the straight way {touch}", **refusal.values)
        return self.blocked

    def _refuse_way(self, q: Joints) -> Refusal | None:
        cell = self._cell
        if not cell.paced:
            path = [Curve.straight(self._here, q)]
            return refuse_path(path, cell) or self._refuse_too_far(path)
        if blend := joint_moves.blend(self._start.raw.at(0.0), q, cell.pace, cell.override):
            self.trajectory = blend = self._start.continued(blend)
            refusal = refuse_move(blend, cell) or self._refuse_too_far(blend.path())
            if refusal is None or refusal.reason in ("keep_out", "self_collision"):
                return refusal
        onward = smoothed(joint_moves.straight(self._stop.end, q, cell.pace), cell.pace)
        self.trajectory = self._stop.then(onward)
        return refuse_move(onward, cell) or self._refuse_too_far(self._stop.path() + onward.path())

    @cached_property
    def _stop(self) -> Trajectory:
        return plan_stop(self._start, 0.0, self._cell, gently=True)

    def _refuse_too_far(self, path: list[Curve]) -> Refusal | None:
        move = farthest_move(self._origin, path)
        self.largest_move, refusal = move.distance, refuse_too_far(move, self._cell)
        self._too_far = self._too_far or refusal
        return refusal
