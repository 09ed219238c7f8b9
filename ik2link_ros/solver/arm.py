"""The one interface that every family of arms has."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from . import inputs
from .chain import Bounds, Chain
from .choice import Rules, choose
from .errors import Ik2linkError
from .geometry import NO_ROTATION, ORIGIN, Plane, Transform, Vector
from .posture import PostureRule
from .results import BatchSolutions, Joints, Quantity, Refusal, Solution

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_CHUNK = 1024
"""So many targets of a batch at a time keep the work in the processor's cache."""


class Arm(ABC):
    """An arm's geometry, in its base frame, in metres and radians. `make_arm` builds one.

    Public: `joint_names`, `forward`, `solve`, `closest`, `solve_batch` and `dexterity`. These check their
    input. The other members serve the package itself, and trust theirs.
    """

    family: str
    """A few words for people on what kind of arm this is."""
    most_solutions: int
    posture_words: tuple[str, ...] = ()
    plane: Plane | None = None
    """The plane that the hand cannot leave, if there is one."""
    pitch_weights: Joints | None = None
    """For an arm that holds a pitch: the sum of its joints, so weighted, must not change in a move."""
    upright_rpy: Vector = ORIGIN
    """The mount rotation that makes the arm's "up" the world's."""
    mount_from_base = Transform()
    """Where the base frame is, from the face that is bolted down."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.joint_names = tuple(joint.name for joint in chain.joints)
        self.takes_pose = len(chain.joints) >= 6
        self._zero_pose = (0.0,) * len(chain.joints)

    def forward(self, q: ArrayLike) -> np.ndarray:
        """The 4x4 pose of the hand in the base frame."""
        return self.chain.skeleton(inputs.joint_values("q", q, self.joint_names)).hand.matrix()

    def solve(self, target: ArrayLike, seed: ArrayLike | None = None) -> list[Solution]:
        """Every solution for a point or a 4x4 pose, with angles in (−π, π]; none if it is out of reach.

        A joint that the target leaves free keeps its value from `seed`. So does the hand's orientation, when
        an arm of six joints or more is given a point.
        """
        q = None if seed is None else inputs.joint_values("seed", seed, self.joint_names)
        return self.solutions(self._goal(target, q), q or self._zero_pose)

    def closest(
        self, target: ArrayLike, current: ArrayLike, posture: str = "any", min_dexterity: float = 0.0
    ) -> Solution | Refusal:
        """The solution within the arm's limits whose largest joint move from `current` is the smallest."""
        q = inputs.joint_values("current", current, self.joint_names)
        rule = PostureRule.parse(posture, self.posture_words)
        rules = Rules(self.chain.bounds, rule, inputs.finite("min_dexterity", min_dexterity))
        return choose(self, self._goal(target, q), q, rules)

    def solve_batch(self, targets: ArrayLike) -> BatchSolutions:
        """`solve` for each of n points or poses. Rows of `q` that are not `valid` hold zeros."""
        rows = inputs.poses(targets) if self.takes_pose else inputs.points(targets, self.plane is not None)
        q = np.zeros((len(rows), self.most_solutions, len(self.joint_names)))
        valid = np.zeros(q.shape[:2], dtype=bool)
        for start in range(0, len(rows), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            left = self._solve_many(rows[chunk], BatchSolutions(q[chunk], valid[chunk]))
            for n in start + np.flatnonzero(left):
                q[n], valid[n] = 0.0, False
                for k, solution in enumerate(self.solve(rows[n])):
                    q[n, k], valid[n, k] = solution.q, True
        return BatchSolutions(q, valid)

    def dexterity(self, q: ArrayLike) -> float:
        """How far the arm is from a singular pose: 0 at one, and at most 1."""
        return self.dexterity_at(inputs.joint_values("q", q, self.joint_names))

    @abstractmethod
    def solutions(self, goal: Transform, seed: Joints) -> list[Solution]:
        """Every solution, once each, in a stable order. Under six joints, only the goal's position counts."""

    @abstractmethod
    def posture_at(self, q: Sequence[float]) -> str:
        """The posture words of any joint values, as `solutions` would give them."""

    @abstractmethod
    def dexterity_at(self, q: Sequence[float]) -> float: ...

    def offers(self, goal: Transform, seed: Joints, bounds: Bounds) -> Iterable[list[Solution]]:
        """Solutions to choose from. A search offers more for as long as the ones before are turned down."""
        return [self.solutions(goal, seed)]

    def why_not(self, goal: Transform) -> Refusal:
        """The refusal for a goal that has no solution."""
        distance = math.dist(goal.translation, self.chain.joints[0].origin.translation)
        if distance > self.reach:
            why = "; the arm reaches at most {reach:.3f} {reach.unit}{millimetre_hint}"
        else:
            why = ", where no pose of the arm puts the hand; move it" + ", or turn the hand" * self.takes_pose
        return Refusal.of(
            "out_of_reach",
            "target is {distance:.4g} {distance.unit} from {joint}" + why,
            distance=Quantity(distance),
            joint=self.joint_names[0],
            reach=Quantity(self.reach),
            millimetre_hint=millimetre_hint(distance, self.reach),
        )

    @cached_property
    def reach(self) -> float:
        """The hand is never farther than this from the first joint's origin."""
        joints = self.chain.joints
        links = [*(joint.origin for joint in joints[1:]), self.chain.last_from_hand]
        strokes = (max(abs(joint.lower), abs(joint.upper)) for joint in joints if joint.sliding)
        return sum(math.hypot(*link.translation) for link in links) + sum(strokes)

    def _solve_many(self, targets: np.ndarray, batch: BatchSolutions) -> np.ndarray:
        """Fills in the batch for the targets that a closed form solves all at once, and marks those left.

        Targets are 4x4 poses if the arm takes poses, and else points. Singular ones are best left to `solve`.
        """
        return np.ones(len(targets), dtype=bool)

    def _goal(self, target: ArrayLike, seed: Joints | None) -> Transform:
        position, rotation = inputs.point_or_pose(target, self.plane is not None)
        if rotation is None and self.takes_pose:
            if seed is None:
                raise Ik2linkError("this arm needs a 4x4 pose, or a seed whose hand orientation it can keep")
            rotation = self.chain.skeleton(seed).hand.rotation
        return Transform(rotation or NO_ROTATION, position)


def millimetre_hint(distance: float, reach: float) -> str:
    """Empty unless the target is far out, but a thousandth of it would be about right."""
    return "; this looks like millimetres, and targets are in metres" * (20 * reach < distance < 5000 * reach)


def off_plane(height: float, tolerance: float) -> Refusal:
    return Refusal.of(
        "off_plane",
        "target is {height:.4g} {height.unit} off the plane that the arm moves in, and may be {most:g} {most.unit} off",
        height=Quantity(abs(height)),
        most=Quantity(tolerance),
    )
