"""A move from its request to a plan that the executor can still start."""

from collections.abc import Callable
from functools import partial

from ..motion.curves import Curve
from ..motion.trajectory import Trajectory
from ..planning.planner import plan
from ..planning.request import MoveRequest, Plan
from ..solver.results import Joints, Refusal
from .arm_state import ArmState
from .executors.base import Executor, Start
from .ports import Clock
from .settings import Settings
from .slices import SlicedJob, run_within
from .targets import Target

IN_CALLBACK = 0.004
"""Seconds of computing for which a plan may hold up everything else. One that needs more is made in slices."""

SLICE = 0.001

_FIRST_LEAD = 0.15
"""Seconds. A plan that is made in slices starts this far ahead on the running trajectory."""


def out_of_time(settings: Settings) -> Refusal:
    return Refusal(
        "not_found",
        f"planning found no way within planning_time {settings.planning_time:g} s, though there may be one; "
        "move the target, or allow more time",
    )


class PendingMove:
    """Call `advance` until it gives a result, or else `cancel`."""

    start: Start
    """Where the plan begins."""
    request: MoveRequest

    def __init__(
        self,
        target: Target | None,
        request_from: Callable[[Joints], MoveRequest],
        state: ArmState,
        executor: Executor,
        clock: Clock,
        is_question: bool = False,
    ) -> None:
        self._is_question = is_question
        self.target = target
        """None where it is the active move that is being planned again."""
        self._request_from, self._state, self._executor, self._clock = request_from, state, executor, clock
        self._created_at = self._tried_at = clock.steady()
        self.settings = executor.settings
        self._lead = _FIRST_LEAD
        self._job: SlicedJob[Plan | Refusal] | None = None
        self._missed: Plan | None = None
        """A plan whose start the arm had left when it was ready. Its solution spares the next try a search."""

    def advance(self) -> Plan | Refusal | None:
        """Plans for a moment. A plan that it gives fits the arm and the settings as they are now."""
        if self._job:
            result = self._job.run(self._moment(SLICE))
        elif self._state.is_catching_up() or self._is_stopping_unsmoothed():
            result = None
        elif isinstance(position := self._state.position(), Refusal):
            return position
        else:
            result = self._try()
        if result is not None:
            self._job = None
            result = self._recheck(result)
        if result is None and self._clock.steady() - self._created_at >= self.settings.planning_time:
            self.cancel()
            return out_of_time(self.settings)
        return result

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
            self._job = None

    def _try(self) -> Plan | Refusal | None:
        self.settings, self._tried_at = self._executor.settings, self._clock.steady()
        result = run_within(
            self._moment(SLICE if self._is_question else IN_CALLBACK), self._clock.cpu, self._work(lead=0.0)
        )
        if result is None:
            self._job = SlicedJob(self._clock.steady, self._work(self._lead))
        return result

    def _work(self, lead: float) -> Callable[[], Plan | Refusal]:
        self.start = self._executor.next_start(lead)
        motion = self.start.trajectory.after(self.start.time)
        self.request = request = self._request_from(motion.position(0.0))
        if self._missed and not request.straight:
            request = request._replace(solution=self._missed.solution)
        return partial(self._plan, request, motion, self.settings)

    def _plan(self, request: MoveRequest, motion: Trajectory, settings: Settings) -> Plan | Refusal:
        result = plan(request, motion, settings)
        return result if isinstance(result, Refusal) else self._executor.refuse(result) or result

    def _recheck(self, result: Plan | Refusal) -> Plan | Refusal | None:
        """None if it has to be planned again."""
        missed, self._missed = self._missed, None
        settings = self._executor.settings
        if not settings.has_parameters_of(self.settings):
            return None
        if isinstance(result, Refusal):
            # The solution that was found from one start may fail from another, where a different one passes.
            return None if missed and not self.request.straight else result
        if isinstance(position := self._state.position(), Refusal) and not self._state.is_catching_up():
            return position
        if settings.scene is not self.settings.scene and settings.scene.since(self.settings.scene).refuse_path(
            self._path(result)
        ):
            return None
        if missed and not result.passed_over:
            result = result._replace(passed_over=missed.passed_over)
        if self._is_question or (not self._state.is_catching_up() and self._executor.can_start(self.start)):
            return result
        self._missed, self._lead = result, _FIRST_LEAD + 2.0 * (self._clock.steady() - self._tried_at)
        return None

    def _is_stopping_unsmoothed(self) -> bool:
        """A smoothed move cannot be joined to a stop that was made from the feedback."""
        if not (self.settings.pace.window and self._executor.running):
            return False
        motion = self._executor.next_start(0.0).trajectory
        return bool(motion.pieces)

    def _path(self, made: Plan) -> list[Curve]:
        return (
            made.trajectory.path() if made.trajectory else [Curve.straight(self.start.trajectory.end, made.solution.q)]
        )

    def _moment(self, seconds: float) -> float:
        """Less, where a stream's period leaves no room for so long."""
        return min(seconds, 0.25 / self.settings.rate) if self._executor.streaming else seconds
