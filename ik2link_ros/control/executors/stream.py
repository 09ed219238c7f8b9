"""`output: stream` and `float_array`: one setpoint each period."""

from ...motion.curves import Curve
from ...motion.trajectory import Setpoint, Trajectory
from ...planning.request import Plan
from ...planning.stop import plan_stop
from ...solver.results import Joints, Refusal
from ..arm_state import ArmState
from ..ports import Clock, Drivers
from ..settings import Settings
from .base import Start
from .paced import PacedExecutor

_FIRST_LEAD = 0.05
"""Radians that the stream may lead an arm which has not set off. That is the step if its controller comes late."""


class StreamExecutor(PacedExecutor):
    """It brakes and waits for an arm that shows no sign of following, and ends for one that falls too far behind."""

    def __init__(self, settings: Settings, state: ArmState, clock: Clock, drivers: Drivers) -> None:
        super().__init__(settings, state, clock, drivers)
        self._trajectory, self._time = Trajectory.at_rest(()), 0.0
        self._stopping = self._waiting = False
        self._origin: tuple[Joints, Joints] | None = None
        """The command and the feedback at the start, until the arm has left that place."""
        self._answered: list[float] = []
        """For each joint, its command when it was last seen to move."""
        self._unanswered: list[float] = []
        """How far each joint's command had gone on from there, at the latest feedback."""

    @property
    def streaming(self) -> bool:
        return self.running

    def way_ahead(self) -> list[Curve]:
        return self._trajectory.after(self._time).path() if self.running else []

    def follow(self, plan: Plan, start: Start) -> None:
        assert plan.trajectory is not None
        if self.running and start.trajectory is self._trajectory and start.time > self._time:
            self._run(self._trajectory.after(self._time).then(plan.trajectory, start.time - self._time))
        else:
            self._run(plan.trajectory)
        if not self.running:
            here = self._state.commanded = plan.trajectory.position(0.0)
            self._origin = None if self.settings.open_loop else (here, self._state.measured)
            self._answered, self._unanswered = list(here), [0.0] * len(here)
            self._start_moving()

    def halt(self, insist: bool) -> Refusal | None:
        if self.running:
            self._run(plan_stop(self._trajectory, self._time, self.settings))
            self._stopping = True
        return None

    def on_feedback(self) -> Refusal | None:
        state, settings = self._state, self.settings
        if state.commanded is None or not self._answered:
            return None
        for index, moved_at in enumerate(state.moved_at):
            if moved_at >= state.received_at:
                self._answered[index] = state.commanded[index]
        self._unanswered = settings.distances(state.commanded, self._answered)
        if not self.running:
            self._rest.update(self._has_followed())
            return None
        if self._origin and max(settings.distances(state.measured, self._origin[1])) > max(settings.noise):
            self._origin = None
        self.needs_plan = self._waiting and not self._origin and not any(self._stuck())
        return None

    def tick(self) -> Refusal | None:
        """One period on, however late the tick is: a late tick delays a stream, and never makes it jump."""
        if not self.running or not self._motion_clock.update():
            return None
        period = 1.0 / self.settings.rate
        if not (self._stopping or self._waiting) and self._must_wait(self._time + period):
            self._brake_to_wait(period)
        setpoint = self._trajectory.at(self._time + period)
        if fault := self._refuse_lead(setpoint.q):
            self._abort()
            return fault
        self._drivers.send_setpoint(setpoint)
        self._time += period
        self._state.commanded = setpoint.q
        if self._time < self._trajectory.duration:
            return None
        if not self._waiting:
            self._come_to_rest(setpoint.q)
        elif not self._origin and any(stuck := self._stuck()):
            return self._trailing(self.settings.gaps(setpoint.q, self._state.measured), stuck)
        return None

    def _place(self) -> Start:
        return Start(self._trajectory, self._time)

    def _has_followed(self) -> bool:
        return max(self._unanswered, default=0.0) <= max(self.settings.goal_tolerance, 3.0 * max(self.settings.noise))

    def _run(self, trajectory: Trajectory) -> None:
        self._trajectory, self._time = trajectory, 0.0
        self._stopping = self._waiting = self.needs_plan = False

    def _first_lead(self) -> float:
        return min(max(_FIRST_LEAD, 2.0 * self.settings.goal_tolerance), self.settings.max_tracking_error)

    def _stuck(self) -> list[bool]:
        first_lead = self._first_lead()
        return [distance > first_lead for distance in self._unanswered]

    def _must_wait(self, time: float) -> bool:
        """Whether this is the last chance to brake within the lead that an arm which may not be following allows."""
        settings, state = self.settings, self._state
        if settings.open_loop or not (self._origin or state.is_overdue() or any(self._stuck())):
            return False
        end = plan_stop(self._trajectory, time, settings).end
        if self._origin:
            # An arm that sags trails its command already, but is left half of the lead to show that it follows.
            ahead, lead = zip(*(settings.distances(end, q) for q in self._origin)), self._first_lead()
            return any(of_command > 0.5 * lead and of_arm > lead for of_command, of_arm in ahead)
        return max(settings.distances(end, state.measured)) > settings.max_tracking_error

    def _brake_to_wait(self, period: float) -> None:
        time, step = self._time, period
        # At a low rate even the first setpoint may be too far. The arm must still be given something to follow.
        if self._origin and max(self.settings.distances(self._trajectory.position(time), self._origin[0])) < 0.01:
            for _ in range(12):
                step *= 0.5
                time += step * (not self._must_wait(time + step))
        stop = plan_stop(self._trajectory, time, self.settings)
        self._run(self._trajectory.after(self._time).then(stop, time - self._time))
        self._waiting = True

    def _refuse_lead(self, q: Joints) -> Refusal | None:
        settings, state = self.settings, self._state
        if settings.open_loop or max(settings.gaps(q, state.measured)) <= settings.max_tracking_error:
            return None
        if state.is_overdue():
            return None  # the stream is braking by now, and the arm may well be following
        gaps = settings.gaps(q, state.extrapolated())
        which = [gap > settings.max_tracking_error for gap in gaps]
        return self._trailing(gaps, which) if any(which) else None

    def _abort(self) -> None:
        """Ends the stream where it is. Braking would only take it farther from the arm."""
        assert self._state.commanded is not None
        self._drivers.send_setpoint(Setpoint.at_rest(self._state.commanded))
        self._come_to_rest(self._state.commanded)
        self.needs_plan = False
