"""What the controller needs from the world outside. The node provides these, and so do the tests."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

from ..motion.trajectory import Setpoint
from ..solver.geometry import Transform
from ..solver.results import Joints

Waypoint = tuple[int, Setpoint]
"""Nanoseconds from the start of a trajectory, and where the arm is to be then."""


class Clock(Protocol):
    def steady(self) -> float:
        """Seconds that never pause or jump. Timeouts go by these."""

    def ros(self) -> int:
        """Nanoseconds on the clock of stamps and motion. In a simulation it can pause, and jump."""

    def cpu(self) -> float:
        """Seconds that this thread has spent computing."""


class GoalResult(NamedTuple):
    status: str
    """`succeeded`, `canceled` or `aborted`."""
    code: int
    words: str


class ActionGoal(ABC):
    """A trajectory that was sent to an action server. Its fields are filled in as the server answers."""

    accepted: bool | None = None
    desired: Joints | None = None
    """What the server last said that it commands."""
    result: GoalResult | None = None

    @abstractmethod
    def cancel(self) -> None:
        """Also if the server accepts the goal only later."""


class Drivers(Protocol):
    """An executor calls the one `send` method of its output."""

    command_topic: str
    feedback_topic: str

    def listening(self) -> bool: ...

    def why_not_listening(self) -> str:
        """The cause and the remedy, while nothing is listening."""

    def send_goal(self, q: Joints) -> None: ...

    def send_setpoint(self, setpoint: Setpoint) -> None: ...

    def send_waypoints(self, waypoints: list[Waypoint]) -> None: ...

    def send_action_goal(self, waypoints: list[Waypoint]) -> ActionGoal: ...


class FrameTree(Protocol):
    def lookup(self, into: str, frame: str, stamp: int) -> tuple[Transform, int] | str:
        """`into_from_frame` at a stamp (0: the latest) with its own stamp, or why it is not known. Never waits."""
