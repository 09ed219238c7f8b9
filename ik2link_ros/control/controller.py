"""The life of a target: from its arrival to its one outcome."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from ..planning.request import MoveRequest, Plan
from ..solver import Ik2linkError
from ..solver.geometry import Transform
from ..solver.results import Joints, Refusal
from .active import ActiveMove
from .arm_state import ArmState
from .backlog import Backlog
from .blockage import brake_if_blocked
from .executors import executor_for
from .gate import Gate, refuse_override
from .inbox import Goal, read_goal, refuse_stale
from .joint_targets import JointGoal
from .last_goal import LastGoal
from .markers import Marker
from .pacer import Pacer
from .pending import PendingMove
from .ports import Clock, Drivers, FrameTree
from .questions import Questions
from .room import Room
from .settings import Settings
from .stalls import StallWatch
from .targets import Status, Target, accepted

WATCH_PERIOD, IDLE_PERIOD = 0.05, 0.25
"""Seconds between calls of `watch`, while the controller is busy and while it is not."""

_PROCESS_PAUSE = 0.25
"""Seconds that `watch` may be late, before the process is taken to have stood still."""

_ANY_TIME = ("posture", "max_joint_move", "max_tracking_error", "speed_scale", "blend_radius")
"""The parameters that can change while the arm is on a trajectory."""

_SLOWEST = 0.01
"""An override under this pauses."""

_IN_THE_WAY = ("keep_out", "self_collision", "path_blocked", "not_found")

_BAD_MARKER = "a marker on ~/obstacles"


class Controller:
    """Call `on_…` as messages come, `watch` always, `work` for `planning` or `questions`, `tick` for a stream."""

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
        self.state = ArmState(settings, clock, drivers.feedback_topic)
        self.executor = executor_for(settings.output, settings.action_preempt)(settings, self.state, clock, drivers)
        self.gate = Gate(settings, self.state)
        self.reasons: Counter[str] = Counter()
        self.room = Room(clock, frame_tree)
        self.questions = Questions(self._begin_question, clock, frame_tree is not None)
        self._pacer = Pacer(self.executor, self.state, clock)
        self._backlog = Backlog(self._reject)
        self._active: ActiveMove | None = None
        self._stalls: StallWatch | None = None
        self._last_goal = LastGoal()
        self._called_at, self._period = clock.steady(), IDLE_PERIOD

    @property
    def planning(self) -> bool:
        return self._backlog.pending is not None or self._backlog.newest is not None or self._is_blocked()

    @property
    def plan(self) -> Plan | None:
        """What the arm is carrying out."""
        return self._active.plan if self._active and not self._active.blocked else None

    @property
    def moving(self) -> bool:
        return self._active is not None or self.executor.running

    @property
    def busy(self) -> bool:
        return self._active is not None or self.executor.busy or self.planning or bool(self._backlog.unplaced)

    def on_target(self, target: Target, deadline: float | None = None) -> None:
        """A target that has waited for its transform comes again with its deadline."""
        now = self._poll()
        goal = read_goal(target, self.settings, self._clock, self._tree, self._hand)
        closed = self.gate.refusal(self.settings)
        if isinstance(goal, Refusal):
            may_wait = goal.reason == "unknown_frame" and self._tree is not None and not closed
            if not (may_wait and self._backlog.add_unplaced(target, now, deadline)):
                self._reject(target, goal)
        elif closed:
            self._reject(target, closed)
        else:
            self._enqueue(target, goal)

    def on_joint_states(self, messages: Iterable[tuple[Sequence[str], Sequence[float]]]) -> None:
        """Takes the names and positions of all the messages that have come, and acts on the newest."""
        now, is_new = self._poll(), False
        for names, positions in messages:
            is_new |= self.state.on_joint_state(names, positions, now)
        if not is_new:
            return
        settings, executor = self.settings, self.executor
        if not self._active and not executor.paced and not executor.busy:
            return
        # Feedback that cannot be believed is not acted on. `watch` ends the move.
        if settings.far_past_limit(self.state.measured):
            return
        if fault := executor.on_feedback():
            self._fault(fault)
        elif self._active and self._is_held():
            if executor.needs_plan:
                self._retime(self._active)
        elif self._active and self._stalls:
            goal = self._active.plan.solution.q
            if executor.finished and max(settings.gaps(self.state.measured, goal)) <= settings.goal_tolerance:
                self._end("reached", detail="the arm is on the target")
            elif self._stalls.is_due and (stall := self._stalls.update(executor.expected or goal, goal, settings)):
                self._fault(self._refuse_if_not_listening() or stall)
            elif executor.needs_plan and not self._backlog.pending:
                self._plan_next()

    def on_obstacles(self, markers: Iterable[Marker]) -> None:
        self._poll()
        self.room.take(markers, self.settings)
        self._update_scene()

    def on_override(self, value: float) -> None:
        """A value over 1 is passed by: it may be meant as a percentage, and must not speed the arm up."""
        self._poll()
        share = value if value >= _SLOWEST else 0.0
        if share > 1.0 or share == self.settings.override:
            return
        self.settings = self.executor.settings = replace(self.settings, override=share)
        if self.settings.paced and self._active:
            self._retime(self._active)
        elif overridden := refuse_override(self.settings):
            self._abort(overridden)

    def on_duplicate(self, duplicate: Refusal | None) -> None:
        """Gives way to another node that commands these joints, or takes targets again once it has gone."""
        if duplicate and not self.gate.duplicate:
            if self.executor.running:
                self.executor.halt(insist=False)
            self._end("aborted", *duplicate)
            self._backlog.reject_all(duplicate)
        self.gate.duplicate = duplicate

    def tick(self) -> None:
        self._poll()
        if fault := self.executor.tick():
            self._fault(fault)

    def work(self) -> None:
        """Plans for a moment."""
        self._poll()
        if self._backlog.pending:
            self._advance(self._backlog.pending)
        elif self.planning:
            self._plan_next()
        elif self.questions:
            self.questions.work()

    def watch(self) -> None:
        """Ends whatever has waited too long."""
        self._poll()
        self._period = WATCH_PERIOD if self.busy else IDLE_PERIOD
        if self.room.age(self.settings):
            self._update_scene()
        for target, deadline in self._backlog.take_unplaced():
            self.on_target(target, deadline)
        if self.state.is_catching_up():
            return
        fault = self.executor.watch()
        if (move := self._active) is None:
            return
        self._pacer.track()
        if isinstance(position := self.state.position(), Refusal):
            self._fault(position)
        elif fault:
            self._fault(fault)
        elif self._pacer.is_due:
            self._retime(move)
        elif self.settings.open_loop and self.executor.finished and not self._is_held():
            self._end("reached", detail="the move has had its time; in open_loop nothing confirms it")

    def stop(self, by: str) -> Refusal | None:
        """Halts the arm, and refuses targets until `resume`. Gives the reason if the arm could not be halted."""
        self._poll()
        stopped = self.gate.close(by)
        failure = self.gate.duplicate or self.executor.halt(insist=True)
        self._end("aborted", "stopped", f"stopped by {by}" + (f"; {failure.detail}" if failure else ""))
        self._backlog.reject_all(stopped)
        return failure

    def cancel(self) -> Refusal | None:
        """Halts the arm, and goes on taking targets. Gives the reason if the arm could not be halted."""
        self._poll()
        return self._abort(Refusal("cancelled", "cancelled by ~/cancel"))

    def resume(self) -> str:
        """Gives the reason if the node stays stopped."""
        if fault := self.room.fault:
            return f"{fault}; replace or delete it first"
        self.gate.stopped_by = ""
        return ""

    def reconfigure(self, settings: Settings, changed: Sequence[str]) -> None:
        """Takes new values of the parameters that can change. Raises if now is not the time."""
        if self.executor.running and (held := [name for name in changed if name not in _ANY_TIME]):
            raise Ik2linkError(f"{held[0]} cannot change while a paced move is under way; set it at rest")
        before, settings = self.settings, self.room.apply_to(replace(settings, override=self.settings.override))
        self.settings = self.executor.settings = settings
        moved = settings.open_loop and "initial_positions" in changed
        if self._active:
            q = self._active.plan.solution.q
            if moved or settings.arm.chain.skeleton(q).hand != before.arm.chain.skeleton(q).hand:
                self.executor.halt(insist=False)
                self._end("aborted", "stale_target", f"{', '.join(changed)} changed during the move; send it again")
        if moved:
            self.executor.reset(settings.initial_positions)

    def _poll(self) -> float:
        """Comes first in every call, to notice what no message tells. Gives the time."""
        now = self._clock.steady()
        if now - self._called_at > self._period + _PROCESS_PAUSE:
            self.state.on_process_pause(now)
        self._called_at = now
        if self.settings.open_loop and self.moving and (not_listening := self._refuse_if_not_listening()):
            self.executor.reset(None)
            self._end("aborted", not_listening.reason, f"{not_listening.detail}, and set initial_positions")
            self._latch(not_listening)
        return now

    def _update_scene(self) -> None:
        if (settings := self.room.apply_to(self.settings)) is not self.settings:
            self.settings = settings
            if not self.moving:
                self.executor.settings = settings
            elif (blockage := brake_if_blocked(self.executor, settings)) and self._active:
                if blockage.too_near:
                    self._end("aborted", *blockage.refusal)
                else:
                    self._block(self._active, blockage.refusal)
        if self.room.fault and not self.gate.stopped_by.startswith(_BAD_MARKER):
            self.stop(f"{_BAD_MARKER} ({self.room.fault})")

    def _is_blocked(self) -> bool:
        return self._active is not None and self._active.blocked is not None

    def _is_held(self) -> bool:
        """Whether the arm has been given less than the whole way of its move."""
        return self._pacer.paused or self._is_blocked()

    def _abort(self, why: Refusal) -> Refusal | None:
        failure = self.executor.halt(insist=True) if self._active else None
        self._end("aborted", why.reason, why.detail + (f"; {failure.detail}" if failure else ""))
        self._backlog.reject_all(why)
        return failure

    def _begin_question(self, target: Target) -> PendingMove | Refusal:
        goal = read_goal(target, self.settings, self._clock, self._tree, self._hand)
        if isinstance(goal, Refusal):
            return goal
        if closed := self.gate.refusal(self.settings):
            return closed
        request_from = partial(self._request, goal, target.straight)
        return PendingMove(target, request_from, self.state, self.executor, self._clock, is_question=True)

    def _enqueue(self, target: Target, goal: Goal | JointGoal) -> None:
        self._backlog.add(target, goal)
        if not self._backlog.pending:
            self._plan_next()
        if self._backlog.unplaced and (self.planning or (self._active and self._active.status.target is target)):
            overtaken = Refusal("stale_target", "a newer target came while it waited for its transform")
            self._backlog.reject_unplaced(overtaken)

    def _plan_next(self) -> None:
        target: Target | None = None
        request_from: Callable[[Joints], MoveRequest]
        if self._backlog.newest:
            (target, goal), self._backlog.newest = self._backlog.newest, None
            request_from = partial(self._request, goal, target.straight)
            if (move := self._active) and (left := move.remainder_for(request_from, self.executor)):
                return self._accept(target, move.request, *left)
        elif (move := self._active) and self.executor.needs_plan and move.request.poses and not move.blocked:
            return self._retime(move)  # a path must not begin again
        elif move and (self.executor.needs_plan or move.blocked):
            request_from = move.same_request
        else:
            return
        self._backlog.pending = PendingMove(target, request_from, self.state, self.executor, self._clock)
        self._advance(self._backlog.pending)

    def _advance(self, pending: PendingMove) -> None:
        target, result = pending.target, pending.advance()
        if result is None:
            return
        self._backlog.pending = None
        if target and isinstance(result, Plan):
            result = refuse_stale("target", target.stamp, self.settings, self._clock) or result
        if isinstance(result, Plan):
            self._begin(pending, result)
        elif target:
            self._reject(target, result)
        elif self._active and self._active.blocked and not isinstance(self.state.position(), Refusal):
            reason, detail = self._active.blocked
            self._end("aborted", reason, f"{detail}. From there, {result.detail}")
        elif self._active and result.reason in _IN_THE_WAY and self._active.settings.scene is not self.settings.scene:
            # It came while the drivers had less than the whole way, so the check of that way did not meet it.
            self.executor.halt(insist=False)
            self._end("aborted", "path_blocked", f"the room changed: {result.detail}")
        else:
            self._fault(result)

    def _begin(self, pending: PendingMove, plan: Plan) -> None:
        was_held = self._is_held()
        # A goal that nobody hears does no harm. A setpoint, or a state that is assumed from it, would.
        if not (not_listening := (self.settings.paced or self.settings.open_loop) and self._refuse_if_not_listening()):
            self._pacer.begin(plan, pending.start)
        # Statuses go after the command, to keep its latency low.
        not_listening = not_listening or self._refuse_if_not_listening()
        if was_held or not self._active:
            self._watch_stalls()
        if pending.target:
            self._accept(pending.target, pending.request, plan, pending.start.trajectory.position(pending.start.time))
        elif move := self._active:
            self._active = move._replace(plan=plan._replace(note=plan.note or move.plan.note), blocked=None)
        if not_listening and self.executor.running:
            self._fault(not_listening)
        elif not_listening:
            self._end("aborted", *not_listening)

    def _retime(self, move: ActiveMove) -> None:
        if move.blocked:
            return  # its next plan heeds the override
        if self._pacer.paused:
            self._watch_stalls()
        if why := self._pacer.retime():
            self._block(move, why)

    def _block(self, move: ActiveMove, why: Refusal) -> None:
        """Has the move planned again, where that can give another way to the same end."""
        if why.reason == "path_blocked":
            has_another = self.settings.detours and not move.request.straight
        else:
            has_another = not (move.request.poses and self._pacer.has_begun)
        if has_another:
            self._active = move._replace(blocked=why)
        else:
            self._end("aborted", *why)

    def _request(self, goal: Goal | JointGoal, straight: bool, current: Joints) -> MoveRequest:
        return self._last_goal.request(goal, straight, self.settings, self._active is not None, current)

    def _hand(self) -> Transform | Refusal:
        if isinstance(q := self.state.position(), Refusal):
            return q
        return self.settings.arm.chain.skeleton(q if self.moving else self._last_goal.joints(self.settings, q)).hand

    def _accept(self, target: Target, request: MoveRequest, plan: Plan, origin: Joints) -> None:
        if self._active:
            self._publish(self._active.status._replace(outcome="superseded", detail="a newer target took its place"))
        request = self._last_goal.remember(request, plan.solution.q, self.settings)
        status = accepted(target, plan, self.settings.arm, request.left_out)
        self._active = ActiveMove(status, request, plan, self.settings, origin)
        self._publish(status)

    def _watch_stalls(self) -> None:
        self._stalls = None if self.settings.open_loop else StallWatch(self.state, self._clock.steady())

    def _refuse_if_not_listening(self) -> Refusal | None:
        return None if self._drivers.listening() else Refusal("stalled", self._drivers.why_not_listening())

    def _fault(self, fault: Refusal) -> None:
        if self._active is None:
            return  # the arm is already being stopped
        detail = fault.detail
        if failure := self.executor.halt(insist=False):
            detail += f"; {failure.detail}"
        self._end("aborted", fault.reason, detail + "; then call ~/resume" * self.settings.paced)
        self._latch(fault)

    def _latch(self, fault: Refusal) -> None:
        if self.settings.paced:
            self._backlog.reject_all(self.gate.close(f"a fault ({fault.reason}: {fault.detail})"))
        else:
            self._backlog.reject_placed(fault)

    def _end(self, outcome: str, reason: str = "", detail: str = "") -> None:
        self._backlog.drop_replanning()
        if self._active:
            ended, self._active, self._stalls = self._active, None, None
            detail += (ended.request.left_out + ended.plan.note) * (outcome == "reached")
            self._publish(ended.status._replace(outcome=outcome, reason=reason, detail=detail))

    def _reject(self, target: Target, refusal: Refusal) -> None:
        self._publish(Status(target, "rejected", *refusal))

    def _publish(self, status: Status) -> None:
        if status.reason:
            self.reasons[status.reason] += 1
        self._report(status)
