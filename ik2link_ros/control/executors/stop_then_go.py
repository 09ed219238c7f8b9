"""`output: action` for a server that cannot be pre-empted, such as MotoROS2."""

from ...motion.trajectory import Setpoint, Trajectory
from ...solver.results import Refusal
from ..ports import Waypoint
from .action import ActionExecutor
from .base import Start


class StopThenGoExecutor(ActionExecutor):
    """Every goal starts from rest, exactly at the feedback. Before that, the one that runs is cancelled and awaited."""

    def next_start(self, lead: float) -> Start:
        """For a moving arm, a plan from here only shows that the target can be served."""
        return Start(Trajectory.at_rest(self._state.measured))

    def halt(self, insist: bool) -> Refusal | None:
        if self.busy and self._drivers.listening():
            self._interrupt()
        return super().halt(insist)

    def _must_wait(self) -> bool:
        return self.busy or not self._standstill.holds()

    def _deliver(self, points: list[Waypoint]) -> None:
        super()._deliver([(0, Setpoint.at_rest(self._state.measured)), *points[1:]])
