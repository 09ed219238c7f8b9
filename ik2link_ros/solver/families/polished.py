"""Six axes that are a little off a shape with a closed form, as when π is rounded or the arm is calibrated."""

from collections.abc import Callable

import numpy as np

from ..chain import Chain
from ..geometry import Transform, wrap_all
from ..results import Joints, Solution
from .offset_wrist import OffsetWrist

_CLEAR = 10.0
"""A pose is clear of singular ones if its margin is this many times what the misfit changes."""

_STEPS = 5

ClosedFormSolver = Callable[[Transform, Joints], tuple[list[Solution], float]]
"""The ideal arm's solutions for a goal and a seed, and their margin from a singular pose."""


class Polished(OffsetWrist):
    """The closed form of the ideal arm, made exact for the arm as written by Newton's method.

    Near a singular pose the two arms need not have the same number of solutions, so there this one is solved
    as the offset wrist that it strictly is.
    """

    def __init__(self, chain: Chain, closed_form: ClosedFormSolver, misfit: float) -> None:
        super().__init__(chain)
        self._closed_form, self._misfit = closed_form, misfit
        self._least_margin = max(1e-5, _CLEAR * misfit)

    def solutions(self, goal: Transform, seed: Joints) -> list[Solution]:
        rough, margin = self._closed_form(goal, seed)
        if margin > self._least_margin:
            q, trusted = self._polish(np.reshape([q for q, _ in rough], (-1, 6)), goal.matrix(), margin)
            if trusted.all():
                return [Solution(tuple(values), words) for values, (_, words) in zip(q.tolist(), rough)]
        return self._eliminated(goal, seed, rough)

    def _polish(
        self, rough: np.ndarray, goals: np.ndarray, margins: np.ndarray | float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The exact solutions, and which of them are the ones that the rough ones stood for."""
        q, converged = self._newton.polish(rough, goals, _STEPS)
        moves = np.abs(q - rough)
        # What turns the forearm changes the wrist's bend, so it must be small beside the margin.
        slight = (moves.max(axis=1) < 0.2) & (_CLEAR * moves[:, :3].max(axis=1) < margins)
        return wrap_all(q), converged & slight
