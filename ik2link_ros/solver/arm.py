"""The one interface that every family of arms has."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import mul
from typing import TYPE_CHECKING

import numpy as np

from . import inputs
from .axes import hand_axis
from .chain import Bounds, Chain
from .choice import TIE, Rules, choose
from .description import Description
from .errors import Ik2linkError
from .geometry import NO_ROTATION, ORIGIN, Plane, Transform, Vector, wrap
from .holds import POSITION, WHOLE, Hold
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
    """For a built-in arm with a third link: its joints, so weighted, add up to `pitch`."""
    pitch = 0.0
    holds_pitch = False
    redundant = False
    """Whether the joints can move while the hand stays on its goal."""
    upright_rpy: Vector = ORIGIN
    """The mount rotation that makes the arm's "up" the world's."""
    mount_from_base = Transform()
    """Where the base frame is, from the face that is bolted down."""
    description = Description()

    def __init__(self, chain: Chain, hold: Hold | None = None) -> None:
        self.chain = chain
        self.joint_names = tuple(joint.name for joint in chain.joints)
        self.hold = hold or (WHOLE if len(chain.joints) >= 6 else POSITION)
        self.takes_pose = self.hold is not POSITION
        self.for_points: Arm = self
        """The same arm, as it solves a point. If it takes a pose, it is given the orientation to keep."""
        self._zero_pose = (0.0,) * len(chain.joints)

    def copy_description(self, model: Arm) -> None:
        """Copies what does not depend on how an arm is solved."""
        self.family, self.posture_words, self.plane = model.family, model.posture_words, model.plane
        self.upright_rpy, self.mount_from_base = model.upright_rpy, model.mount_from_base
        self.description, self.hand_axis = model.description, model.hand_axis

    def forward(self, q: ArrayLike) -> np.ndarray:
        """The 4x4 pose of the hand in the base frame."""
        return self.chain.skeleton(inputs.joint_values("q", q, self.joint_names)).hand.matrix()

    def solve(self, target: ArrayLike, seed: ArrayLike | None = None) -> list[Solution]:
        """Every solution for a point or a 4x4 pose, with angles in (−π, π]; none if it is out of reach.

        A joint that the target leaves free keeps its value from `seed`. So does the hand's orientation, when
        an arm that takes poses is given a point.
        """
        q = None if seed is None else inputs.joint_values("seed", seed, self.joint_names)
        arm, goal = (self, pose) if (pose := inputs.exact_pose(target)) else self._goal(target, q)
        return arm.solutions(goal, q or self._zero_pose)

    def closest(
        self, target: ArrayLike, current: ArrayLike, posture: str = "any", min_dexterity: float = 0.0
    ) -> Solution | Refusal:
        """The solution within the arm's limits whose largest joint move from `current` is the smallest."""
        q = inputs.joint_values("current", current, self.joint_names)
        rule = PostureRule.parse(posture, self.posture_words)
        rules = Rules(self.chain.bounds, rule, inputs.finite("min_dexterity", min_dexterity))
        arm, goal = (self, pose) if (pose := inputs.exact_pose(target)) else self._goal(target, q)
        return choose(arm, goal, q, rules)

    def solve_batch(self, targets: ArrayLike) -> BatchSolutions:
        """`solve` for each of n points or poses. Rows of `q` that are not `valid` hold zeros."""
        if not self.for_points.takes_pose and self.takes_pose and inputs.finite_array("targets", targets).ndim == 2:
            return self.for_points.solve_batch(targets)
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
        """Every solution, once each, in a stable order. Of the goal's rotation, only the `hold` counts."""

    @abstractmethod
    def posture_at(self, q: Sequence[float]) -> str:
        """The posture words of any joint values, as `solutions` would give them."""

    @abstractmethod
    def dexterity_at(self, q: Sequence[float]) -> float: ...

    def to_driver(self, q: Sequence[float]) -> Joints:
        """Joint values of the model, in the terms of this arm's drivers."""
        return tuple(q)

    def hand_at(self, q: Joints) -> Vector:
        return self.chain.skeleton(q).hand.translation

    def offers(self, goal: Transform, seed: Joints, bounds: Bounds, anchor: Joints | None) -> Iterable[list[Solution]]:
        """Solutions to choose from. A search offers more for as long as the ones before are turned down.

        `anchor` is where the arm was sent before. What the goal leaves open stays near that, so that it cannot drift.
        """
        return [self.solutions(goal, seed)]

    def follow(self, goal: Transform, here: Solution, anchor: Joints | None) -> list[Solution]:
        """Solutions for a goal close by, with at least those that continue from `here`."""
        return self.solutions(goal, here.q)

    def refine(self, goal: Transform, guess: Solution) -> Solution | None:
        """The solution with the guess's words that lies close by it, where that is found sooner than by `follow`."""
        return None

    def turn_left(self, q: Joints, goal: Transform) -> float:
        """The angle between the hand at q and what the arm makes of the goal's orientation."""
        if self.pitch_weights:
            return abs(wrap(sum(map(mul, self.pitch_weights, q)) - self.pitch))
        return math.hypot(*self.hold.error(self.chain.skeleton(q), goal)[3:])

    def rolls_over(self, q: Joints, current: Joints) -> bool:
        """Whether a hand that `holds_pitch` would go the long way round to it."""
        return abs(sum(w * (a - b) for w, a, b in zip(self.pitch_weights or (), q, current))) > math.pi + TIE

    def why_not(self, goal: Transform) -> Refusal:
        """The refusal for a goal that has no solution."""
        distance = math.dist(goal.translation, self.chain.start)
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
        links = [*(joint.origin for joint in self.chain.moving[1:]), self.chain.last_from_hand]
        return sum(math.hypot(*link.translation) for link in links) + sum(self.chain.strokes())

    @cached_property
    def hand_axis(self) -> Vector:
        """The way that the hand points, in its own frame."""
        return hand_axis(self.chain)

    def _solve_many(self, targets: np.ndarray, batch: BatchSolutions) -> np.ndarray:
        """Fills in the batch for the targets that a closed form solves all at once, and marks those left.

        Targets are 4x4 poses if the arm takes poses, and else points. Singular ones are best left to `solve`.
        """
        return np.ones(len(targets), dtype=bool)

    def _goal(self, target: ArrayLike, seed: Joints | None) -> tuple[Arm, Transform]:
        """The goal, and the arm that solves it."""
        position, rotation = inputs.point_or_pose(target, self.plane is not None)
        if rotation is not None:
            return self, Transform(rotation, position)
        if self.for_points.takes_pose:
            if seed is None:
                raise Ik2linkError("this arm needs a 4x4 pose, or a seed whose hand orientation it can keep")
            rotation = self.chain.skeleton(seed).hand.rotation
        return self.for_points, Transform(rotation or NO_ROTATION, position)


def millimetre_hint(distance: float, reach: float) -> str:
    """Empty unless the target is far out, but a thousandth of it would be about right."""
    return "; this looks like millimetres, and targets are in metres" * (20 * reach < distance < 5000 * reach)


def cannot_hold(angle: float, tolerance: float) -> Refusal:
    return Refusal.of(
        "orientation",
        "the nearest orientation that the arm can hold there is {angle:.4f} {angle.unit} from the one asked for, "
        "past orientation_tolerance {most:g} {most.unit}; turn the hand, or move the target",
        angle=Quantity(angle, "rad"),
        most=Quantity(tolerance, "rad"),
    )


def off_plane(height: float, tolerance: float) -> Refusal:
    return Refusal.of(
        "off_plane",
        "target is {height:.4g} {height.unit} off the plane that the arm moves in, and may be {most:g} {most.unit} off",
        height=Quantity(abs(height)),
        most=Quantity(tolerance),
    )
