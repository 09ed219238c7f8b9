"""Newton's method on six turning joints, for many rows of joint values at once."""

import math
from operator import add

import numpy as np

from ..chain import Chain
from ..checkpoints import checkpoint
from ..geometry import Transform, Z
from ..jacobian import jacobian, pose_error
from ..results import Joints
from .base import EXACT

_QUARTERS = np.round([Transform.about(Z, angle).matrix() for angle in (0.0, np.pi / 2, np.pi)])
_STILL = (_QUARTERS[0] + _QUARTERS[2]) / 2
_TURN = np.array([_STILL, _QUARTERS[0] - _STILL, _QUARTERS[1] - _STILL]).reshape(3, 16)
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(9, 3)
"""Takes the outer product of two vectors to their cross product."""
_SIGNS = np.diag([1.0] * 6 + [-1.0] * 6)

_MOST_GAIN = 1e5
"""Where the joints must move this much more than the hand, a solution counts as singular."""

_LOST = 0.1
"""A row that misses by this much after a plain step was not near a solution."""

_LONGEST_STEP = 0.5
_HOPEFUL = 5e-3
"""A row that has missed by less gets more steps without gain: it may be in a curved valley, or between two
solutions that lie close together."""
_MOST_STEPS = 60


def trigonometric(angles: np.ndarray) -> np.ndarray:
    """1, cos and sin of each angle, along a new last axis."""
    parts = np.empty((*angles.shape, 3))
    parts[..., 0], parts[..., 1], parts[..., 2] = 1.0, np.cos(angles), np.sin(angles)
    return parts


def turning(links: np.ndarray) -> np.ndarray:
    """For each 4x4 link: what 1, cos θ and sin θ multiply in Rz(θ) · link, flattened."""
    return (_TURN.reshape(3, 4, 4) @ links[..., None, :, :]).reshape(*links.shape[:-2], 3, 16)


def _damped_steps(jacobians: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Damped least squares. Damping that fades with the error converges even onto a curve of solutions.

    It is solved as one 12x12 system, since JᵀJ would lose the digits that matter near a singular pose.
    """
    damping = 0.1 * np.sqrt((errors * errors).sum(axis=1, keepdims=True)) + 1e-11
    system = damping * _SIGNS
    system[:, :6, 6:], system[:, 6:, :6] = jacobians, jacobians.swapaxes(1, 2)
    return np.linalg.solve(system, np.concatenate((errors, np.zeros_like(errors)), axis=1))[:, 6:, 0]


def continued(chain: Chain, goal: Transform, q: Joints) -> Joints | None:
    """The solution that plain steps from q close in on, if they do. For one row, plain floats are the quicker."""
    last = math.inf
    while True:
        skeleton = chain.skeleton(q)
        error = pose_error(skeleton.hand, goal)
        if (miss := math.hypot(*error)) <= EXACT:
            return q
        if not miss < last / 2:
            return None
        try:
            step = np.linalg.solve(jacobian(chain, skeleton, with_rotation=True).T, error)
        except np.linalg.LinAlgError:
            return None
        q, last = tuple(map(add, q, step.tolist())), miss


class Newton:
    """`q` is [row, joint]; `goals` is one 4x4 pose, or one for each row."""

    def __init__(self, chain: Chain) -> None:
        links = np.array([link.matrix() for link in chain.links])
        self._base, self._links = links[0], turning(links[1:])
        self._size = float(np.linalg.norm(links[1:, :3, 3], axis=1).sum()) or 1.0
        self.converged = 2e-14 * max(1.0, self._size + float(np.abs(links[0, :3, 3]).max()))
        """A miss that is only rounding."""

    def frames(self, q: np.ndarray) -> np.ndarray:
        """[joint, row, 4, 4]: a frame on each joint's axis, which is its z; then the hand's."""
        steps = (trigonometric(q.T) @ self._links).reshape(6, -1, 4, 4)
        frames = np.empty((7, len(q), 4, 4))
        frames[0] = self._base
        for joint in range(6):
            np.matmul(frames[joint], steps[joint], out=frames[joint + 1])
        return frames

    def misses(self, frames: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """For each row, a bound on how far the hand is from the goal, in metres and in radians."""
        gap = (frames[6] - goals).reshape(-1, 16)
        return np.sqrt((gap * gap).sum(axis=1))

    def jacobians(self, frames: np.ndarray) -> np.ndarray:
        """[row, 6, joint]: the hand's velocity, in sizes of the arm, and then its spin."""
        axes, levers = frames[:6, :, :3, 2], (frames[6, :, :3, 3] - frames[:6, :, :3, 3]) / self._size
        velocities = (axes[..., :, None] * levers[..., None, :]).reshape(6, -1, 9) @ _CROSS
        return np.concatenate((velocities, axes), axis=2).transpose(1, 2, 0)

    def polish(self, q: np.ndarray, goals: np.ndarray, most_steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Plain steps, from nearby. Gives q, and which rows have converged to a regular solution."""
        frames = self.frames(q)
        for _ in range(most_steps):
            checkpoint()
            try:
                inverses = np.linalg.inv(self.jacobians(frames))
            except np.linalg.LinAlgError:
                return q, np.zeros(len(q), dtype=bool)
            q = q + (inverses @ self._errors(frames, goals))[..., 0]
            frames = self.frames(q)
            misses = self.misses(frames, goals)
            done = misses <= self.converged
            if (done | (misses > _LOST)).all():
                break
        return q, done & (np.abs(inverses).max(axis=(1, 2)) < _MOST_GAIN)

    def settle(self, q: np.ndarray, goal: np.ndarray, free: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Damped steps, from anywhere, and to singular solutions too. Gives each row's best q, and its miss.

        Only the joints that are `free`, a mask shaped like q, move.
        """
        best, least = q.copy(), np.full(len(q), np.inf)
        rows, waited = np.arange(len(q)), np.zeros(len(q))
        for _ in range(_MOST_STEPS):
            checkpoint()
            frames = self.frames(q)
            misses = self.misses(frames, goal)
            waited = np.where(misses < 0.7 * least[rows], 0, waited + 1)
            better = misses < least[rows]
            best[rows[better]], least[rows[better]] = q[better], misses[better]
            patience = np.where(least[rows] > _HOPEFUL, 3, np.where(misses > self.converged, 8, 1))
            going = (misses > self.converged / 8) & (waited < patience)
            if not going.any():
                break
            q, rows, waited, frames = q[going], rows[going], waited[going], frames[:, going]
            jacobians = self.jacobians(frames) * (1.0 if free is None else free[rows, None, :])
            steps = _damped_steps(jacobians, self._errors(frames, goal))
            q = q + steps / np.maximum(1.0, np.abs(steps).max(axis=1, keepdims=True) / _LONGEST_STEP)
        return best, least

    def _errors(self, frames: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """[row, 6, 1]: the small motion that takes the hand to the goal, in the units of `jacobians`."""
        hands = frames[6]
        shifts = (goals[..., :3, 3] - hands[:, :3, 3]) / self._size
        turns = (hands[:, :3, :3] @ goals[..., :3, :3].swapaxes(-1, -2)).reshape(-1, 9) @ _CROSS / 2
        return np.concatenate((shifts, turns), axis=1)[..., None]
