"""What the controller needs from the world outside. The node provides these, and so do the tests."""

from typing import Protocol

from ..motion.trajectory import Setpoint, Trajectory
from ..solver.geometry import Transform
from ..solver.results import Joints


class Clock(Protocol):
    def steady(self) -> float:
        """Seconds that never pause or jump. Timeouts go by these."""

    def ros(self) -> int:
        """Nanoseconds on the clock of stamps and motion. In a simulation it can pause, and jump back."""


class Drivers(Protocol):
    command_topic: str
    feedback_topic: str

    def listening(self) -> bool: ...

    def send_goal(self, q: Joints) -> None: ...

    def send_setpoint(self, setpoint: Setpoint) -> None: ...

    def send_plan(self, plan: Trajectory) -> None: ...


class FrameTree(Protocol):
    def lookup(self, into: str, frame: str, stamp: int) -> tuple[Transform, int] | str:
        """`into_from_frame` at a stamp (0: the latest) with its own stamp, or why it is not known. Never waits."""
