"""How fast the joints may go."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..solver.results import Joints

_LONGEST_WINDOW = 0.4
"""Seconds. A stop takes so much longer, so a lower jerk is kept by a lower acceleration instead."""


class MotionLimits(NamedTuple):
    """Each joint's highest speed and acceleration."""

    velocity: Joints
    acceleration: Joints
    window: float = 0.0
    """Seconds over which a move is smoothed."""

    def for_moves(self, speed_scale: float, jerks: Sequence[float]) -> "MotionLimits":
        window = min(max(2.0 * most / jerk for most, jerk in zip(self.acceleration, jerks)), _LONGEST_WINDOW)
        gentle = (min(most, 0.5 * jerk * window) if window else most for most, jerk in zip(self.acceleration, jerks))
        return MotionLimits(tuple([speed_scale * most for most in self.velocity]), tuple(gentle), window)


def fastest(direction: Sequence[float], limits: Sequence[float]) -> float:
    """The largest multiple of a direction in joint space that keeps every joint within its limit."""
    return min([limit / abs(part) for part, limit in zip(direction, limits) if part], default=math.inf)
