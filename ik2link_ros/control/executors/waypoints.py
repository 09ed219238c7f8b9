"""A trajectory as the points of a message."""

import math

from ...motion.trajectory import Setpoint, Trajectory
from ...solver.results import Joints
from ..ports import Waypoint

_SPACING = 0.05
_LEAST = 10_000
"""Nanoseconds between two points."""

_SHORTEST_JOIN, _LONGEST_JOIN = 0.06, 0.2
_JOIN_ERROR = 0.001
"""Radians that the controller's own curve to the first point may stray from the trajectory."""


def waypoints(trajectory: Trajectory) -> list[Waypoint]:
    """Setpoints at strictly rising nanoseconds from 0, such that cubics through them trace the trajectory."""
    times = [0]
    last = math.ceil(trajectory.duration * 1e9) + 1
    for start, piece in zip(trajectory.piece_starts, trajectory.pieces):
        parts = min(math.ceil(piece.duration / _SPACING), 20)
        for part in range(parts):
            time = round((start + piece.duration * part / parts) * 1e9)
            if times[-1] + _LEAST < time < last - _LEAST:
                times.append(time)
    return [(time, trajectory.at(time * 1e-9)) for time in (*times, max(last, _LEAST))]


def joining_waypoints(trajectory: Trajectory, longest: float, delay: float, rate: float) -> list[Waypoint]:
    """The same without their start, so that the controller joins the trajectory from wherever it really is.

    The later the first point, the gentler that is. It comes within `longest` seconds, and then `delay` later; later
    still for an arm whose `rate` is under 1, which would otherwise have to overshoot the speed to catch up.
    """
    join = min(max(longest, _SHORTEST_JOIN), _LONGEST_JOIN)
    while join > _SHORTEST_JOIN and _strays(trajectory, join):
        join = max(0.75 * join, _SHORTEST_JOIN)
    first, shift = round(join * 1e9), round((delay + 0.5 * (1.0 - rate) * join) * 1e9)
    later = [(time, point) for time, point in waypoints(trajectory) if time > first + _LEAST]
    return [(time + shift, point) for time, point in ((first, trajectory.at(join)), *later)]


def resting_waypoint(stop: Trajectory, least: float) -> Waypoint:
    """Only the end of a stop, for an arm that may be anywhere on the way to it. At least `least` seconds ahead."""
    return round(max(stop.duration, least, _LONGEST_JOIN) * 1e9), Setpoint.at_rest(stop.end)


def on_cubic(a: Setpoint, b: Setpoint, span: float, part: float) -> Joints:
    """Between two points that are `span` seconds apart, as ros2_control's trajectory controller has it."""
    ease, left = part * part * (3.0 - 2.0 * part), 1.0 - part
    return tuple(
        [qa + ease * (qb - qa) + span * part * left * (left * va - part * vb) for qa, va, qb, vb in zip(*a, *b)]
    )


def _strays(trajectory: Trajectory, join: float) -> bool:
    ends = trajectory.at(0.0), trajectory.at(join)
    points = ((on_cubic(*ends, join, part), trajectory.position(part * join)) for part in (0.25, 0.5, 0.75))
    return any(math.dist(a, b) > _JOIN_ERROR for a, b in points)
