"""The move that the arm is making."""

from collections.abc import Callable
from typing import NamedTuple

from ..planning.checks import farthest_move
from ..planning.request import MoveRequest, Plan
from ..solver.results import Joints, Refusal
from .executors.base import Executor
from .settings import Settings
from .targets import Status


class ActiveMove(NamedTuple):
    status: Status
    request: MoveRequest
    plan: Plan
    settings: Settings
    origin: Joints
    blocked: Refusal | None = None
    """Set while the arm has no way on, until one is planned. It says why."""

    def same_request(self, _: Joints) -> MoveRequest:
        return self.request._replace(solution=self.plan.solution, origin=self.origin)

    def remainder_for(
        self, request_from: Callable[[Joints], MoveRequest], executor: Executor
    ) -> tuple[Plan, Joints] | None:
        """What is left of its plan, and where that starts, if a new target only repeats this one."""
        if not executor.running or executor.needs_plan or self.blocked:
            return None
        if not self.settings.has_parameters_of(executor.settings):
            return None
        trajectory, time = executor.next_start(0.0)
        here = trajectory.position(time)
        if not request_from(here).asks_the_same(self.request):
            return None
        # An executor that waits for the arm has only its braking in hand.
        left = trajectory.after(time) if trajectory.end == self.plan.solution.q else self.plan.trajectory
        assert left is not None
        return Plan(self.plan.solution, left, farthest_move(here, left.path()).distance, note=self.plan.note), here
