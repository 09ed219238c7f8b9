"""Moves that go round what blocks the straight way, to whichever allowed solution is quickest."""

import math
from collections.abc import Sequence

import numpy as np

from ..motion import joint_moves
from ..motion.curves import Curve
from ..motion.limits import fastest
from ..motion.smoothing import smoothed
from ..motion.timing import timed
from ..motion.trajectory import Trajectory
from ..solver.results import Joints, Solution
from .checks import farthest_move, refuse_move, refuse_too_far
from .request import Workcell
from .search.shorten import rounded, shorten
from .search.space import SearchMargins, Space
from .search.trees import find_way
from .stop import plan_stop

_ATTEMPTS = (
    (SearchMargins(0.01, 1.0, False), 15),
    (SearchMargins(0.004, 0.5, True), 25),
    (SearchMargins(0.002, 0.0, True), 40),
)
"""Each with its steps for a single joint. A way with less room is sought only when there is none with more."""

_STEPS_TO_BETTER = 12
"""Spent on the other solutions, once there is a way to one."""


Way = tuple[Solution, Trajectory]


def find_detour(goals: Sequence[Solution], start: Trajectory, origin: Joints, cell: Workcell) -> Way | None:
    """`goals` are allowed and clear, the closest first. `max_joint_move` counts from `origin`."""
    search = _Search(start, origin, cell)
    for margins, steps in _ATTEMPTS:
        steps *= min(2 ** (len(cell.arm.joint_names) - 1), 24)
        found = search.run(goals[:1], margins, 2 * _STEPS_TO_BETTER) if len(goals) > 1 else None
        if found := found or search.run(goals, margins, steps):
            break
    else:
        return None
    left = list(goals)
    latest: Way | None = found
    while latest:
        found = min(found, latest, key=lambda way: way[1].duration)
        left = [goal for goal in left if goal is not latest[0] and search.least_time(goal) < 0.9 * found[1].duration]
        latest = search.run(left, margins, _STEPS_TO_BETTER) if left else None
    return found


class _Search:
    """Ways start where the arm would come to rest."""

    def __init__(self, start: Trajectory, origin: Joints, cell: Workcell) -> None:
        self._start, self._stop, self._cell = start, plan_stop(start, 0.0, cell, gently=True), cell
        self._origin, self._runs = origin, 0

    def least_time(self, goal: Solution) -> float:
        return joint_moves.straight(self._stop.end, goal.q, self._cell.pace).duration

    def run(self, goals: Sequence[Solution], margins: SearchMargins, steps: int) -> Way | None:
        self._runs += 1
        ends = [self._stop.end, *(goal.q for goal in goals)]
        space = Space(self._cell, self._origin, ends, margins, seed=self._runs)
        if (way := find_way(space, np.array(ends[0]), np.array(ends[1:]), steps)) is None:
            return None
        way = shorten(space, way)
        goal = goals[ends[1:].index(tuple(way[-1].tolist()))]
        trajectory = self._without_halt(space, way) or self._from_rest(space, way)
        return (goal, trajectory) if trajectory else None

    def _from_rest(self, space: Space, way: np.ndarray) -> Trajectory | None:
        pace = self._cell.pace
        onward = smoothed(timed(rounded(space, way), pace), pace, 0.25 * space.room / self._cell.arm.reach)
        return self._stop.then(onward) if self._passes(self._stop.path(), onward) else None

    def _without_halt(self, space: Space, way: np.ndarray) -> Trajectory | None:
        limits, first = self._cell.pace, _joints(way[1])
        if (blend := joint_moves.blend(self._start.raw.at(0.0), first, limits, self._cell.override)) is None:
            return None
        turn = blend.pieces[0]
        q, velocity = blend.at(turn.duration)
        if (speed := math.hypot(*velocity)) < 1e-6:
            return None
        braking_distance = 0.5 * speed / fastest(velocity, limits.acceleration)
        if len(way) > 2 and braking_distance > 0.9 * math.dist(q, first):
            return None
        onward = timed(rounded(space, np.vstack([q, way[1:]]), braking_distance), limits, speed)
        trajectory = self._start.continued(Trajectory([turn, *onward.pieces], onward.end))
        return trajectory if self._passes([], trajectory) else None

    def _passes(self, before: list[Curve], move: Trajectory) -> bool:
        too_far = refuse_too_far(farthest_move(self._origin, before + move.path()), self._cell)
        return not (too_far or refuse_move(move, self._cell))


def _joints(pose: np.ndarray) -> Joints:
    return tuple(pose.tolist())
