"""From a way that wanders to a short one with few corners."""

from itertools import pairwise

import numpy as np

from ...motion.curves import Curve
from .space import Space

_ROUNDS = 3
_COST_OF_A_CORNER = 0.03
"""As a length."""
_MOST_CORNERS = 14
"""Among so many, every shortcut is tried."""


def shorten(space: Space, way: np.ndarray) -> np.ndarray:
    way = _skip_corners(space, way)
    for _ in range(_ROUNDS):
        before = _length(space, way)
        way = _pull_corners(space, way)
        if len(way) > 2:
            way = _skip_corners(space, _with_midpoints(space, way))
        if _length(space, way) > 0.98 * before:
            break
    # A corner that lies on the next, or on the start, has no direction to be rounded in.
    is_apart = np.minimum(*(space.lengths(way[1:-1] - others) for others in (way[2:], way[0]))) > 1e-9
    return way[[True, *is_apart, True]]


def _length(space: Space, way: np.ndarray) -> float:
    return float(space.lengths(np.diff(way, axis=0)).sum())


def _with_midpoints(space: Space, way: np.ndarray) -> np.ndarray:
    shares = space.random.uniform(0.3, 0.7, (len(way) - 1, 1))
    return np.insert(way, np.arange(1, len(way)), way[:-1] + shares * np.diff(way, axis=0), axis=0)


def _skip_corners(space: Space, way: np.ndarray) -> np.ndarray:
    """The shortest way by legs from corner to corner."""
    some = np.unique(np.linspace(0, len(way) - 1, _MOST_CORNERS).round().astype(int))
    starts, ends = (some[k] for k in np.triu_indices(len(some), 1))
    starts, ends = starts[ends > starts + 1], ends[ends > starts + 1]
    clear = space.seem_clear(way[starts], way[ends], (16,))
    # For each leg, whether it is known to be clear.
    legs = {(k, k + 1): True for k in range(len(way) - 1)}
    legs |= dict.fromkeys(zip(starts[clear].tolist(), ends[clear].tolist()), False)
    costs = (space.lengths(way[:, None] - way) + _COST_OF_A_CORNER).tolist()
    while True:
        best = {0: (0.0, [0])}
        for a, b in sorted(legs):
            if (cost := best[a][0] + costs[a][b]) < best.get(b, (np.inf,))[0]:
                best[b] = cost, [*best[a][1], b]
        corners = best[len(way) - 1][1]
        if not (doubtful := [leg for leg in pairwise(corners) if not legs[leg]]):
            return way[corners]
        starts, ends = np.array(doubtful).T
        for leg, is_clear in zip(doubtful, space.are_clear(way[starts], way[ends])):
            legs[leg] = True
            if not is_clear:
                del legs[leg]


def _pull_corners(space: Space, way: np.ndarray) -> np.ndarray:
    """Moves each corner toward the line between its neighbours: in all joints, or only in those that are free to."""
    way, count = way.copy(), way.shape[1]
    for k in range(1, len(way) - 1):
        before, corner, after = way[k - 1 : k + 2]
        inward, onward = space.lengths(np.array([corner - before, after - corner]))
        pull = before + inward / (inward + onward + 1e-12) * (after - before) - corner
        shares = np.vstack([np.outer((0.6, 0.3), np.ones(count)), 1.0 - np.eye(count), space.random.random((6, count))])
        tries, inside = space.allowed(corner + shares * pull)
        lengths = space.lengths(tries - before) + space.lengths(after - tries)
        order = np.argsort(lengths)
        tries = tries[order[inside[order] & (lengths[order] < inward + onward - 1e-3)]]
        if not (len(tries) and len(tries := tries[space.free(tries)])):
            continue
        starts = np.vstack([np.broadcast_to(before, tries.shape), tries])
        ends = np.vstack([tries, np.broadcast_to(after, tries.shape)])
        tries = tries[space.seem_clear(starts, ends, (8,)).reshape(2, -1).all(axis=0)]
        for pose in tries[:2]:
            if space.are_clear(np.array([before, pose]), np.array([pose, after])).all():
                way[k] = pose
                break
    return way


def rounded(space: Space, way: np.ndarray, straight_for: float = 0.0) -> list[Curve]:
    """The way with its corners cut, as widely as half of its room allows. The first leg stays straight so far."""
    steps = np.diff(way, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    spare = np.array([lengths[0] - straight_for, *(0.5 * lengths[1:-1]), lengths[-1]])
    curves, here = [], tuple(way[0].tolist())
    for k, corner in enumerate(way[1:-1]):
        inward, onward = steps[k] / lengths[k], steps[k + 1] / lengths[k + 1]
        for cut in 0.95 * min(spare[k], spare[k + 1]) * 0.6 ** np.arange(12):
            points = np.array([corner - cut * inward, corner, corner + cut * onward])
            curve = Curve.rounding(*map(tuple, points.tolist()))
            count = space.counts(np.diff(points, axis=0)).sum()
            s = ((np.arange(count) + 0.5) / count)[:, None]
            if space.free(points[0] + s * (curve.slope + 0.5 * s * curve.bend), 0.5).all() and space.passes(curve):
                break
        curves += [Curve.straight(here, curve.start), curve]
        here = curve.end
    return [*curves, Curve.straight(here, tuple(way[-1].tolist()))]
