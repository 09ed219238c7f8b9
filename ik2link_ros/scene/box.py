"""A box along the axes, and how far a capsule is from it."""

import math
from typing import NamedTuple

from ..solver.geometry import Vector, along, minus

FAR = 0.03
"""Metres. Beyond this clearance, a cheap lower bound will do."""


class Box(NamedTuple):
    low: Vector
    high: Vector

    def clearance(self, near: Vector, far: Vector, radius: float) -> float:
        (ax, ay, az), (bx, by, bz), ((lx, ly, lz), (hx, hy, hz)) = near, far, self
        between_bounds = math.hypot(
            max(0.0, lx - bx, ax - hx) if ax < bx else max(0.0, lx - ax, bx - hx),
            max(0.0, ly - by, ay - hy) if ay < by else max(0.0, ly - ay, by - hy),
            max(0.0, lz - bz, az - hz) if az < bz else max(0.0, lz - az, bz - hz),
        )
        if between_bounds - radius > FAR:
            return between_bounds - radius
        distance = self._distance(near, far)
        return (distance if distance > 1e-12 else -self._depth(near, far)) - radius

    def _outside(self, point: Vector) -> Vector:
        """From the nearest point of the box to the point."""
        (x, y, z), ((lx, ly, lz), (hx, hy, hz)) = point, self
        return (
            x - lx if x < lx else x - hx if x > hx else 0.0,
            y - ly if y < ly else y - hy if y > hy else 0.0,
            z - lz if z < lz else z - hz if z > hz else 0.0,
        )

    def _distance(self, a: Vector, b: Vector) -> float:
        """Along a segment, the squared distance has a rising slope, linear between the planes of the faces."""
        link = dx, dy, dz = minus(b, a)
        crossings = [
            t
            for start, step, low, high in zip(a, link, self.low, self.high)
            if step
            for t in ((low - start) / step, (high - start) / step)
            if 0.0 < t < 1.0
        ]
        before = slope_before = 0.0
        for t in (0.0, *sorted(crossings), 1.0):
            x, y, z = self._outside(along(a, link, t))
            slope = x * dx + y * dy + z * dz
            if slope >= 0.0:
                if t > 0.0:
                    t = before + (t - before) * slope_before / (slope_before - slope)
                break
            before, slope_before = t, slope
        return math.hypot(*self._outside(along(a, link, t)))

    def _depth(self, a: Vector, b: Vector) -> float:
        """The least overlap along a separating axis: a face's normal, or one across an edge and the segment."""
        link = minus(b, a)
        depth = math.inf
        for i in range(3):
            depth = min(depth, self.high[i] - min(a[i], b[i]), max(a[i], b[i]) - self.low[i])
            j, k = (i + 1) % 3, (i + 2) % 3
            if (across := math.hypot(link[j], link[k])) > 1e-12:
                u, v = -link[k] / across, link[j] / across
                corners = [
                    u * (p - a[j]) + v * (q - a[k])
                    for p in (self.low[j], self.high[j])
                    for q in (self.low[k], self.high[k])
                ]
                depth = min(depth, max(corners), -min(corners))
        return depth
