"""A timer for work that comes and goes."""

from collections.abc import Callable
from typing import Any


class OnDemandTimer:
    """It is made when it is first needed, since it costs every message some time.

    After that it is only cancelled: rclpy keeps some memory of each timer that is destroyed.
    """

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make
        self._timer: Any = None
        self.running = False

    def start(self) -> None:
        if not self.running:
            self.running, self._timer = True, self._timer or self._make()
            self._timer.reset()

    def stop(self) -> None:
        if self.running:
            self.running = False
            self._timer.cancel()
