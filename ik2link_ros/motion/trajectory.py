"""A way with its timing. A plan always ends at rest, and can be cut short by braking along it."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ..solver.results import Joints
from .curves import Curve


class Setpoint(NamedTuple):
    q: Joints
    velocity: Joints

    @staticmethod
    def at_rest(q: Joints) -> Setpoint:
        return Setpoint(q, (0.0,) * len(q))


class Piece(NamedTuple):
    """A part of a curve, over which the rate ds/dt changes evenly in time."""

    curve: Curve
    s_in: float
    s_out: float
    rate_in: float
    rate_out: float
    braking: float
    """How fast the rate could fall here, within the acceleration limits."""

    @property
    def duration(self) -> float:
        return 2.0 * (self.s_out - self.s_in) / (self.rate_in + self.rate_out)

    def progress(self, time: float) -> tuple[float, float]:
        """s and its rate, so long after the piece starts."""
        rate = self.rate_in + (self.rate_out - self.rate_in) * min(time / self.duration, 1.0)
        return self.s_in + 0.5 * (self.rate_in + rate) * time, rate


class Trajectory:
    """Pieces, one after another, that bring the arm to rest at `end`."""

    def __init__(self, pieces: Sequence[Piece], end: Joints) -> None:
        self.pieces = [piece for piece in pieces if piece.s_out > piece.s_in]
        self.end = end
        *self._starts, self.duration = accumulate((piece.duration for piece in self.pieces), initial=0.0)

    def then(self, other: Trajectory) -> Trajectory:
        return Trajectory(self.pieces + other.pieces, other.end)

    def path(self) -> list[Curve]:
        """The curves of a plan that runs each of them from end to end."""
        return [piece.curve for piece in self.pieces if piece.s_in == 0.0]

    def at(self, time: float) -> Setpoint:
        if time >= self.duration:
            return Setpoint.at_rest(self.end)
        index, s, rate = self._locate(time)
        curve = self.pieces[index].curve
        return Setpoint(curve.at(s), tuple([rate * (m + s * b) for m, b in zip(curve.slope, curve.bend)]))

    def can_brake_at(self, time: float) -> bool:
        """False in a bend that takes all the acceleration there is."""
        return time >= self.duration or self.pieces[self._locate(time)[0]].braking > 0.0

    def braked_at(self, time: float) -> Trajectory:
        """From this time on, the quickest stop that stays on the way."""
        if time >= self.duration:
            return Trajectory([], self.end)
        index, s, rate = self._locate(time)
        pieces: list[Piece] = []
        for piece in (self.pieces[index]._replace(s_in=s), *self.pieces[index + 1 :]):
            left = rate * rate - 2.0 * piece.braking * (piece.s_out - piece.s_in)
            if left <= 0.0:
                s = piece.s_in + (rate * rate / (2.0 * piece.braking) if rate else 0.0)
                return Trajectory([*pieces, piece._replace(s_out=s, rate_in=rate, rate_out=0.0)], piece.curve.at(s))
            pieces.append(piece._replace(rate_in=rate, rate_out=math.sqrt(left)))
            rate = math.sqrt(left)
        return Trajectory(pieces, self.end)

    def waypoints(self) -> list[tuple[int, Setpoint]]:
        """Setpoints at strictly rising nanoseconds from 0, such that cubics through them trace the plan."""
        times = [0]
        last = math.ceil(self.duration * 1e9) + 1
        for start, piece in zip(self._starts, self.pieces):
            parts = min(math.ceil(piece.duration / 0.05), 20)
            for part in range(parts):
                time = round((start + piece.duration * part / parts) * 1e9)
                if times[-1] + 10_000 < time < last - 10_000:
                    times.append(time)
        return [(time, self.at(time * 1e-9)) for time in (*times, max(last, 10_000))]

    def _locate(self, time: float) -> tuple[int, float, float]:
        index = bisect_right(self._starts, time) - 1
        return index, *self.pieces[index].progress(time - self._starts[index])
