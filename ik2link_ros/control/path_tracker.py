"""Where the arm is on its plan, so that the plan can be slowed, paused and taken up again."""

import math

from ..motion import joint_moves
from ..motion.slowing import slowed
from ..motion.smoothing import smoothed
from ..motion.trajectory import Trajectory
from ..planning.stop import plan_stop
from ..solver.results import Joints
from .executors.progress import Progress
from .settings import Settings

_NEAR = 0.05
"""Radians. An arm at rest that is farther from the plan's path has left it."""


class PathTracker:
    """`now` is in seconds on the ROS clock."""

    def __init__(self, planned: Trajectory, now: float) -> None:
        self._planned, self._raw = planned, planned.raw
        self._progress = Progress(self._raw, now)
        self.has_begun = False
        """Whether the arm has been seen some way along it."""

    def track(self, q: Joints, now: float) -> None:
        self._progress.update(q, now)
        self.has_begun |= self._progress.time > 0.3 and self._progress.miss < 0.2 * _NEAR

    def ends_early(self, way: Trajectory) -> bool:
        """By identity, since a closed path that is paused at its start has the same values there."""
        return way.end is not self._raw.end

    def first_way(self, settings: Settings) -> Trajectory:
        share = settings.override
        return self._planned if share == 1.0 else self._planned.continued(slowed(self._raw, share, settings.pace))

    def way_on(self, motion: Trajectory, settings: Settings) -> Trajectory | None:
        """In place of what the arm is doing. None if it is at rest, and off the path."""
        share = settings.override
        if not motion.duration:
            return self._from_rest(motion.end, share, settings)
        pieces, planned = motion.raw.pieces, self._raw.pieces
        # The arm may still have to finish a stretch of its last move, or to come back to the path.
        starts = {id(piece.curve): piece.s_in - 1e-9 for piece in reversed(planned)}
        on_plan = (k for k, piece in enumerate(pieces) if piece.s_in >= starts.get(id(piece.curve), math.inf))
        if (joins := next(on_plan, None)) is None:
            return plan_stop(motion, 0.0, settings, gently=True)
        first = pieces[joins]
        onward = slowed(self._raw.beyond(first.curve, first.s_in), share or 1.0, settings.pace, first.rate_in)
        if joins or not share:
            onward = slowed(Trajectory([*pieces[:joins], *onward.pieces], onward.end), share, settings.pace)
        return motion.continued(onward)

    def _from_rest(self, q: Joints, share: float, settings: Settings) -> Trajectory | None:
        pace, left = settings.pace, self._raw.after(self._nearest_time(q))
        there = left.position(0.0)
        if (gap := max(settings.distances(q, there))) > _NEAR:
            return None
        if not share:
            return Trajectory.at_rest(q)
        back = joint_moves.straight(q, there, pace) if gap > 1e-7 else Trajectory.at_rest(there)
        return smoothed(slowed(back, share, pace).then(slowed(left, share, pace, rate=0.0)), pace)

    def _nearest_time(self, q: Joints) -> float:
        time, span = self._progress.time, 0.2
        for _ in range(13):
            times = (max(time + span * k / 4, 0.0) for k in (0, -1, 1, -2, 2, -3, 3, -4, 4))
            time, span = min(times, key=lambda time: math.dist(q, self._raw.position(time))), span / 4
        return time
