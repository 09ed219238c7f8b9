"""A spherical wrist whose description is a little off, as when its maker has rounded π."""

from __future__ import annotations

import numpy as np

from ..chain import Chain
from ..geometry import Transform, wrap_all
from ..results import BatchSolutions, Joints, Refusal, Solution
from ..six_axis.base import is_six_axis
from ..six_axis.closed_form import ClosedForm
from ..six_axis.closed_form_batch import solve_many
from ..six_axis.ideal_wrist import IdealWrist
from .offset_wrist import OffsetWrist
from .spherical_wrist import SphericalWrist, wrist_out_of_reach

_MOST_MISFIT = 0.01
"""It lets through π written as 3.14."""

_CLEAR = 10.0
"""A pose is clear of singular ones if its margin is this many times what the misfit changes."""

_STEPS = 5


class RoundedWrist(OffsetWrist):
    """The closed form of the ideal arm, made exact for the arm as written by Newton's method.

    Near a singular pose the two arms need not have the same number of solutions, so there this one is solved
    as the offset wrist that it strictly is.
    """

    family = SphericalWrist.family

    @staticmethod
    def recognise(chain: Chain) -> RoundedWrist | None:
        ideal = IdealWrist.fit(chain) if is_six_axis(chain) else None
        return RoundedWrist(chain, ideal) if ideal and ideal.misfit(chain) <= _MOST_MISFIT else None

    def __init__(self, chain: Chain, ideal: IdealWrist) -> None:
        super().__init__(chain)
        self._ideal, self._closed_form = ideal, ClosedForm(ideal)
        self._least_margin = max(1e-5, _CLEAR * ideal.misfit(chain))

    def solutions(self, goal: Transform, seed: Joints) -> list[Solution]:
        rough, margin = self._closed_form.solve(goal, seed)
        if margin > self._least_margin:
            q, trusted = self._polish(np.reshape([q for q, _ in rough], (-1, 6)), goal.matrix(), margin)
            if trusted.all():
                return [Solution(tuple(values), words) for values, (_, words) in zip(q.tolist(), rough)]
        return super().solutions(goal, seed)

    def why_not(self, goal: Transform) -> Refusal:
        return wrist_out_of_reach(self._ideal, goal)

    def _solve_many(self, targets: np.ndarray, batch: BatchSolutions) -> np.ndarray:
        rough, valid, margins = solve_many(self._ideal, targets)
        left = margins <= self._least_margin
        rows, slots = np.nonzero(valid & ~left[:, None])
        batch.q[rows, slots], trusted = self._polish(rough[rows, slots], targets[rows], margins[rows])
        batch.valid[rows, slots], left[rows[~trusted]] = True, True
        return left

    def _polish(
        self, rough: np.ndarray, goals: np.ndarray, margins: np.ndarray | float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The exact solutions, and which of them are the ones that the rough ones stood for."""
        q, converged = self._newton.polish(rough, goals, _STEPS)
        moves = np.abs(q - rough)
        # What turns the forearm changes the wrist's bend, so it must be small beside the margin.
        slight = (moves.max(axis=1) < 0.2) & (_CLEAR * moves[:, :3].max(axis=1) < margins)
        return wrap_all(q), converged & slight
