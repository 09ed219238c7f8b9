"""The way of the hand through poses: straight lines on which it turns evenly, with the corners cut."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

from ..solver.checkpoints import checkpoint
from ..solver.geometry import ORIGIN, Transform, Vector, along
from ..solver.jacobian import pose_error

_LEVER = 0.2
"""Metres that a turn of one radian counts as."""

_SAME = 1e-6
"""Metres between poses that count as one."""

_ROUNDNESS = 2e-4
"""Metres between a cut corner and the chords through its marks."""


class Polyline:
    """A place on it is a `part` of its length, from 0 to 1. With an `axis` of the hand, only that is turned."""

    def __init__(
        self, start: Transform, poses: Sequence[Transform], cut: float = 0.0, axis: Vector | None = None
    ) -> None:
        self._corners, self._numbers = [start], [0]
        self._rates: list[tuple[float, ...]] = []
        """For each leg: the hand's shift and turn, for a metre of length."""
        lengths: list[float] = []
        for number, pose in enumerate(poses, 1):
            checkpoint()
            before = self._corners[-1]
            if axis:
                pose = pose._replace(
                    rotation=(Transform.swing(before.rotate(axis), pose.rotate(axis)) @ before).rotation
                )
            error = pose_error(before, pose)
            length = max(math.hypot(*error[:3]), _LEVER * math.hypot(*error[3:]), 1e-15)
            if length > _SAME or (number == len(poses) and not lengths):
                self._corners.append(pose)
                self._numbers.append(number)
                self._rates.append(tuple([part / length for part in error]))
                lengths.append(length)
        self._places = list(accumulate(lengths, initial=0.0))
        self.length, self.end = self._places[-1], pose
        self._cuts = [0.0, *(min(cut, 0.5 * a, 0.5 * b) for a, b in pairwise(lengths)), 0.0]

        marks, halts = {self.length}, set()
        for place, cut, (inward, onward) in zip(self._places[1:], self._cuts[1:], pairwise(self._rates)):
            kink = math.hypot(math.dist(inward[:3], onward[:3]), _LEVER * math.dist(inward[3:], onward[3:]))
            marks.add(place)
            if kink > _SAME and cut < _SAME:
                halts.add(place)
            elif kink > _SAME:
                count = math.ceil(max(math.sqrt(cut * kink / (16.0 * _ROUNDNESS)), 2.0 * kink))
                marks.update(place + cut * k / count for k in range(-count, count + 1))
        self.halts = {place / self.length for place in halts}
        """The corners that are not cut."""
        apart = (a for a, b in pairwise([*sorted(marks), math.inf]) if b - a > 0.1 * _SAME)
        self._marks = sorted({place / self.length for place in apart} | self.halts)

    def at(self, part: float) -> Transform:
        if part >= 1.0:
            return self.end
        leg, corner = self._locate(place := part * self.length)
        if not corner:
            return _moved(self._corners[leg], self._rates[leg], place - self._places[leg])
        cut = self._cuts[corner]
        share = 0.5 + 0.5 * (place - self._places[corner]) / cut
        before = _moved(self._corners[corner], self._rates[corner - 1], -cut * (1.0 - share) ** 2)
        return _moved(before, self._rates[corner], cut * share**2)

    def travel(self, start: float, end: float) -> float:
        """At most how far the hand goes between two places that have no mark between them."""
        leg, corner = self._locate(0.5 * (start + end) * self.length)
        rates = self._rates[corner - 1 : corner + 1] if corner else [self._rates[leg]]
        return (end - start) * self.length * max(math.hypot(*rate[:3]) for rate in rates)

    def next_mark(self, part: float) -> float:
        """The first place past this that must be solved exactly."""
        return self._marks[bisect_left(self._marks, math.nextafter(part, 2.0))]

    def heading_for(self, part: float) -> tuple[int, Transform]:
        """The pose at the end of the leg that holds a place, and its number, from 1."""
        corner = min(max(bisect_left(self._places, part * self.length - 0.1 * _SAME), 1), len(self._places) - 1)
        return self._numbers[corner], self._corners[corner]

    def _locate(self, place: float) -> tuple[int, int]:
        """Its leg; and the corner in whose cut it is, or else 0."""
        leg = min(max(bisect_left(self._places, place), 1), len(self._rates)) - 1
        return leg, next((k for k in (leg, leg + 1) if abs(place - self._places[k]) < self._cuts[k]), 0)


def _moved(pose: Transform, rate: tuple[float, ...], length: float) -> Transform:
    x, y, z, u, v, w = rate
    rotation = pose.rotation
    if (turn := math.hypot(u, v, w)) > 1e-12:
        rotation = (Transform.about(along(ORIGIN, (u, v, w), 1.0 / turn), turn * length) @ Transform(rotation)).rotation
    return Transform(rotation, along(pose.translation, (x, y, z), length))
