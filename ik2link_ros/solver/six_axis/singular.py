"""Sorting out solutions at and near singular poses, where they merge, or form whole curves."""

import numpy as np

from ..geometry import wrap_all
from ..results import Joints
from .base import EXACT
from .newton import Newton

_SINGULAR = 1e-9
_LEAST_STRIDE = 0.0125
"""Where a step of this many radians leaves the solutions, a curve of them has turned back, or there is none."""


def distinct_solutions(newton: Newton, starts: np.ndarray, goal: np.ndarray, seed: Joints) -> np.ndarray:
    """The solutions that the starts lead to, once each. A joint that is free is brought to its seed."""
    q, misses = newton.settle(starts, goal)
    q = _once_each(newton, q[np.argsort(misses)[: np.count_nonzero(misses <= EXACT)]], goal)
    # Two joints can be free at once, as with the wrist both in line and on the first axis.
    held = np.zeros(q.shape, dtype=bool)
    for _ in range(3):
        joints = _free_joints(newton, q, held)
        if (joints < 0).all():
            break
        rows = np.flatnonzero(joints >= 0)
        held[rows, joints[rows]] = True
        q[rows] = _slide(newton, q[rows], goal, joints[rows], held[rows], np.array(seed))
    return _once_each(newton, q, goal) if held.any() else q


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


def _free_joints(newton: Newton, q: np.ndarray, held: np.ndarray) -> np.ndarray:
    """For each row, the first joint that moves much in a motion that leaves the hand still; or −1."""
    jacobians = np.concatenate((newton.jacobians(newton.frames(q)), held[:, None] * np.eye(6)), axis=1)
    _, gains, motions = np.linalg.svd(jacobians)
    shares = np.sqrt((motions * motions * (gains < _SINGULAR)[..., None]).sum(axis=1))
    return np.where(shares.any(axis=1), (shares > 0.3).argmax(axis=1), -1)


def _slide(
    newton: Newton, q: np.ndarray, goal: np.ndarray, joints: np.ndarray, held: np.ndarray, seed: np.ndarray
) -> np.ndarray:
    """Moves each row along its curve of solutions, until its joint has the seed's value or can get no nearer."""
    rows, strides = np.arange(len(q)), np.full(len(q), np.pi)
    for _ in range(30):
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
