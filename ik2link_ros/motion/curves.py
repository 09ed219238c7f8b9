"""Paths through joint space."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ..solver.results import Joints


class Curve(NamedTuple):
    """A parabola through joint space: q(s) = start + s·slope + s²/2·bend, for s from 0 to 1."""

    start: Joints
    slope: Joints
    bend: Joints
    end: Joints

    @staticmethod
    def straight(start: Joints, end: Joints) -> Curve:
        return Curve(start, tuple([b - a for a, b in zip(start, end)]), (0.0,) * len(start), end)

    @staticmethod
    def rounding(start: Joints, corner: Joints, end: Joints) -> Curve:
        """Leaves `start` toward `corner`, and arrives at `end` as if from there."""
        slope = tuple([2.0 * (c - a) for a, c in zip(start, corner)])
        bend = tuple([2.0 * ((b - c) - (c - a)) for a, c, b in zip(start, corner, end)])
        return Curve(start, slope, bend, end)

    def at(self, s: float) -> Joints:
        if s >= 1.0:
            return self.end
        return tuple([q + s * (m + 0.5 * s * b) for q, m, b in zip(self.start, self.slope, self.bend)])

    def part(self, low: float, high: float) -> Curve:
        """What lies between two values of s, as a curve of its own."""
        if (low, high) == (0.0, 1.0):
            return self
        span = high - low
        slope = tuple([span * (m + low * b) for m, b in zip(self.slope, self.bend)])
        return Curve(self.at(low), slope, tuple([span * span * b for b in self.bend]), self.at(high))

    def steepest(self) -> list[float]:
        """For each joint, the most that it moves for a unit of s."""
        return [max(abs(m), abs(m + b)) for m, b in zip(self.slope, self.bend)]

    def extremes(self) -> list[tuple[float, float]]:
        """For each joint, its lowest and highest value."""
        ranges = []
        for q, m, b, end in zip(*self):
            turning = q - m * m / (2.0 * b) if m * (m + b) < 0.0 else q
            ranges.append((min(q, turning, end), max(q, turning, end)))
        return ranges


def spaced(path: Sequence[Curve], count: int) -> list[Joints]:
    """So many poses from the start of a path to its end, about evenly apart."""
    marks = list(accumulate((math.dist(curve.start, curve.end) + 1e-12 for curve in path), initial=0.0))
    poses = [curve.start for curve in path[:1]]
    for mark in (marks[-1] * (k / (count - 1)) for k in range(1, count) if path):
        index = bisect_left(marks, mark) - 1
        poses.append(path[index].at((mark - marks[index]) / (marks[index + 1] - marks[index])))
    return poses
