"""`output: trajectory`: the drivers run each trajectory by their own clock, which only the feedback shows."""

import math
from collections import deque
from collections.abc import Sequence

from ...motion import joint_moves
from ...motion.curves import Curve
from ...motion.limits import fastest
from ...motion.trajectory import Setpoint, Trajectory
from ...planning.checks import refuse_path
from ...planning.request import Plan
from ...planning.stop import plan_stop
from ...solver.results import Joints, Refusal
from ..arm_state import SAMPLING, STILL_TIME, ArmState
from ..ports import Clock, Drivers, Waypoint
from ..settings import Settings
from .base import Start
from .paced import PacedExecutor
from .progress import LagMeter, Progress
from .rest import MOST_SAG
from .waypoints import FINE, joining_waypoints, resting_waypoint, waypoints

_LATE = 0.02
"""Seconds by which the drivers may have passed the start of a plan that was made in the callback."""

_LONG_LAG = 0.05
"""Seconds. Past this, the node knows better than the feedback where the controller's command is."""

_OFF_PATH = 0.03
"""Radians from the trajectory, past which the arm may be on another one."""

_CREEPING = 0.1
"""Radians a second. Feedback cannot tell so slow an arm from one that has braked."""


class TrajectoryExecutor(PacedExecutor):
    _tick = FINE

    def __init__(self, settings: Settings, state: ArmState, clock: Clock, drivers: Drivers) -> None:
        super().__init__(settings, state, clock, drivers)
        self._progress = Progress(Trajectory.at_rest(()), 0.0)
        self._replaced: deque[Progress] = deque(maxlen=3)
        """What the drivers are still running if a message was lost."""
        self._lag = LagMeter()
        self._brakes_at: float | None = None
        """While a stop is watched: its start, as a time on the trajectory."""
        self._sent_at = self._sampled_at = -math.inf
        self._due_at = -math.inf
        """When the last message runs out at full speed, on the motion clock."""
        self._followed = True

    @property
    def expected(self) -> Joints | None:
        if not self.running:
            return self._state.commanded
        return self._progress.trajectory.position(self._time() + self._still_for())

    def can_start(self, start: Start) -> bool:
        return super().can_start(start) or super().can_start(start._replace(time=start.time + _LATE))

    def way_ahead(self) -> list[Curve]:
        """A paused arm may go on at any time."""
        return self._progress.trajectory.after(self._progress.time).path() if self.running else []

    def follow(self, plan: Plan, start: Start) -> None:
        assert plan.trajectory is not None
        self.needs_plan, self._brakes_at = False, None
        if not self.running:
            self._start_moving()
            self._publish(waypoints(plan.trajectory, self._tick))
            self._progress = Progress(plan.trajectory, self._motion_clock.now())
            self._state.commanded = plan.trajectory.position(0.0)
            self._replaced.clear()
            self._lag.start()
        elif start.trajectory is self._progress.trajectory:
            self._splice(plan.trajectory, min(start.time, max(start.trajectory.duration, self._progress.time)))
        else:
            self._restart(plan.trajectory)

    def halt(self, insist: bool) -> Refusal | None:
        if self.running:
            self._send_stop()
        return None

    def on_feedback(self) -> Refusal | None:
        watching = self.running or self._brakes_at is not None
        if not self.running:
            self._rest.update(self._followed)
        if not watching or self._state.received_at - self._sampled_at < SAMPLING:
            return None
        self._sampled_at = self._state.received_at
        self._motion_clock.update()
        now, q = self._motion_clock.now(), self._unsagged()
        self._progress.update(q, now)
        if self._is_off_path() or self._progress.due(now) >= self._progress.trajectory.duration:
            for earlier in self._replaced:
                earlier.update(q, now)
        if self._is_off_path() and self._find_lost_message(q):
            return None
        if not self.running:
            return None
        self._lag.update(self._progress, now)
        self._state.commanded = self._progress.trajectory.position(self._time())
        if self._has_ended():
            self._end(followed=True)
            self._rest.update(has_followed=True)
        elif self._brakes_at is None:
            return self._refuse_miss(q)
        elif self._stop_does_not_fit(self._brakes_at):
            self._send_stop()
        return None

    def watch(self) -> Refusal | None:
        self._motion_clock.update()
        progress, now = self._progress, self._motion_clock.now()
        if self.running and self.settings.open_loop:
            progress.assume(now)
            self._state.commanded = progress.trajectory.position(progress.time)
        blind = self.settings.open_loop or isinstance(self._state.position(), Refusal)
        if self.running and blind and now >= self._due_at:
            self._end(followed=False)
        return super().watch()

    def _place(self) -> Start:
        trajectory = self._progress.trajectory
        if self._is_paused():
            return Start(Trajectory.at_rest(trajectory.position(self._progress.time)))
        return Start(trajectory, self._time())

    def _has_followed(self) -> bool:
        return self._followed

    def _time(self) -> float:
        now = self._motion_clock.now()
        return self._progress.due(now) if self.settings.open_loop else self._progress.estimate(now, self._lag.lag)

    def _unsagged(self) -> Joints:
        return tuple([value - sag for value, sag in zip(self._state.measured, self._rest.sag)])

    def _still_for(self) -> float:
        return max(0.0, min(self._state.still_for(), self._state.received_at - self._started_at))

    def _is_paused(self) -> bool:
        return self._still_for() >= STILL_TIME and self._progress.rate < 0.5 and not self.settings.open_loop

    def _is_off_path(self) -> bool:
        return self._progress.miss > max(_OFF_PATH, self.settings.goal_tolerance)

    def _has_ended(self) -> bool:
        """Feedback that sags never gets to the end, so an arm that has come to rest near it is there too."""
        settings, progress = self.settings, self._progress
        trajectory, time = progress.trajectory, self._time()
        overtime = progress.due(self._motion_clock.now()) - trajectory.duration
        if overtime < 0.0:
            return False
        ahead = (trajectory.position(time), trajectory.position(0.5 * (time + trajectory.duration)))
        left = max(max(settings.distances(q, trajectory.end)) for q in ahead)
        # If a message was lost, the arm may only be passing this place on its way to an earlier goal.
        passing = any(it.miss <= _OFF_PATH and it.time < it.trajectory.duration for it in self._replaced)
        if left <= 0.1 * max(settings.noise) and progress.miss <= max(settings.noise) and not passing:
            return True
        if min(still_for := self._state.still_for(), self._state.received_at - self._started_at) < STILL_TIME:
            return False
        # An arm that stopped just when an undisturbed trajectory ran out was not paused.
        on_time = not self._replaced and -0.15 <= overtime - still_for <= 0.5
        return left <= max(settings.goal_tolerance, MOST_SAG * on_time)

    def _end(self, followed: bool) -> None:
        self._followed = followed
        # An arm that was seen to brake has had its stop. One that was paused, or crept, is watched on.
        if followed and self._brakes_at is not None:
            braked_from = self._progress.trajectory.at(self._brakes_at).velocity
            self._brakes_at = None if max(map(abs, braked_from)) > _CREEPING else self._brakes_at
        self._come_to_rest(self._progress.trajectory.end)

    def _refuse_miss(self, q: Joints) -> Refusal | None:
        settings, progress = self.settings, self._progress
        gaps = settings.gaps(q, progress.trajectory.position(progress.time))
        if max(gaps) <= settings.max_tracking_error:
            return None
        # The joint that is far from the nearest point may be the one that kept going, so the clock says which is not.
        gaps = settings.gaps(q, progress.trajectory.position(progress.due(self._motion_clock.now())))
        short = [gap > settings.goal_tolerance for gap in gaps]
        idle = [self._state.received_at - moved_at >= STILL_TIME for moved_at in self._state.moved_at]
        stuck = [one and other for one, other in zip(short, idle)]
        return self._trailing(gaps, stuck if any(stuck) else [gap == max(gaps) for gap in gaps])

    def _find_lost_message(self, q: Joints) -> bool:
        """If the arm is clearly still on a trajectory that was replaced, takes that up again."""
        best = min(self._replaced, key=lambda earlier: earlier.miss, default=None)
        if best is None or 3.0 * best.miss > self._progress.miss:
            return False
        if not self.running:
            # It may be someone else who moves it the same way, so it is held and not sent any farther.
            self.running = True
            self._restart(Trajectory.at_rest(q))
            return True
        self._replaced.remove(best)
        self._progress = best
        if self._brakes_at is None:
            self.needs_plan = True
        else:
            self._send_stop()
        return True

    def _stop_does_not_fit(self, brakes_at: float) -> bool:
        """Whether the arm has paused short of the stop's end, or is not where the stop began."""
        if self._clock.steady() - self._sent_at < STILL_TIME:
            return False
        if self._state.still_for() >= STILL_TIME:
            return True
        far_off = self._progress.miss > self.settings.max_tracking_error
        return far_off or self._time() < brakes_at - STILL_TIME

    def _send_stop(self) -> None:
        self.needs_plan, progress = False, self._progress
        trajectory, time = self._place()
        if progress.miss > max(MOST_SAG, self.settings.goal_tolerance):
            self._brakes_at = 0.0
            self._restart(self._stop_from_feedback())
        elif trajectory is not progress.trajectory:
            self._brakes_at = 0.0
            self._restart(trajectory)
        else:
            self._brakes_at = time - progress.time
            self._splice(plan_stop(trajectory, time, self.settings), time)

    def _stop_from_feedback(self) -> Trajectory:
        """For an arm that is on no trajectory of ours: straight ahead if that is clear, and else on the spot."""
        limits, q = self.settings.limits, self._unsagged()
        velocity = tuple([min(max(speed, -most), most) for speed, most in zip(self._state.velocity(), limits.velocity)])
        ahead = joint_moves.brake(Setpoint(q, velocity), limits)
        return Trajectory.at_rest(q) if refuse_path(ahead.path(), self.settings) else ahead

    def _splice(self, onward: Trajectory, at: float) -> None:
        before, now, time = self._progress, self._motion_clock.now(), self._time()
        after = before.replaced(onward, at, now, time)
        remaining = after.trajectory.after(time - before.time)
        if self.settings.open_loop:
            self._send(after, remaining)
        elif self._is_off_path() or self._state.is_overdue(age := now - before.seen_at):
            self._send(after, remaining, self._possible_places())
        else:
            # The controller joins a late first point from its feedback, which is a step back for an arm that lags.
            lags = self._lag.lag > _LONG_LAG and before.due(now) - age - before.time <= self._lag.lag
            self._send(after, remaining, rate=before.rate, exact=lags and before.rate > 0.85)

    def _restart(self, trajectory: Trajectory) -> None:
        """For an arm that is paused on its trajectory, or has left it."""
        places = [] if self.settings.open_loop else self._possible_places()
        self._send(Progress(trajectory, self._motion_clock.now()), trajectory, places)

    def _possible_places(self) -> list[Joints]:
        """The arm may have stood still since it was last seen, or gone on at full speed."""
        progress = self._progress
        farthest = progress.trajectory.position(progress.time + self._motion_clock.now() - progress.seen_at)
        return [self._unsagged()] if self._is_off_path() else [self._unsagged(), farthest]

    def _send(
        self,
        progress: Progress,
        remaining: Trajectory,
        places: Sequence[Joints] = (),
        rate: float = 1.0,
        exact: bool = False,
    ) -> None:
        """The arm is given time to come from any of the `places`, and from the `rate` it has, within its limits."""
        now = self._clock.steady()
        if exact:
            points = waypoints(remaining, self._tick)
        elif places and self._brakes_at is not None:
            points = [resting_waypoint(remaining, self._time_to(remaining.end, places))]
        else:
            # When targets come thick and fast, a long join would never get far before the next.
            longest, delay = 2.0 * (now - self._sent_at), self._time_to(remaining.position(0.0), places)
            points = joining_waypoints(remaining, longest, delay, 0.0 if places else rate, self._tick)
        self._publish(points)
        self._replaced.append(self._progress)
        self._progress, self._state.commanded = progress, remaining.position(0.0)
        self._lag.stop()

    def _time_to(self, q: Joints, places: Sequence[Joints]) -> float:
        """A cubic from rest to rest is half as fast again in its middle as on average."""
        ways = ([one - other for one, other in zip(q, place)] for place in places)
        return max((1.5 / fastest(way, self.settings.limits.velocity) for way in ways), default=0.0)

    def _publish(self, points: list[Waypoint]) -> None:
        self._deliver(points)
        self._sent_at, self._due_at = self._clock.steady(), self._motion_clock.now() + points[-1][0] * 1e-9

    def _deliver(self, points: list[Waypoint]) -> None:
        self._drivers.send_waypoints(points)
