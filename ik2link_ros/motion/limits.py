"""How fast the joints may go."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..solver.results import Joints


class MotionLimits(NamedTuple):
    """Each joint's highest speed and acceleration."""

    velocity: Joints
    acceleration: Joints


def fastest(direction: Sequence[float], limits: Sequence[float]) -> float:
    """The largest multiple of a direction in joint space that keeps every joint within its limit."""
    return min([limit / abs(part) for part, limit in zip(direction, limits) if part], default=math.inf)
