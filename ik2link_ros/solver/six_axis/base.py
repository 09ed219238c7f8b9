"""What every arm of six turning joints does alike."""

import math
from collections.abc import Sequence

from ..arm import Arm
from ..chain import Chain
from ..geometry import Transform, wrap
from ..jacobian import Dexterity, pose_error
from ..posture import ELBOW, SIDE, WRIST
from ..results import Joints, Solution
from .anatomy import Anatomy

EXACT = 5e-10
"""The most that a solution may miss by, in metres and in radians."""


def is_six_axis(chain: Chain) -> bool:
    return len(chain.joints) == 6 and not any(joint.sliding for joint in chain.joints)


class SixAxis(Arm):
    posture_words = SIDE + ELBOW + WRIST

    def __init__(self, chain: Chain) -> None:
        super().__init__(chain)
        self._anatomy = Anatomy(chain)
        self._dexterity = Dexterity(chain)

    def posture_at(self, q: Sequence[float]) -> str:
        return self._anatomy.postures([q], self.chain.skeleton(q).hand)[0]

    def dexterity_at(self, q: Sequence[float]) -> float:
        return self._dexterity(q)

    def _miss(self, q: Sequence[float], goal: Transform) -> float:
        return math.hypot(*pose_error(self.chain.skeleton(q).hand, goal))

    def _keeping_seed(self, solutions: list[Solution], goal: Transform, seed: Joints) -> list[Solution]:
        """The solutions, with the seed itself in place of its like, if the seed is already on the goal.

        Near a singular pose, rounding alone moves a solution far, and an arm that is there should stay.
        """
        if self._miss(seed, goal) > 1e-13 * max(1.0, self.reach):
            return solutions
        alike = [
            self._miss([start + wrap(value - start) / 2 for value, start in zip(q, seed)], goal) <= 2 * EXACT
            for q, _ in solutions
        ]
        kept = [solution for solution, same in zip(solutions, alike) if not same][: self.most_solutions - 1]
        kept.insert([*alike, True].index(True), Solution(tuple(map(wrap, seed)), self.posture_at(seed)))
        return kept
