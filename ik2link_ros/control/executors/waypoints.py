"""A trajectory as the points of a message."""

import math
from bisect import bisect_left
from itertools import pairwise

from ...motion.trajectory import Setpoint, Trajectory
from ...solver.checkpoints import checkpoint
from ...solver.results import Joints
from ..ports import Waypoint

_SPACING = 0.05
_LEAST = 10_000
"""Nanoseconds between two points."""

FINE, MILLISECOND = 1, 1_000_000
"""Ticks, in nanoseconds. The times of a message are whole ticks."""

TRACING = 1e-4
"""Radians that the cubics through few points may stray from the trajectory."""

_GENTLE = 0.3
"""Seconds. A cubic that is shorter may stray less, or that would show in its acceleration."""

_SHORTEST_JOIN, _LONGEST_JOIN = 0.06, 0.2
_JOIN_ERROR = 0.001
"""Radians that the controller's own curve to the first point may stray from the trajectory."""


def waypoints(trajectory: Trajectory, tick: int = FINE) -> list[Waypoint]:
    """Setpoints at strictly rising nanoseconds from 0, such that cubics through them trace the trajectory."""
    times, last = [0], max(_ticks(trajectory.duration, tick) + tick, _LEAST)
    for start, end in pairwise(trajectory.knots()):
        checkpoint()
        parts = min(math.ceil((end - start) / _SPACING), 20)
        # The acceleration jumps at a piece's start, so that gets the tick on either side.
        for time in (
            _ticks(start, tick) - tick,
            *(_ticks(start + (end - start) * k / parts, tick) for k in range(parts)),
        ):
            if times[-1] + _LEAST < time < last - _LEAST:
                times.append(time)
    return [(time, trajectory.at(time * 1e-9)) for time in (*times, last)]


def thinned(points: list[Waypoint], tolerance: float = TRACING) -> list[Waypoint]:
    """Few of the points, with the first and the last, whose cubics pass near all the others."""

    def fits(first: int, last: int) -> bool:
        checkpoint()
        (start, a), (end, b) = points[first], points[last]
        span = (end - start) * 1e-9
        allowed = tolerance * min(1.0, span / _GENTLE) ** 2
        for (time, point), (later, onward) in pairwise(points[first : last + 1]):
            halfway = on_cubic(point, onward, (later - time) * 1e-9, 0.5)
            for when, wanted in (time, point.q), ((time + later) / 2, halfway):
                if math.dist(on_cubic(a, b, span, (when - start) / (end - start)), wanted) > allowed:
                    return False
        return True

    kept = [0]
    while (first := kept[-1]) < len(points) - 1:
        stride = 1
        while first + 2 * stride < len(points) and fits(first, first + 2 * stride):
            stride *= 2
        beyond = range(first + stride + 1, min(first + 2 * stride, len(points)))
        kept.append(first + stride + bisect_left(beyond, True, key=lambda last: not fits(first, last)))
    return [points[index] for index in kept]


def joining_waypoints(trajectory: Trajectory, longest: float, delay: float, rate: float, tick: int) -> list[Waypoint]:
    """The same without their start, so that the controller joins the trajectory from wherever it really is.

    The later the first point, the gentler that is. It comes within `longest` seconds, and then `delay` later; later
    still for an arm whose `rate` is under 1, which would otherwise have to overshoot the speed to catch up.
    """
    join = min(max(longest, _SHORTEST_JOIN), _LONGEST_JOIN)
    while join > _SHORTEST_JOIN and _strays(trajectory, join):
        join = max(0.75 * join, _SHORTEST_JOIN)
    first, shift = _ticks(join, tick), _ticks(delay + 0.5 * (1.0 - rate) * join, tick)
    later = [(time, point) for time, point in waypoints(trajectory, tick) if time > first + _LEAST]
    joined = trajectory.at(first * 1e-9) if later else Setpoint.at_rest(trajectory.end)
    return [(time + shift, point) for time, point in ((first, joined), *later)]


def resting_waypoint(stop: Trajectory, least: float) -> Waypoint:
    """Only the end of a stop, for an arm that may be anywhere on the way to it. At least `least` seconds ahead."""
    return _ticks(max(stop.duration, least, _LONGEST_JOIN), MILLISECOND), Setpoint.at_rest(stop.end)


def on_cubic(a: Setpoint, b: Setpoint, span: float, part: float) -> Joints:
    """Between two points that are `span` seconds apart, as ros2_control's trajectory controller has it."""
    ease, left = part * part * (3.0 - 2.0 * part), 1.0 - part
    return tuple(
        [qa + ease * (qb - qa) + span * part * left * (left * va - part * vb) for qa, va, qb, vb in zip(*a, *b)]
    )


def _ticks(seconds: float, tick: int) -> int:
    """Nanoseconds, rounded up to a whole tick."""
    return math.ceil(seconds * 1e9 / tick) * tick


def _strays(trajectory: Trajectory, join: float) -> bool:
    ends = trajectory.at(0.0), trajectory.at(join)
    points = ((on_cubic(*ends, join, part), trajectory.position(part * join)) for part in (0.25, 0.5, 0.75))
    return any(math.dist(a, b) > _JOIN_ERROR for a, b in points)
