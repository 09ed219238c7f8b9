"""What every kind of output does."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from ...motion.curves import Curve
from ...motion.trajectory import Trajectory
from ...planning.request import Plan
from ...solver.results import Joints, Refusal
from ..arm_state import ArmState
from ..ports import Clock, Drivers
from ..settings import Settings


class Start(NamedTuple):
    """Where a new plan takes over: a time on the trajectory that is running, or on one that stands still."""

    trajectory: Trajectory
    time: float = 0.0


class Executor(ABC):
    """Has the drivers carry out plans, and knows how far they have come. A refusal from an event is a fault."""

    paced = False
    """Whether plans need a trajectory."""
    running = False
    """Whether the arm is on a trajectory, which may be a stop."""
    needs_plan = False
    """Whether the arm was taken off its plan, and can go on once the same move has been planned again."""

    def __init__(self, settings: Settings, state: ArmState, clock: Clock, drivers: Drivers) -> None:
        self.settings, self._state, self._clock, self._drivers = settings, state, clock, drivers

    @property
    def streaming(self) -> bool:
        """Whether `tick` is to be called, at `rate`."""
        return False

    @property
    def busy(self) -> bool:
        """Whether `watch` is to be called."""
        return self.running

    @property
    def finished(self) -> bool:
        """Whether the move has had its time. Feedback has the last word."""
        return not self.running

    @property
    def expected(self) -> Joints | None:
        """Where an arm that keeps up is by now."""
        return self._state.commanded

    @abstractmethod
    def next_start(self, lead: float) -> Start:
        """For a plan that will be ready in `lead` seconds. The arm's position must be known."""

    @abstractmethod
    def can_start(self, start: Start) -> bool:
        """Whether the arm is still where a plan from this start expects it, or on its way there."""

    @abstractmethod
    def way_ahead(self) -> list[Curve]:
        """What remains of the way that the drivers were given."""

    def way_to_rest(self, settings: Settings) -> list[Curve]:
        """The way that `halt` would take with these settings, as far as it is known."""
        return []

    @abstractmethod
    def follow(self, plan: Plan, start: Start) -> None:
        """Starts a move from rest, or splices it into the one that is running."""

    @abstractmethod
    def halt(self, insist: bool) -> Refusal | None:
        """Brings the arm to rest, or says why it cannot. With `insist`, it tries again when feedback returns."""

    @abstractmethod
    def reset(self, q: Joints | None) -> None:
        """Drops the move, and sends nothing more. The arm is at rest at q, or else at a place not known."""

    @abstractmethod
    def on_feedback(self) -> Refusal | None: ...

    @abstractmethod
    def watch(self) -> Refusal | None: ...

    def refuse(self, plan: Plan) -> Refusal | None:
        """Why the drivers cannot be given this plan, if so. It is asked as a part of planning."""
        return None

    def tick(self) -> Refusal | None:
        return None
