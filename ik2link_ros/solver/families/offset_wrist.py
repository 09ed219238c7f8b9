"""Any six turning joints, such as those whose wrist axes do not meet in a point."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

import numpy as np

from ..chain import Chain
from ..geometry import Transform, Z, cross, wrap_all
from ..jacobian import Dexterity
from ..results import Joints, Solution
from ..six_axis.anatomy import POSTURES
from ..six_axis.base import EXACT, SixAxis, is_six_axis
from ..six_axis.elimination import READINGS, Elimination
from ..six_axis.newton import Newton
from ..six_axis.singular import distinct_solutions

_FINE = 1e-9
_COARSE = (1e-4, 3e-3)
"""Bends of the links. The coarser, the better behaved the algebra, and the more is left to Newton."""

_UPRIGHT = 1e-5
"""The last axis is taken as parallel to the first, for the rough roots, if it leans by less than this."""

_STRICT = (0.02, 1e6)
_LENIENT = (0.6, 1e13)
"""How far from real a root may be, and how ill-conditioned the algebra."""

_TRIES = 2
_PROBES = 6
_RANK = {words: rank for rank, words in enumerate(POSTURES.values())}


class OffsetWrist(SixAxis):
    """An `Elimination` finds every solution roughly, and Newton's method makes each exact.

    Mostly the first try leaves no doubt. If none does, the goal is at or near a singular pose, and the roots
    of several eliminations are pooled and sorted out with care.
    """

    family = "six axes with an offset wrist"
    most_solutions = 16

    @staticmethod
    def recognise(chain: Chain) -> OffsetWrist | None:
        return OffsetWrist(chain) if is_six_axis(chain) and Dexterity(chain).freedoms == 6 else None

    def __init__(self, chain: Chain) -> None:
        super().__init__(chain)
        self._newton = Newton(chain)
        self._first_from_base, self._hand_from_last = chain.links[0].inverse(), chain.links[6].inverse()
        self._first_axis, self._last_axis = chain.links[0].rotate(Z), self._hand_from_last.rotate(Z)

        # With the last axis parallel to the first, as when the tool points down, other readings do best.
        generator = random.Random(0)
        poses = [[generator.uniform(-math.pi, math.pi) for _ in range(6)] for _ in range(4 * _PROBES)]
        goals = [chain.skeleton(q).hand for q in sorted(poses, key=self._dexterity)[-_PROBES:]]
        tries = [Elimination(chain, reading, _FINE) for reading in READINGS]
        self._tries = self._best_of(tries, goals)
        self._upright_tries = self._best_of(tries, [self._stood_up(goal) for goal in goals])
        readings = dict.fromkeys(tried.reading for tried in (*self._tries, *self._upright_tries))
        self._coarse = [
            (Elimination(chain, reading, bend), Transform.from_rpy(rpy=(bend, 0.7 * bend, -0.4 * bend)))
            for reading in readings
            for bend in _COARSE
        ]

    def solutions(self, goal: Transform, seed: Joints) -> list[Solution]:
        if math.dist(goal.translation, self.chain.joints[0].origin.translation) > self.reach + EXACT:
            return []
        upright = math.hypot(*cross(goal.rotate(self._last_axis), self._first_axis)) < _UPRIGHT
        tries, rough_goal = (self._upright_tries, self._stood_up(goal)) if upright else (self._tries, goal)
        for elimination in tries:
            if found := self._beyond_doubt(elimination.roots(rough_goal, *_STRICT), goal):
                return self._in_words(*found)

        roots = [elimination.roots(rough_goal, *_LENIENT) for elimination in tries]
        # The coarse bends leave the goal alone, so it is tilted too, away from its own special cases.
        roots += [elimination.roots(goal @ tilt, *_LENIENT) for elimination, tilt in self._coarse]
        starts = [rough for rough in roots if rough is not None]
        q = distinct_solutions(self._newton, np.vstack([seed, *starts]), goal.matrix(), seed)
        if len(q) > self.most_solutions:
            # Only points of a curve of solutions can be so many.
            q = q[np.argsort(np.abs(wrap_all(q - seed)).max(axis=1))[: self.most_solutions]]
        return self._keeping_seed(self._in_words(q, self._newton.frames(q)), goal, seed)

    def _beyond_doubt(
        self, rough: np.ndarray | None, goal: Transform
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """The solutions and their frames, if each root lies right beside a regular solution of its own."""
        if rough is None or len(rough) % 2:
            return None
        q, frames, converged = self._newton.polish(rough, goal.matrix(), most_steps=5)
        if not len(q):
            return q, frames
        if not converged.all() or np.abs(q - rough).max() > 0.1:
            return None
        gaps = np.cos(q[:, None] - q).min(axis=2)
        return (q, frames) if np.count_nonzero(gaps > 1.0 - 1e-6) == len(q) else None

    def _in_words(self, q: np.ndarray, frames: np.ndarray) -> list[Solution]:
        points, axes = frames[:, :, :3, 3].transpose(0, 2, 1), frames[:, :, :3, 2].transpose(0, 2, 1)
        measures = self._anatomy.measures(list(points), list(axes))
        postures = map(self._anatomy.posture, *(measure.tolist() for measure in measures))
        return _in_order(wrap_all(q), list(postures))

    def _best_of(self, tries: list[Elimination], goals: list[Transform]) -> list[Elimination]:
        """The tries that most often leave no doubt; among equals, the first."""

        def doubts(elimination: Elimination) -> int:
            return sum(self._beyond_doubt(elimination.roots(goal, *_STRICT), goal) is None for goal in goals)

        return sorted(tries, key=doubts)[:_TRIES]

    def _stood_up(self, goal: Transform) -> Transform:
        """The goal, tilted so that the last axis is parallel to the first."""
        rotation, translation = self._first_from_base @ goal @ self._hand_from_last
        a, b, _, d, e, _, _, _, i = rotation
        sense = math.copysign(1.0, i)
        turn = math.atan2(d - sense * b, a + sense * e)
        cos, sin = math.cos(turn), math.sin(turn)
        upright = Transform((cos, -sense * sin, 0.0, sin, sense * cos, 0.0, 0.0, 0.0, sense), translation)
        return self.chain.links[0] @ upright @ self.chain.links[6]


def _in_order(q: np.ndarray, postures: Sequence[str]) -> list[Solution]:
    """By posture, and then by joint values, rounded so that noise does not decide."""
    keys = zip(map(_RANK.get, postures), np.rint((q + 1e-7) % math.tau * 1e6).tolist(), q.tolist(), postures)
    return [Solution(tuple(values), posture) for _, _, values, posture in sorted(keys)]
