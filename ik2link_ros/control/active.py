"""The move that has been accepted, and has no outcome yet."""

from dataclasses import dataclass

from ..planning.request import MoveRequest, Plan
from ..solver.results import Joints, Refusal
from .course import Course
from .settings import Settings
from .targets import Status


@dataclass
class ActiveMove:
    status: Status
    request: MoveRequest
    plan: Plan
    settings: Settings
    """As they were when it was planned."""
    origin: Joints
    course: Course | None
    """None unless it is paced."""
    paused: bool = False
    """Whether the way that the drivers have ends short of the goal, until the speed override rises."""
    blocked: Refusal | None = None
    """Set while the arm has no way on, until one is planned. It says why."""

    @property
    def is_held(self) -> bool:
        return self.paused or self.blocked is not None

    def same_request(self, _: Joints) -> MoveRequest:
        return self.request._replace(solution=self.plan.solution, origin=self.origin)
