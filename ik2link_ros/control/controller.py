"""The life of a target: from its arrival to its one outcome."""

from collections import Counter
from collections.abc import Callable, Sequence

from ..solver import Ik2linkError
from ..solver.geometry import NO_ROTATION, Rotation, Transform
from ..solver.results import Joints, Refusal
from .feedback import Feedback
from .inbox import Goal, WaitingRoom, read_goal
from .movers import GoalMover, Mover, PacedMover
from .ports import Clock, Drivers, FrameTree
from .settings import Settings
from .stalls import StallWatch
from .targets import Status, Target

WATCH_PERIOD = 0.05
"""Seconds between calls of `watch`."""


class Controller:
    """Call `take` and `hear` as messages come, `watch` while it is `busy`, and `tick` while it is `pacing`."""

    def __init__(
        self,
        settings: Settings,
        clock: Clock,
        drivers: Drivers,
        report: Callable[[Status], None],
        frame_tree: FrameTree | None = None,
    ) -> None:
        self.settings, self._clock, self._drivers, self._tree = settings, clock, drivers, frame_tree
        self._report = report
        self.feedback = Feedback(settings.arm.joint_names, drivers.feedback_topic, settings.feedback_timeout)
        self.mover: Mover = (PacedMover if settings.paced else GoalMover)(settings, clock, drivers)
        self.stopped_by = "start_stopped" if settings.start_stopped else ""
        self.reasons: Counter[str] = Counter()
        self._waiting = WaitingRoom()
        self._active: Status | None = None
        self._stalls: StallWatch | None = None
        self._last_goal: tuple[Joints, Rotation] | None = None
        self._watched_at, self._excused = clock.steady(), False

    @property
    def pacing(self) -> bool:
        return self.mover.under_way

    @property
    def moving(self) -> bool:
        return self._active is not None or self.pacing

    @property
    def busy(self) -> bool:
        return self.moving or bool(self._waiting)

    def position(self) -> Joints | Refusal:
        """Where the arm is, if that is known and can be believed."""
        if self.settings.open_loop:
            return self.mover.aim or Refusal(
                "no_feedback", "open_loop is on, and where the arm is, is not known; set initial_positions"
            )
        q = self.feedback.positions(self._clock.steady())
        if not isinstance(q, Refusal) and (joint := self.settings.far_past_limit(q)):
            return Refusal("joint_limits", f"feedback puts {joint}; is it in degrees, or in need of calibration?")
        return q

    def take(self, target: Target, deadline: float | None = None) -> None:
        """A target that has waited for its transform comes again with its deadline."""
        goal = read_goal(target, self.settings, self._clock, self._tree)
        if not isinstance(goal, Refusal):
            refusal = self._stopped() if self.stopped_by else self._serve(target, goal)
        elif goal.reason == "unknown_frame" and self._tree is not None and not self.stopped_by:
            refusal = None if self._waiting.admit(target, self._clock.steady(), deadline) else goal
        else:
            refusal = goal
        if refusal:
            self._tell(Status(target, "rejected", *refusal))

    def hear(self, names: Sequence[str], positions: Sequence[float]) -> None:
        now = self._clock.steady()
        if not self.moving and now - self.feedback.heard_at > self.settings.feedback_timeout:
            self.mover.relearn()  # after a silence, the arm may be anywhere
        if not self.feedback.hear(names, positions, now) or not self._stalls or not self.mover.aim:
            return
        q = self.feedback.positions(now)
        if isinstance(q, Refusal):
            return
        gaps = self._stalls.see(q, self.mover.aim, now)
        if self.mover.finished() and max(gaps) <= self.settings.goal_tolerance:
            self._end("reached", detail="the arm is on the target")
        elif stall := self._stalls.verdict(self.feedback.heard_at):
            self._fault(self._unheard() or stall)

    def tick(self) -> None:
        if isinstance(self.mover, PacedMover):
            self.mover.tick()

    def watch(self) -> None:
        """Ends whatever has waited too long."""
        now = self._clock.steady()
        # If this process was itself held up, fresh feedback is still in its queue. That gets one turn.
        self._excused = now - self._watched_at > 4 * WATCH_PERIOD and not self._excused
        self._watched_at = now
        for target, deadline in self._waiting.empty():
            self.take(target, deadline)
        if self._active is None or self._excused:
            return
        settings, mover = self.settings, self.mover
        if isinstance(position := self.position(), Refusal):
            self._fault(position)
        elif isinstance(mover, PacedMover) and self.pacing and now - mover.advanced_at > settings.stall_timeout:
            detail = f"the ROS clock has stood still for {settings.stall_timeout:g} s; check use_sim_time and /clock"
            self._fault(Refusal("stalled", detail))
        elif settings.open_loop and (unheard := self._unheard()):
            self._fault(unheard)
            mover.place(None)
        elif settings.open_loop and mover.finished():
            self._end("reached", detail="the move has had its time; in open_loop nothing confirms it")

    def stop(self, by: str) -> Refusal | None:
        """Halts the arm, and refuses targets until `resume`. Gives the reason if the arm could not be halted."""
        self.stopped_by = by
        failure = self._halt()
        self._end("aborted", "stopped", f"stopped by {by}" + (f"; {failure.detail}" if failure else ""))
        self._turn_away_waiting(self._stopped())
        return failure

    def resume(self) -> None:
        if self._active is None:
            self.stopped_by = ""
            self.mover.relearn()

    def reconfigure(self, settings: Settings, changed: Sequence[str]) -> None:
        """Takes new values of the parameters that can change. Raises if now is not the time."""
        if self.pacing and (held := [name for name in changed if name != "posture"]):
            raise Ik2linkError(f"{held[0]} cannot change while a paced move is under way; set it at rest")
        self.settings = self.mover.settings = settings
        if settings.open_loop and "initial_positions" in changed:
            self.mover.place(settings.initial_positions)

    def _serve(self, target: Target, goal: Goal) -> Refusal | None:
        settings, mover = self.settings, self.mover
        position = self.position()
        if isinstance(position, Refusal):
            return position
        current = mover.current(position, self.feedback.heard_at)
        rotation = (goal.rotation or self._kept_rotation(current)) if settings.arm.takes_pose else NO_ROTATION
        pose = Transform(rotation, goal.position)
        route = mover.route(pose, target.straight, current, settings.rules.widened_to(current))
        if isinstance(route, Refusal):
            return route
        # A goal that nobody hears does no harm. A setpoint, or a state that is assumed from it, would.
        if not (unheard := (settings.paced or settings.open_loop) and self._unheard()):
            mover.begin(route)

        # The command is out. Only now is there time for the books.
        unheard = unheard or self._unheard()
        q, posture = route.solution
        if self._active:
            self._tell(self._active._replace(outcome="superseded", detail="a newer target took its place"))
        elif not settings.open_loop:
            self._stalls = StallWatch(settings, position, self._clock.steady())
        where = ", ".join(f"{name} {value:.4f}" for name, value in zip(settings.arm.joint_names, q))
        self._active = Status(target, "accepted", "", f"moving to {where}", posture, settings.arm.dexterity_at(q))
        self._tell(self._active)
        if settings.arm.takes_pose:
            self._last_goal = q, settings.arm.chain.skeleton(q).hand.rotation if target.straight else rotation
        self._turn_away_waiting(Refusal("stale_target", "a newer target came while it waited for its transform"))
        if unheard and self.pacing:
            self._fault(unheard)
        elif unheard:
            self._end("aborted", *unheard)
        return None

    def _kept_rotation(self, current: Joints) -> Rotation:
        """The hand's orientation as it was asked for, not as it sags, so that it cannot drift."""
        settings = self.settings
        if self._last_goal:
            q, rotation = self._last_goal
            if self._active or max(settings.gaps(current, q)) <= 5 * settings.goal_tolerance:
                return rotation
        return settings.arm.chain.skeleton(current).hand.rotation

    def _unheard(self) -> Refusal | None:
        if self._drivers.listening():
            return None
        return Refusal("stalled", f"no driver is listening on {self._drivers.command_topic}; start the drivers")

    def _stopped(self) -> Refusal:
        return Refusal("stopped", f"the node was stopped by {self.stopped_by}; call its ~/resume service")

    def _halt(self) -> Refusal | None:
        position = Refusal("no_feedback", "open_loop is on") if self.settings.open_loop else self.position()
        if self.mover.halt(None if isinstance(position, Refusal) else position):
            return None
        assert isinstance(position, Refusal)
        return Refusal(position.reason, "with no fresh feedback to hold, nothing was sent: the arm may still be moving")

    def _fault(self, fault: Refusal) -> None:
        detail = fault.detail
        if failure := self._halt():
            detail += f"; {failure.detail}"
        if self.settings.paced:
            self.stopped_by = f"a fault ({fault.reason}: {fault.detail})"
            detail += "; then call ~/resume"
            self._turn_away_waiting(self._stopped())
        self._end("aborted", fault.reason, detail)

    def _end(self, outcome: str, reason: str = "", detail: str = "") -> None:
        if self._active:
            ended, self._active, self._stalls = self._active, None, None
            self._tell(ended._replace(outcome=outcome, reason=reason, detail=detail))

    def _turn_away_waiting(self, refusal: Refusal) -> None:
        for target, _ in self._waiting.empty():
            self._tell(Status(target, "rejected", *refusal))

    def _tell(self, status: Status) -> None:
        if status.reason:
            self.reasons[status.reason] += 1
        self._report(status)
