"""A target, and what is said of it."""

from typing import NamedTuple

from ..solver.geometry import Vector


class Target(NamedTuple):
    """As it was received: nothing in it is trusted yet."""

    position: Vector
    frame_id: str = ""
    stamp: int = 0
    """Nanoseconds on the ROS clock. Zero means now."""
    orientation: tuple[float, float, float, float] | None = None
    straight: bool = False


class Status(NamedTuple):
    """Each target is `rejected`; or `accepted`, and then one of `reached`, `superseded` and `aborted`."""

    target: Target
    outcome: str
    reason: str = ""
    detail: str = ""
    posture: str | None = None
    dexterity: float | None = None
