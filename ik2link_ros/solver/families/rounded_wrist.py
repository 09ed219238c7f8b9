"""A spherical wrist whose description is a little off, as when its maker has rounded π."""

from __future__ import annotations

import numpy as np

from ..chain import Chain
from ..geometry import Transform
from ..jacobian import MOST_MISFIT, misfit
from ..results import BatchSolutions, Refusal
from ..six_axis.base import is_six_axis
from ..six_axis.closed_form import ClosedForm
from ..six_axis.closed_form_batch import solve_many
from ..six_axis.ideal_wrist import IdealWrist
from .polished import Polished
from .spherical_wrist import SphericalWrist, wrist_out_of_reach


class RoundedWrist(Polished):
    family = SphericalWrist.family

    @staticmethod
    def recognise(chain: Chain) -> RoundedWrist | None:
        ideal = IdealWrist.fit(chain) if is_six_axis(chain) else None
        return RoundedWrist(chain, ideal) if ideal and misfit(chain, ideal.hand) <= MOST_MISFIT else None

    def __init__(self, chain: Chain, ideal: IdealWrist) -> None:
        super().__init__(chain, ClosedForm(ideal).solve, misfit(chain, ideal.hand))
        self._ideal = ideal

    def why_not(self, goal: Transform) -> Refusal:
        return wrist_out_of_reach(self._ideal, goal)

    def _solve_many(self, targets: np.ndarray, batch: BatchSolutions) -> np.ndarray:
        rough, valid, margins = solve_many(self._ideal, targets)
        left = margins <= self._least_margin
        rows, slots = np.nonzero(valid & ~left[:, None])
        batch.q[rows, slots], trusted = self._polish(rough[rows, slots], targets[rows], margins[rows])
        batch.valid[rows, slots], left[rows[~trusted]] = True, True
        return left
