"""`output: goal`: each goal is sent once, and the drivers set the pace."""

import math
from typing import NamedTuple

from ...motion.curves import Curve
from ...motion.limits import fastest
from ...motion.trajectory import Trajectory
from ...planning.request import Plan
from ...solver.results import Joints, Refusal
from ..arm_state import STILL_TIME
from .base import Executor, Start

_DRIFT = 0.05
"""Radians that the arm may move while a plan is made. The drivers do not keep to the checked way more exactly."""

_STOP_WATCH = 5.0
"""Seconds for which a stop is watched at the most, since an arm with noisy feedback never looks still."""


class _Stop(NamedTuple):
    goal: Joints
    """Where the arm goes on to, if the stop does not arrive."""
    since: float
    sent_at: float | None = None


class GoalExecutor(Executor):
    _stop: _Stop | None = None
    # In open loop: the way that the drivers presumably take, when they set off, and when they are done.
    _way: Curve | None = None
    _started_at = _due_at = -math.inf

    @property
    def busy(self) -> bool:
        return self._stop is not None

    @property
    def finished(self) -> bool:
        return self._clock.steady() >= self._due_at

    def next_start(self, lead: float) -> Start:
        return Start(Trajectory.at_rest(self._position()))

    def can_start(self, start: Start) -> bool:
        now, then = self._position(), start.trajectory.end
        return now == then or max(self.settings.distances(now, then)) <= _DRIFT

    def way_ahead(self) -> list[Curve]:
        if self.settings.open_loop:
            return [self._way] if self._way and not self.finished else []
        here, goal = self._state.measured, self._state.commanded
        return [Curve.straight(here, goal)] if here and goal else []

    def follow(self, plan: Plan, start: Start) -> None:
        self._send(plan.solution.q)
        self._stop = None
        if self.settings.open_loop:
            self._estimate_arrival(start.trajectory.end, plan.solution.q)

    def halt(self, insist: bool) -> Refusal | None:
        state, settings = self._state, self.settings
        position = Refusal("no_feedback", "open_loop is on") if settings.open_loop else state.position()
        goal = self._stop.goal if self._stop else state.commanded
        known = not isinstance(position, Refusal)
        on_its_way = goal and state.measured and max(settings.gaps(state.measured, goal)) > settings.goal_tolerance
        if goal and on_its_way and not settings.open_loop and (known or insist):
            self._stop = _Stop(goal, self._clock.steady())
        if isinstance(position, Refusal):
            detail = "with no fresh feedback to hold, nothing was sent: the arm may still be moving"
            return Refusal(position.reason, detail)
        # To name a position that the arm has left would drive it back there.
        if not state.is_catching_up() and not (on_its_way and state.is_overdue()):
            self._hold()
        return None

    def reset(self, q: Joints | None) -> None:
        self._state.commanded, self._way, self._due_at = q, None, -math.inf

    def on_feedback(self) -> Refusal | None:
        if stop := self._stop:
            waited = math.inf if stop.sent_at is None else self._state.received_at - stop.sent_at
            if stop.sent_at is None or (waited >= STILL_TIME and self._runs_on_to(stop.goal)):
                self._hold()
            elif min(waited, self._state.still_for()) >= STILL_TIME:
                self._stop = None
        return None

    def watch(self) -> Refusal | None:
        if self._stop and self._clock.steady() - self._stop.since > _STOP_WATCH:
            self._stop = None
        return None

    def _position(self) -> Joints:
        return self._state.commanded or () if self.settings.open_loop else self._state.measured

    def _send(self, q: Joints) -> None:
        self._drivers.send_goal(q)
        self._state.commanded = q

    def _hold(self) -> None:
        self._send(self._state.measured)
        self._stop = self._stop and self._stop._replace(sent_at=self._clock.steady())

    def _runs_on_to(self, goal: Joints) -> bool:
        """Whether the arm has passed the position that it is to hold, and is still heading for its old goal."""
        state = self._state
        joints = zip(state.measured, state.commanded or (), goal, state.velocity(), state.moved_at, self.settings.noise)
        return any(
            math.copysign(1.0, end - hold) * (now - hold) > 2.0 * noise
            and speed * (end - hold) > 0.0
            and moved_at >= state.received_at
            for now, hold, end, speed, moved_at, noise in joints
        )

    def _estimate_arrival(self, last_goal: Joints, goal: Joints) -> None:
        now, here = self._clock.steady(), last_goal
        if self._way and now < self._due_at:
            here = self._way.at((now - self._started_at) / (self._due_at - self._started_at))
        self._way, self._started_at = Curve.straight(here, goal), now
        self._due_at = now + 1.0 / fastest(self._way.slope, self.settings.limits.velocity)
