"""Counting the turns that a driver drops when it wraps its angles."""

import math

from ..solver.results import Joints
from .settings import Settings

_RANGES = ((-math.pi - 0.01, math.pi + 0.01), (-0.01, math.tau + 0.01))
"""Drivers that wrap report angles in one of these, give or take their rounding."""

_SLACK = 0.5
"""Radians. How far a joint may be found from anywhere between its last position and its command."""


class TurnCounter:
    """Makes reported angles continuous, so that a command is on the turn that the driver is really on."""

    def __init__(self, settings: Settings) -> None:
        self._bounds = settings.rules.bounds
        self._turning = [index for index, joint in enumerate(settings.arm.chain.joints) if joint.wraps]
        self._offsets = [0.0] * len(self._bounds)
        self._reported: Joints | None = None

    def update(self, reported: Joints, commanded: Joints | None) -> Joints:
        before, self._reported = self._reported or reported, reported
        for index in self._turning:
            if abs(reported[index] - before[index]) > _SLACK:
                command = commanded[index] if commanded else before[index] + self._offsets[index]
                self._offsets[index] = self._offset(index, before[index], reported[index], command)
        return tuple(map(float.__add__, self._offsets, reported)) if any(self._offsets) else reported

    def _offset(self, index: int, before: float, now: float, command: float) -> float:
        """After a jump. It is a wrap only if whole turns put the joint where it was expected."""
        if not any(low <= before <= high and low <= now <= high for low, high in _RANGES):
            return 0.0
        offset, (lower, upper) = self._offsets[index], self._bounds[index]
        nearest, farthest = sorted((before + offset, command))
        for turns in (0, 1, -1):
            value = now + offset + turns * math.tau
            if nearest - _SLACK <= value <= farthest + _SLACK and lower - 0.01 <= value <= upper + 0.01:
                return offset + turns * math.tau
        return offset
