"""What the outputs share for which the node sets the pace."""

from abc import abstractmethod

from ...motion.curves import Curve
from ...motion.trajectory import Trajectory
from ...planning.stop import plan_stop
from ...solver.results import Joints, Refusal
from ..arm_state import ArmState
from ..ports import Clock, Drivers
from ..settings import Settings
from ..stalls import stalled
from .base import Executor, Start
from .motion_clock import MotionClock
from .rest import RestWatch


class PacedExecutor(Executor):
    paced = True

    def __init__(self, settings: Settings, state: ArmState, clock: Clock, drivers: Drivers) -> None:
        super().__init__(settings, state, clock, drivers)
        self._motion_clock = MotionClock(clock)
        self._rest = RestWatch(settings, state)
        self._started_at = clock.steady()
        """When the arm was last sent off from rest."""

    @abstractmethod
    def _place(self) -> Start:
        """The running trajectory, and the time on it that the drivers are commanding."""

    @abstractmethod
    def _has_followed(self) -> bool:
        """Whether the arm went on moving for as long as its commands did."""

    def next_start(self, lead: float) -> Start:
        if not self.running:
            return Start(Trajectory.at_rest(self._rest.position(self._has_followed())))
        trajectory, time = self._place()
        return Start(trajectory, time + lead)

    def can_start(self, start: Start) -> bool:
        now = self.next_start(0.0)
        if now.trajectory is start.trajectory and now.time <= start.time:
            return True
        # Or the arm has come to rest just there.
        if now.time < now.trajectory.duration or start.time < start.trajectory.duration:
            return False
        return max(self.settings.distances(now.trajectory.end, start.trajectory.end)) <= self.settings.goal_tolerance

    def way_to_rest(self, settings: Settings) -> list[Curve]:
        return plan_stop(*self._place(), settings).path()

    def reset(self, q: Joints | None) -> None:
        self._state.commanded, self.running, self.needs_plan = q, False, False

    def watch(self) -> Refusal | None:
        timeout = self.settings.stall_timeout
        if self.running and self._clock.steady() - max(self._motion_clock.ran_at, self._started_at) > timeout:
            return Refusal("stalled", f"the ROS clock has stood still for {timeout:g} s; check use_sim_time and /clock")
        return None

    def _start_moving(self) -> None:
        self._motion_clock.update()
        self.running, self._started_at = True, self._clock.steady()

    def _come_to_rest(self, q: Joints) -> None:
        self._state.commanded, self.running = q, False
        self._rest.begin(self._clock.steady())

    def _trailing(self, gaps: list[float], which: list[bool]) -> Refusal:
        how = f"cannot keep within max_tracking_error {self.settings.max_tracking_error:g}"
        return stalled(self.settings, gaps, which, how)
