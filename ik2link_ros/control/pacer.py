"""Handing a plan to the executor at the speed that the override allows, and again whenever that changes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..planning.request import Plan
from ..solver.results import Refusal
from .arm_state import ArmState
from .executors.base import Executor, Start
from .ports import Clock

if TYPE_CHECKING:
    from .path_tracker import PathTracker


class Pacer:
    """All but `begin` is for a move that has begun, and has not ended."""

    _plan: Plan

    def __init__(self, executor: Executor, state: ArmState, clock: Clock) -> None:
        self._executor, self._state, self._clock = executor, state, clock
        self._tracker: PathTracker | None = None
        self.paused = False
        """Whether the way that the drivers have ends short of the goal."""
        self._is_behind = False
        """Whether a change of the override has had to wait for fresh feedback."""

    @property
    def has_begun(self) -> bool:
        return self._tracker is not None and self._tracker.has_begun

    @property
    def is_due(self) -> bool:
        """Whether `retime` is to be called, though the override is as it was."""
        return self._is_behind or (self.paused and self._executor.settings.override > 0 and not self._executor.running)

    def begin(self, plan: Plan, start: Start) -> None:
        if plan.trajectory is None:
            return self._executor.follow(plan, start)
        from .path_tracker import PathTracker

        self._plan, self._tracker, self._is_behind = plan, PathTracker(plan.trajectory, self._now()), False
        way = self._tracker.first_way(self._executor.settings)
        self._follow(plan._replace(trajectory=way), start, self._tracker.ends_early(way))

    def track(self) -> None:
        if self._tracker and (q := self._state.commanded or self._state.measured):
            self._tracker.track(q, self._now())

    def retime(self) -> Refusal | None:
        """Goes on along the plan's own path, or says why it cannot."""
        tracker, settings = self._tracker, self._executor.settings
        self._is_behind = self._state.is_catching_up() or isinstance(self._state.position(), Refusal)
        if self._is_behind or tracker is None:
            return None
        self.track()
        start = self._executor.next_start(0.0)
        motion = start.trajectory.after(start.time)
        if (way := tracker.way_on(motion, settings)) is None:
            return Refusal("stalled", "the arm was moved off its way")
        # What lay beyond a pause was not checked when the room changed.
        if tracker.ends_early(motion) and (blocked := settings.scene.refuse_path(way.path())):
            return Refusal.of("path_blocked", "the room changed: on its way {touch}", **blocked.values)
        self._follow(self._plan._replace(trajectory=way), start, tracker.ends_early(way))
        return None

    def _follow(self, plan: Plan, start: Start, paused: bool) -> None:
        self.paused = paused
        if paused and not self._executor.running and not (plan.trajectory and plan.trajectory.duration):
            self._executor.halt(insist=False)  # it may be waiting to set off
        else:
            self._executor.follow(plan, start)

    def _now(self) -> float:
        return self._clock.ros() * 1e-9
