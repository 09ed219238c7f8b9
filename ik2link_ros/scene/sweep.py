"""The swept check: that no part comes too near anything, anywhere on a path."""

from collections.abc import Sequence
from itertools import accumulate
from operator import mul
from typing import NamedTuple, Protocol

from ..solver.checkpoints import checkpoint
from ..solver.results import Joints
from .body import MARGIN, Body
from .obstacles import Ceiling, Obstacle
from .shapes import Capsule, Solid, clearance

_NOISE = 1e-9

_SLIDING = 0.001
"""Metres. A load may waver so far about a touch that it starts from, since no line is exactly straight."""


class Segment(Protocol):
    """A part of a path through joint space: q(s) = start + s·slope + s²/2·bend, for s from 0 to 1."""

    @property
    def start(self) -> Joints: ...

    @property
    def slope(self) -> Joints: ...

    @property
    def bend(self) -> Joints: ...

    @property
    def end(self) -> Joints: ...

    def at(self, s: float) -> Joints: ...

    def steepest(self) -> list[float]:
        """For each joint, the most that it moves for a unit of s."""


Pair = tuple[int, Obstacle | int]
"""A part of the body, and an obstacle or another part."""


class Gap(NamedTuple):
    """A pair, and its clearance at both ends of a stretch of the path."""

    pair: Pair
    before: float
    after: float


class Pose:
    """The body at some joint values. A part is placed when it is first needed."""

    def __init__(self, body: Body, q: Joints) -> None:
        self._parts, self._frames = body.parts, body.links.at(q)
        self._solids: dict[int, Solid] = {}

    def solid(self, part: int) -> Solid:
        if part not in self._solids:
            self._solids[part] = self._parts[part].placed(self._frames)
        return self._solids[part]

    def clearance(self, pair: Pair) -> float:
        part, other = pair
        solid = self.solid(part)
        if isinstance(other, int):
            return clearance(solid, self.solid(other))
        if isinstance(other, Ceiling) and self._parts[part].leads_to and isinstance(solid, Capsule):
            return other.height - solid.end[2] - solid.radius  # its start is the end of another, or the shoulder
        return other.clearance(solid)


def worsens(before: float, after: float) -> bool:
    return after < MARGIN and after < before - _NOISE


def end_gaps(body: Body, pairs: Sequence[Pair], start: Joints, end: Joints) -> list[Gap]:
    """Up to the first that worsens, if one does."""
    before, after, gaps = Pose(body, start), Pose(body, end), []
    for count, pair in enumerate(pairs):
        if not count % 32:
            checkpoint()
        gaps.append(Gap(pair, before.clearance(pair), after.clearance(pair)))
        if worsens(*gaps[-1][1:]):
            break
    return gaps


def sweep(body: Body, path: Sequence[Segment], gaps: list[Gap]) -> Gap | None:
    """Halves the path until, on each stretch, no pair can close in far enough to use up its clearance.

    So nothing slips between two samples, however thin it is.
    """
    slopes, odometers = [curve.steepest() for curve in path], {}
    tracks = []
    for pair, before, after in gaps:
        key = (pair[0], pair[1]) if isinstance(pair[1], int) else pair[0]
        if key not in odometers:
            checkpoint()
            odometers[key] = list(accumulate((sum(map(mul, body.levers[key], slope)) for slope in slopes), initial=0.0))
        holds_load = body.parts[pair[0]].is_load and before < MARGIN + _SLIDING
        tracks.append((_Track(pair, odometers[key], before if holds_load else None), before, after))

    stretches = [(0.0, float(len(path)), tracks)]
    while stretches:
        low, high, tracks = stretches.pop()
        tracks = [it for it in tracks if it[0].travel(low, high) > max(MARGIN, it[1] + it[2])]
        if not tracks:
            continue
        checkpoint()
        middle = 0.5 * (low + high)
        pose, first, second = Pose(body, path[int(middle)].at(middle % 1.0)), [], []
        for track, before, after in tracks:
            between = pose.clearance(track.pair)
            if between < MARGIN or after < MARGIN:
                for ends in (before, between), (between, after):
                    if track.worsens(*ends):
                        return Gap(track.pair, *ends)
            first.append((track, before, between))
            second.append((track, between, after))
        stretches += [(middle, high, second), (low, middle, first)]
    return None


class _Track(NamedTuple):
    pair: Pair
    marks: list[float]
    """How far the pair can have closed in, at each end of each curve."""
    touch: float | None
    """For a load that starts against something: its clearance then."""

    def travel(self, low: float, high: float) -> float:
        marks, last = self.marks, len(self.marks) - 2
        i, k = min(int(low), last), min(int(high), last)
        return marks[k] + (high - k) * (marks[k + 1] - marks[k]) - marks[i] - (low - i) * (marks[i + 1] - marks[i])

    def worsens(self, before: float, after: float) -> bool:
        slides = self.touch is not None and max(abs(before - self.touch), abs(after - self.touch)) <= _SLIDING
        return worsens(before, after) and not slides
