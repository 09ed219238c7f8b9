"""Six axes, of which the second, third and fourth are parallel: Universal Robots' arms, and their like."""

from __future__ import annotations

from ..chain import Chain
from ..geometry import Transform
from ..jacobian import MOST_MISFIT, misfit
from ..parallel.closed_form import ParallelClosedForm
from ..parallel.ideal import IdealParallel
from ..results import Joints, Solution
from ..six_axis.base import is_six_axis
from .polished import Polished

_CLOSE_ENOUGH = 8.5e-10
"""Under the solutions' own tolerance. It lets through π/2 written to nine decimals, as the makers have it."""

_NEAR_SINGULAR = 1e-8
"""Ten times what that misfit can change a margin by. Nearer, the two arms may differ in their count of solutions."""


class ThreeParallel(Polished):
    """Solved in closed form: front or back, either elbow, and either sense of the fifth joint."""

    family = "six axes with three parallel"

    @staticmethod
    def recognise(chain: Chain) -> ThreeParallel | None:
        ideal = IdealParallel.fit(chain) if is_six_axis(chain) else None
        return ThreeParallel(chain, ideal) if ideal and misfit(chain, ideal.hand) <= MOST_MISFIT else None

    def __init__(self, chain: Chain, ideal: IdealParallel) -> None:
        super().__init__(chain, ParallelClosedForm(chain, ideal).solve, misfit(chain, ideal.hand))

    def solutions(self, goal: Transform, seed: Joints) -> list[Solution]:
        if self._misfit > _CLOSE_ENOUGH:
            return super().solutions(goal, seed)
        solutions, margin = self._closed_form(goal, seed)
        return solutions if margin > _NEAR_SINGULAR else self._eliminated(goal, seed, solutions)
