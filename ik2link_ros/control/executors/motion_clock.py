"""The ROS clock as a move needs it."""

from ..ports import Clock


class MotionClock:
    """Seconds that run and pause with the ROS clock, but leave out its jumps."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._seconds = clock, 0.0
        self._ros, self._steady = clock.ros(), clock.steady()
        self.ran_at = self._steady
        """When it was last seen to run, on the steady clock."""

    def now(self) -> float:
        return self._read(self._clock.ros(), self._clock.steady())

    def update(self) -> bool:
        """Call this often, so that a jump stands out. True if time has passed since the last call."""
        ros, steady, before = self._clock.ros(), self._clock.steady(), self._seconds
        self._seconds, self._ros, self._steady = self._read(ros, steady), ros, steady
        if self._seconds > before:
            self.ran_at = steady
        return self._seconds > before

    def _read(self, ros: int, steady: float) -> float:
        passed, really = (ros - self._ros) * 1e-9, steady - self._steady
        # A simulation may run fast, and tell its time in coarse steps.
        return self._seconds + (passed if 0.0 <= passed <= 0.25 + 10.0 * really else really)
