"""The two ways to move an arm: name the goal to its drivers, or pace it there."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from ..motion import joint_moves
from ..motion.curves import Curve
from ..motion.trajectory import Trajectory
from ..planning.line import Line
from ..solver.choice import TIE, Rules, choose
from ..solver.geometry import Transform
from ..solver.results import Joints, Refusal, Solution
from .ports import Clock, Drivers
from .settings import Settings


class Route(NamedTuple):
    """A solution, and a checked way to it. Only a paced move has a plan."""

    solution: Solution
    plan: Trajectory | None = None


class Mover(ABC):
    under_way = False
    """Whether a paced move is running, and so needs `tick`."""

    def __init__(self, settings: Settings, clock: Clock, drivers: Drivers) -> None:
        self.settings, self._clock, self._drivers = settings, clock, drivers
        self.aim: Joints | None = None
        """Where the arm has been told to be by now. In open loop this stands for where it is."""
        self._from_feedback = True
        self.place(settings.initial_positions if settings.open_loop else None)

    def place(self, q: Joints | None) -> None:
        """Says that the arm is at rest here, or that where it is must be learnt anew."""
        self.aim = q

    def relearn(self) -> None:
        """Has the next move from rest start at the feedback, because the arm may have been moved."""
        self._from_feedback = True

    @abstractmethod
    def current(self, measured: Joints, heard_at: float) -> Joints:
        """Where the next move starts from, given fresh feedback and when it arrived."""

    @abstractmethod
    def route(self, goal: Transform, straight: bool, current: Joints, rules: Rules) -> Route | Refusal:
        """Changes nothing."""

    @abstractmethod
    def begin(self, route: Route) -> None: ...

    @abstractmethod
    def finished(self) -> bool:
        """Whether the move has had its time. Feedback has the last word."""

    @abstractmethod
    def halt(self, measured: Joints | None) -> bool:
        """Brings the arm to rest. False if that cannot be done."""


class GoalMover(Mover):
    """Sends each goal once, and leaves the pace to the drivers."""

    def place(self, q: Joints | None) -> None:
        super().place(q)
        # In open loop: the way that the drivers presumably take, when they start, and when they are done.
        self._way, self._started, self._due = q and Curve.straight(q, q), -1.0, -1.0

    def current(self, measured: Joints, heard_at: float) -> Joints:
        return measured

    def route(self, goal: Transform, straight: bool, current: Joints, rules: Rules) -> Route | Refusal:
        room = self.settings.scene
        veto = (lambda q: room.refuse_path([Curve.straight(current, q)])) if room else None
        chosen = choose(self.settings.arm, goal, current, rules, veto)
        return chosen if isinstance(chosen, Refusal) else Route(chosen)

    def begin(self, route: Route) -> None:
        self.aim = route.solution.q
        self._drivers.send_goal(self.aim)
        if self._way:
            now = self._clock.steady()
            done = (now - self._started) / (self._due - self._started) if now < self._due else 1.0
            self._way = Curve.straight(self._way.at(done), self.aim)
            self._started = now
            self._due = now + 1.0 / joint_moves.fastest(self._way.slope, self.settings.limits.velocity)

    def finished(self) -> bool:
        return self._clock.steady() >= self._due

    def halt(self, measured: Joints | None) -> bool:
        if measured is not None:
            self.aim = measured
            self._drivers.send_goal(measured)
        return measured is not None


class PacedMover(Mover):
    """Plans each move to its end, checks the plan, and then sends exactly that."""

    def place(self, q: Joints | None) -> None:
        super().place(q)
        self._pace = joint_moves.MotionLimits(self.settings.limits.velocity, self.settings.limits.acceleration)
        self._plan, self._time, self.under_way = Trajectory([], q or ()), 0.0, False
        self._ticked, self.advanced_at = self._clock.ros(), self._clock.steady()

    def current(self, measured: Joints, heard_at: float) -> Joints:
        """The last setpoint, so that an arm that sags or lags does not drag its commands along."""
        self._catch_up()
        # Feedback from before the last setpoint says where the arm was, so it cannot take that one's place.
        if self.aim is None or (
            not self.under_way
            and heard_at >= self.advanced_at
            and (self._from_feedback or max(self.settings.gaps(measured, self.aim)) > self.settings.max_tracking_error)
        ):
            self.relearn()
            self.place(measured)
        return self.aim or measured

    def route(self, goal: Transform, straight: bool, current: Joints, rules: Rules) -> Route | Refusal:
        if straight:
            return self._route_along_line(goal, rules)
        plans = []

        def veto(q: Joints) -> Refusal | None:
            plan = self._plan_to(q)
            if isinstance(plan, Refusal):
                return plan
            plans.append(plan)
            return None

        chosen = choose(self.settings.arm, goal, current, rules, veto)
        return chosen if isinstance(chosen, Refusal) else Route(chosen, plans[0])

    def begin(self, route: Route) -> None:
        assert route.plan is not None
        self._from_feedback = False
        self._follow(route.plan)

    def finished(self) -> bool:
        return not self.under_way

    def halt(self, measured: Joints | None) -> bool:
        self._catch_up()
        if self.under_way:
            self._follow(self._braking())
        return True

    def tick(self) -> None:
        """One period on, however late the tick is: a late tick delays a stream, and never makes it jump."""
        if self.settings.output == "trajectory":
            self._catch_up()
        elif self.under_way and self._elapsed() > 0.0:
            self.step()

    def step(self) -> None:
        """The next setpoint of a stream, whatever the clock says."""
        self._time += 1.0 / self.settings.rate
        setpoint = self._plan.at(self._time)
        self.aim, self.under_way = setpoint.q, self._time < self._plan.duration
        self._drivers.send_setpoint(setpoint)

    def _catch_up(self) -> None:
        """A trajectory runs in the drivers, by the clock. This keeps up with it."""
        if self.under_way and self.settings.output == "trajectory":
            self._time += self._elapsed()
            self.aim, self.under_way = self._plan.at(self._time).q, self._time < self._plan.duration

    def _elapsed(self) -> float:
        """Seconds on the ROS clock since this was last asked; none if the clock went back."""
        before, self._ticked = self._ticked, self._clock.ros()
        if self._ticked <= before:
            return 0.0
        self.advanced_at = self._clock.steady()
        return (self._ticked - before) * 1e-9

    def _follow(self, plan: Trajectory) -> None:
        if not self.under_way:
            self._ticked, self.advanced_at = self._clock.ros(), self._clock.steady()
        self._plan, self._time, self.under_way = plan, 0.0, True
        if self.settings.output == "trajectory":
            self._drivers.send_plan(plan)

    def _plan_to(self, q: Joints) -> Trajectory | Refusal:
        """Blends into the move if that way is clear. If it is not, stops first."""
        if plan := joint_moves.blend(self._plan.at(self._time), q, self._pace):
            refusal = self._refuse(plan)
            if refusal is None or refusal.reason == "keep_out":
                return refusal or plan
        braking = self._braking()
        plan = joint_moves.straight(braking.end, q, self._pace)
        return self._refuse(plan) or braking.then(plan)

    def _route_along_line(self, goal: Transform, rules: Rules) -> Route | Refusal:
        braking = self._braking()
        line = Line(self.settings.arm, braking.end, goal.translation, rules)
        refusals = []
        for trace in line.traces():
            if isinstance(trace, Refusal):
                refusals.append(trace)
                continue
            plan = line.plan(trace, self._pace, self.settings.line_speed)
            if (refusal := self._refuse(plan)) is None:
                return Route(trace[-1][1], braking.then(plan))
            refusals.insert(0, refusal)
        return refusals[0]

    def _braking(self) -> Trajectory:
        """The quickest checked way to rest. The plan in hand is always one, so there is one."""
        if not self._plan.can_brake_at(self._time):
            plan = joint_moves.brake(self._plan.at(self._time), self._pace)
            if self._refuse(plan) is None:
                return plan
        return self._plan.braked_at(self._time)

    def _refuse(self, plan: Trajectory) -> Refusal | None:
        way = plan.path()
        for curve in way:
            joints = zip(self.settings.arm.joint_names, curve.start, curve.extremes(), self.settings.rules.bounds)
            for name, start, (lowest, highest), (lower, upper) in joints:
                if lowest < min(lower, start) - TIE or highest > max(upper, start) + TIE:
                    return Refusal("joint_limits", f"on the way there {name} would pass its limit")
        return self.settings.scene.refuse_path(way)
