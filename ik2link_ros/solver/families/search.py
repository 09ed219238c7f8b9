"""Any chain, by a damped Jacobian search."""

import math
import random
from collections.abc import Iterator, Sequence

import numpy as np

from ..arm import Arm, off_plane
from ..chain import Bounds, Chain
from ..checkpoints import checkpoint
from ..geometry import Transform, wrap
from ..jacobian import Dexterity, jacobian, pose_error, random_joints
from ..results import Joints, Refusal, Solution
from .two_link import RIM

RESTARTS = 100
MOST_OFFERS = 12
_MOST_STEPS = 80
_CONVERGED = 1e-12
_NEARBY = 0.3
"""A solution that no joint moves farther than this to reach continues from the seed."""


class Search(Arm):
    """It finds a solution near the seed, not all of them, and its giving up proves nothing."""

    family = "a chain solved by numerical search"
    most_solutions = 1

    def __init__(self, chain: Chain) -> None:
        super().__init__(chain)
        self.plane = None if self.takes_pose else chain.plane()
        self._dexterity = Dexterity(chain)
        # Metres count in this unit against radians, so that a small arm converges as a large one does.
        size = min(max(self.reach / 2, 1e-3), 1e3)
        self._weights = np.array([1 / size] * 3 + [1.0] * 3 * self.takes_pose)
        self._strides = np.array([size if joint.sliding else 1.0 for joint in chain.joints])
        self._scales = np.outer(self._strides, self._weights)
        self._identity = np.eye(len(chain.joints))

    def solutions(self, goal: Transform, seed: Joints) -> list[Solution]:
        """One solution: inside the limits, unless one just past them continues from the seed, or none is."""
        if self._plainly_unreachable(goal):
            return []
        found = self._descend(goal, seed, self.chain.bounds)
        if found is None or not _nearby(found, seed):
            unbounded = self._descend(goal, seed, [(-math.inf, math.inf)] * len(seed))
            if unbounded and _nearby(unbounded, seed):
                found = unbounded
            found = found or next(self._restarts(goal, self.chain.bounds), unbounded)
        return [self._solution(found)] if found else []

    def offers(self, goal: Transform, seed: Joints, bounds: Bounds) -> Iterator[list[Solution]]:
        if self._plainly_unreachable(goal):
            return
        offered: list[Joints] = []
        if first := self._descend(goal, seed, bounds):
            offered.append(first)
            yield [self._solution(first)]
        for _, q in zip(range(MOST_OFFERS - len(offered)), self._restarts(goal, bounds)):
            if all(math.dist(q, other) > 1e-4 for other in offered):
                offered.append(q)
                yield [self._solution(q)]

    def posture_at(self, q: Sequence[float]) -> str:
        return ""

    def dexterity_at(self, q: Sequence[float]) -> float:
        return self._dexterity(q)

    def why_not(self, goal: Transform) -> Refusal:
        if self.plane and abs(height := self.plane.height(goal.translation)) > RIM:
            return off_plane(height, RIM)
        if self._plainly_unreachable(goal):
            return super().why_not(goal)
        x, y, z = goal.translation
        return Refusal.of(
            "not_found",
            "a search from {starts} starts found no way {destination} inside the joint limits, though there may be "
            "one; move the target" + ", or turn the hand" * self.takes_pose,
            starts=RESTARTS + 1,
            destination=f"to ({x:.3f}, {y:.3f}, {z:.3f})",
        )

    def _plainly_unreachable(self, goal: Transform) -> bool:
        if self.plane and abs(self.plane.height(goal.translation)) > RIM:
            return True
        return math.dist(goal.translation, self.chain.joints[0].origin.translation) > self.reach + RIM

    def _restarts(self, goal: Transform, bounds: Bounds) -> Iterator[Joints]:
        generator = random.Random(0)
        for _ in range(RESTARTS):
            if found := self._descend(goal, random_joints(bounds, self.chain, generator), bounds):
                yield found

    def _descend(self, goal: Transform, start: Joints, bounds: Bounds) -> Joints | None:
        """Levenberg–Marquardt steps until the hand is on the goal, or None if they stop gaining on it."""
        lower, upper = np.array(bounds).T
        q = np.minimum(np.maximum(self._turned_inside(start, bounds), lower), upper)
        best, least, costs = None, RIM, []
        for _ in range(_MOST_STEPS):
            checkpoint()
            values = tuple(q.tolist())
            skeleton = self.chain.skeleton(values)
            error = pose_error(skeleton.hand, goal)[: len(self._weights)]
            if (miss := math.hypot(*error)) <= least:
                best, least = values, miss
            weighted = self._weights * error
            costs.append(float(weighted @ weighted))
            if miss <= _CONVERGED or (len(costs) > 5 and min(costs[-4:]) > 0.7 * min(costs[:-4])):
                break
            rows = jacobian(self.chain, skeleton, self.takes_pose) * self._scales
            # Damping that fades with the error keeps far steps short, and still converges at a singular pose.
            step = self._step(rows, weighted, 0.1 * costs[-1] + 1e-14, lower - q, upper - q)
            q = np.minimum(np.maximum(q + step, lower), upper)
        return best

    def _step(
        self, rows: np.ndarray, error: np.ndarray, damping: float, least: np.ndarray, most: np.ndarray
    ) -> np.ndarray:
        """The damped least-squares step. A joint that would pass a limit stops on it, and the rest make up."""
        held = np.zeros(len(rows))
        for _ in range(3):
            step = held + self._strides * np.linalg.solve(rows @ rows.T + damping * self._identity, rows @ error)
            excess = np.minimum(np.maximum(step, least), most) - step
            if not excess.any():
                break
            stopped = excess != 0.0
            move = (step + excess - held) * stopped
            held, error, rows = held + move, error - (move / self._strides) @ rows, rows * ~stopped[:, None]
        return step

    def _turned_inside(self, q: Joints, bounds: Bounds) -> list[float]:
        """The same pose, with any joint that is past a limit shifted by whole turns to be nearest its range."""
        inside = []
        for joint, value, (lower, upper) in zip(self.chain.joints, q, bounds):
            if not joint.sliding and not lower <= value <= upper:
                half = min(upper - lower, math.tau) / 2
                middle = lower + half if value < lower else upper - half
                value = middle + wrap(value - middle)
            inside.append(value)
        return inside

    def _solution(self, q: Joints) -> Solution:
        return Solution(tuple(v if joint.sliding else wrap(v) for joint, v in zip(self.chain.joints, q)), "")


def _nearby(q: Joints, seed: Joints) -> bool:
    return all(abs(wrap(value - start)) <= _NEARBY for value, start in zip(q, seed))
