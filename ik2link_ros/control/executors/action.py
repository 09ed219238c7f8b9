"""`output: action`: trajectories as goals of a server, which says what became of each."""

import math
from collections.abc import Sequence

from ...motion.trajectory import Trajectory
from ...planning.request import Plan
from ...solver.results import Joints, Refusal
from ..arm_state import ArmState
from ..ports import Clock, Drivers, Waypoint
from ..settings import Settings
from .base import Start
from .progress import Progress
from .rest import Standstill
from .server_watch import ServerWatch
from .trajectory import TrajectoryExecutor
from .waypoints import MILLISECOND, TRACING, thinned, waypoints

_PROMPT = 0.5
"""Seconds in which a goal for a moving arm must be answered. Later, it would no longer fit the arm."""


class ActionExecutor(TrajectoryExecutor):
    """A new goal pre-empts the one before, and so does a stop. The arm's place on it is known by the feedback.

    A server that ends a goal halts the arm in its own way. The next move then waits for rest, and is planned again.
    """

    def __init__(self, settings: Settings, state: ArmState, clock: Clock, drivers: Drivers) -> None:
        super().__init__(settings, state, clock, drivers)
        self._server = ServerWatch(drivers.command_topic, clock)
        self._standstill = Standstill(settings, state)
        self._interrupted = False
        self._waiting_since: float | None = None
        self._ran_at = -math.inf
        self._held_back_from: Joints | None = None
        """The server's command, once the arm has been found far behind it."""
        if settings.action_max_points or not settings.action_preempt:
            self._tick = MILLISECOND

    @property
    def busy(self) -> bool:
        return self.running or self._server.is_open

    @property
    def finished(self) -> bool:
        return not self.busy and self._waiting_since is None

    @property
    def expected(self) -> Joints | None:
        waits = self._waiting_since is not None or self._server.is_unanswered
        return self._state.measured if waits else super().expected

    def refuse(self, plan: Plan) -> Refusal | None:
        assert plan.trajectory is not None
        most = self.settings.action_max_points
        if not most or (needed := len(thinned(waypoints(plan.trajectory, self._tick)))) <= most:
            return None
        return Refusal(
            "invalid_target",
            f"the way there needs {needed} points, and action.max_points is {most}; go there in shorter moves",
        )

    def can_start(self, start: Start) -> bool:
        return self._must_wait() or super().can_start(start)

    def follow(self, plan: Plan, start: Start) -> None:
        self.needs_plan = False
        if plan.largest_move <= self.settings.goal_tolerance and self._was_sent_to(plan.solution.q):
            self._waiting_since = None
        elif self._must_wait():
            if self.running:
                self._interrupt()
            self._waiting_since = self._waiting_since or self._clock.steady()
        else:
            self._interrupted, self._waiting_since, self._held_back_from = False, None, None
            super().follow(plan, start)

    def halt(self, insist: bool) -> Refusal | None:
        self._waiting_since, self.needs_plan = None, False
        if self.running and not self._drivers.listening():
            self._give_up()
            return Refusal("stalled", "the action server has gone, so the arm may still be moving")
        return super().halt(insist)

    def reset(self, q: Joints | None) -> None:
        self._give_up()
        self._interrupted = q is None
        super().reset(q)

    def on_feedback(self) -> Refusal | None:
        self._standstill.update()
        if failure := self._server.failure():
            self._give_up()
            return failure
        if self._waiting_since is not None:
            self.needs_plan = not self._must_wait()
            return None
        return super().on_feedback() or self._refuse_lead(self._server.take_desired())

    def watch(self) -> Refusal | None:
        now, timeout = self._clock.steady(), self.settings.stall_timeout
        if self.settings.open_loop:
            self._server.take_desired()
        self._ran_at = now if self.running else self._ran_at
        fault = self._server.failure() or self._server.silence(timeout, self._ran_at)
        if not fault and self._server.is_open and not self._drivers.listening():
            fault = Refusal("stalled", f"the action server {self._drivers.command_topic} has gone")
        if not fault and self._waiting_since is not None and now - self._waiting_since > 2.0 * timeout:
            fault = Refusal(
                "stalled", f"the arm has not come to rest in {2.0 * timeout:g} s; is another program moving it?"
            )
        if fault:
            self._give_up()
        return fault or super().watch()

    def _was_sent_to(self, q: Joints) -> bool:
        """If so, and the arm is there, that goal's result serves. A stream of new goals would never get one."""
        settings, state = self.settings, self._state
        if self.running or not state.commanded or max(settings.distances(state.commanded, q)) > 1e-9:
            return False
        return settings.open_loop or max(settings.gaps(state.measured, q)) <= settings.goal_tolerance

    def _must_wait(self) -> bool:
        return self._interrupted and not self._standstill.holds()

    def _interrupt(self) -> None:
        """Leaves it to the server to halt the arm."""
        if self.busy:
            self._server.cancel()
        if self.running:
            self._standstill.disturb()
            self._state.commanded = None
        self.running, self.needs_plan, self._brakes_at, self._interrupted = False, False, None, True

    def _give_up(self) -> None:
        self._interrupt()
        self._server.abandon()
        self._state.commanded = self._waiting_since = None

    def _refuse_lead(self, desired: Joints | None) -> Refusal | None:
        """Without the server's word, a jam of the whole arm would look like a pause."""
        if desired is None or not self.running or self._brakes_at is not None:
            return None
        settings, measured = self.settings, self._state.measured
        desired = settings.arm.chain.nearest_turns(desired, measured)
        gaps = settings.distances(desired, measured)
        if max(gaps) <= settings.max_tracking_error:
            return None
        self._held_back_from = desired
        return self._trailing(gaps, [gap > settings.max_tracking_error for gap in gaps])

    def _send(
        self,
        progress: Progress,
        remaining: Trajectory,
        places: Sequence[Joints] = (),
        rate: float = 1.0,
        exact: bool = False,
    ) -> None:
        if self._held_back_from:
            places, exact = [*places, self._held_back_from], False
        super()._send(progress, remaining, places, rate, exact)

    def _deliver(self, points: list[Waypoint]) -> None:
        few, tolerance = points, TRACING
        if self._tick == MILLISECOND:
            # The plan was found to fit. What joins it to the running one may need a little slack.
            while len(few := thinned(points, tolerance)) > (self.settings.action_max_points or math.inf):
                tolerance *= 2.0
        patience = min(_PROMPT if self._server.is_open else math.inf, self.settings.stall_timeout)
        self._server.add(self._drivers.send_action_goal(few), patience, is_stop=self._brakes_at is not None)
