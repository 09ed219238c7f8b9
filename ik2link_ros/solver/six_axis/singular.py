"""Sorting out solutions at and near singular poses, where they merge, or form whole curves."""

import numpy as np

from ..geometry import wrap_all
from ..results import Joints
from .base import EXACT
from .newton import Newton

_SINGULAR, _NEARLY_SINGULAR = 1e-9, 1e-6
_LEAST_STRIDE = 0.0125
"""Where a step of this many radians leaves the solutions, a curve of them has turned back, or there is none."""


def distinct_solutions(newton: Newton, starts: np.ndarray, goal: np.ndarray, seed: Joints) -> np.ndarray:
    """The solutions that the starts lead to, once each: the regular ones, then the rest, nearest the seed first.

    A joint that is free is brought to its seed, or as near as its curve of solutions goes.
    """
    q, misses = newton.settle(starts, goal)
    q = _once_each(newton, q[np.argsort(misses)[: np.count_nonzero(misses <= EXACT)]], goal)
    # Two joints can be free at once, as with the wrist both in line and on the first axis.
    held = np.zeros(q.shape, dtype=bool)
    for _ in range(3):
        moving = _idle_motions(newton, q, held, _SINGULAR)
        rows = np.flatnonzero(moving.any(axis=1))
        if not len(rows):
            break
        # Of two joints on one line, the first is the free one. Of more, as on three parallel axes, the last.
        first, last = moving[rows].argmax(axis=1), 5 - moving[rows, ::-1].argmax(axis=1)
        joints = np.where(moving[rows].sum(axis=1) <= 2, first, last)
        held[rows, joints] = True
        slid = _slide(newton, q[rows], goal, joints, held[rows], np.array(seed))
        short = np.abs(wrap_all(np.array(seed)[joints] - slid[np.arange(len(rows)), joints]))
        spare = rows[_duplicates_on_a_curve(slid, moving[rows], (slid != q[rows]).any(axis=1), short)]
        q[rows] = slid
        q, held = np.delete(q, spare, axis=0), np.delete(held, spare, axis=0)
    if held.any():
        q = _once_each(newton, q, goal)
    singular = _idle_motions(newton, q, np.zeros(q.shape, dtype=bool), _NEARLY_SINGULAR).any(axis=1)
    return q[np.lexsort((np.abs(wrap_all(q - seed)).max(axis=1), singular))]


def _once_each(newton: Newton, q: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """The first of each group of alike rows.

    Where solutions merge, a pose fixes the joints to only half its digits, or fewer. So two rows are alike
    if they are near each other and the hand is no farther off halfway between them.
    """
    gaps = wrap_all(q[None] - q[:, None])
    distances = np.abs(gaps).max(axis=2)
    alike = distances < 1e-7
    first, second = np.nonzero(np.triu(~alike & (distances < 0.02)))
    if len(first):
        ends = newton.misses(newton.frames(q), goal)
        _, halfway = newton.settle(q[first] + gaps[first, second] / 2, goal, _across(gaps[first, second]))
        alike[first, second] = halfway <= 2 * np.maximum(ends[first], ends[second]) + newton.converged
    kept: list[int] = []
    for row in range(len(q)):
        if not alike[kept, row].any():
            kept.append(row)
    return q[kept]


def _across(gaps: np.ndarray) -> np.ndarray:
    """All joints but the one that differs most: held, it keeps a point from falling back to either end."""
    return np.arange(6) != np.abs(gaps).argmax(axis=1)[:, None]


def _idle_motions(newton: Newton, q: np.ndarray, held: np.ndarray, most_gain: float) -> np.ndarray:
    """For each row, which joints take part in a motion that leaves the hand, and the held joints, still."""
    jacobians = np.concatenate((newton.jacobians(newton.frames(q)), held[:, None] * np.eye(6)), axis=1)
    _, gains, motions = np.linalg.svd(jacobians)
    return (np.abs(motions) * (gains < most_gain)[..., None]).max(axis=1) > 1e-3


def _duplicates_on_a_curve(q: np.ndarray, moving: np.ndarray, slid: np.ndarray, short: np.ndarray) -> np.ndarray:
    """Which rows fell `short` of the seed on a curve where another row got nearer.

    A row that has `slid` is on a curve, and so is any that shares the joints which that curve leaves still.
    """
    spare = np.zeros(len(q), dtype=bool)
    order = np.argsort(short)
    for place, row in enumerate(order):
        if slid[row] and not spare[row]:
            rest = order[place + 1 :]
            same_curve = (moving[row] | (np.abs(wrap_all(q[rest] - q[row])) < 1e-6)).all(axis=1)
            spare[rest] |= same_curve & (short[rest] > 1e-9)
    return spare


def _slide(
    newton: Newton, q: np.ndarray, goal: np.ndarray, joints: np.ndarray, held: np.ndarray, seed: np.ndarray
) -> np.ndarray:
    """Moves each row along its curve of solutions, until its joint has the seed's value or can get no nearer."""
    rows, strides = np.arange(len(q)), np.full(len(q), np.pi)
    for _ in range(12):
        left = wrap_all(seed[joints[rows]] - q[rows, joints[rows]])
        going = (np.abs(left) > 1e-14) & (strides[rows] > _LEAST_STRIDE)
        if not going.any():
            break
        rows, left = rows[going], left[going]
        trial = q[rows]
        trial[np.arange(len(rows)), joints[rows]] += np.clip(left, -strides[rows], strides[rows])
        trial, misses = newton.settle(trial, goal, ~held[rows])
        arrived = misses <= EXACT
        q[rows[arrived]] = trial[arrived]
        strides[rows[~arrived]] = np.minimum(strides[rows], np.abs(left))[~arrived] / 4
    return q
