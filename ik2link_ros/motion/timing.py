"""The quickest timing of curves that join without a kink."""

import math
from collections.abc import Sequence

from .curves import Curve
from .limits import MotionLimits, fastest
from .trajectory import Piece, Trajectory

_FOR_BENDING = 0.6
"""Of each joint's acceleration, at most. The rest is always there to brake with."""


def timed(path: Sequence[Curve], limits: MotionLimits, speed: float = 0.0) -> Trajectory:
    """Each curve's slope is as long at its end as at its start. `speed` is at the start, and must allow a stop."""
    curves = [curve for curve in path if math.hypot(*curve.slope) > 1e-12]
    lengths = [math.hypot(*curve.slope) for curve in curves]
    tops, pushes = [], []
    for curve in curves:
        steepest = curve.steepest()
        top = min(
            fastest(steepest, limits.velocity), math.sqrt(_FOR_BENDING * fastest(curve.bend, limits.acceleration))
        )
        tops.append(top)
        pushes.append(
            fastest(steepest, [most - abs(b) * top * top for most, b in zip(limits.acceleration, curve.bend)])
        )

    # Speeds through joint space, where the curves meet.
    highest = [top * length for top, length in zip(tops, lengths)]
    speeds = [speed, *map(min, highest, highest[1:]), 0.0]
    gains = [2.0 * push * length * length for push, length in zip(pushes, lengths)]
    for k, gain in enumerate(gains):
        speeds[k + 1] = min(speeds[k + 1], math.sqrt(speeds[k] ** 2 + gain))
    for k in range(len(curves) - 1, 0, -1):
        speeds[k] = min(speeds[k], math.sqrt(speeds[k + 1] ** 2 + gains[k]))
    pieces = []
    for curve, length, top, push, entering, leaving in zip(curves, lengths, tops, pushes, speeds, speeds[1:]):
        pieces += trapezoid(curve, entering / length, leaving / length, top, push)
    return Trajectory(pieces, path[-1].end)


def trapezoid(curve: Curve, rate_in: float, rate_out: float, top: float, push: float) -> list[Piece]:
    """Speeding up, cruising and slowing, over the whole of a curve."""
    peak = max(rate_in, rate_out, min(top, math.sqrt(push + 0.5 * (rate_in * rate_in + rate_out * rate_out))))
    sped_up = min(1.0, (peak * peak - rate_in * rate_in) / (2.0 * push))
    slowing = max(sped_up, 1.0 - (peak * peak - rate_out * rate_out) / (2.0 * push))
    return [
        Piece(curve, 0.0, sped_up, rate_in, peak, push),
        Piece(curve, sped_up, slowing, peak, peak, push),
        Piece(curve, slowing, 1.0, peak, rate_out, push),
    ]
