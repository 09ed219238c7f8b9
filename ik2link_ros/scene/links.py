"""Where each link of the arm is in the world, and how fast the joints can move it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..solver.chain import Bounds, Chain, Joint
from ..solver.geometry import Transform, Vector
from ..solver.results import Joints

WORLD = 0

Coupling = tuple[int, float, float]
"""The index of a driven joint, a multiplier and an offset."""


class Branch(NamedTuple):
    """A joint that the arm's own joints move, on the chain or off it. Branch k − 1 moves link k."""

    parent: int
    joint: Joint
    coupling: Coupling


def branches_of(chain: Chain) -> list[Branch]:
    return [Branch(parent, *pair) for parent, pair in enumerate(zip(chain.moving, chain.couplings))]


class Links:
    """A tree of frames, with the world first. Each is turned so that its joint works along z."""

    def __init__(self, branches: Sequence[Branch], bounds: Bounds, world_from_base: Transform) -> None:
        self.joint_count = len(bounds)
        self.frame_from_link = [world_from_base]
        """For each link, from its frame as a URDF has it. The first is the arm's base."""
        self._steps: list[tuple[int, Transform, bool, Coupling]] = []
        self.strokes, self._lineages = [0.0], [list[int]()]
        for parent, joint, (driven, multiplier, offset) in branches:
            onto_axis = Transform.z_onto(joint.axis)
            step = self.frame_from_link[parent] @ joint.origin @ onto_axis
            self._steps.append((parent, step, joint.sliding, (driven, multiplier, offset)))
            self.frame_from_link.append(onto_axis.inverse())
            self._lineages.append([len(self._steps), *self._lineages[parent]])
            # An arm may be found a little past its limits, so a stroke is taken generously.
            ends = (abs(multiplier * end + offset) + 0.05 * abs(multiplier) for end in bounds[driven])
            self.strokes.append(max(ends) if joint.sliding else 0.0)
        self._matrices = [step.matrix().T for _, step, _, _ in self._steps]

    def __len__(self) -> int:
        return len(self.frame_from_link)

    def at(self, q: Joints) -> list[Transform]:
        frames = [Transform()]
        for parent, step, sliding, (driven, multiplier, offset) in self._steps:
            (a, b, c, d, e, f, g, h, i), (x, y, z) = frames[parent] @ step if parent else step
            value = multiplier * q[driven] + offset
            if sliding:
                x, y, z = x + c * value, y + f * value, z + i * value
            else:
                cos, sin = math.cos(value), math.sin(value)
                a, b = a * cos + b * sin, b * cos - a * sin
                d, e = d * cos + e * sin, e * cos - d * sin
                g, h = g * cos + h * sin, h * cos - g * sin
            frames.append(Transform((a, b, c, d, e, f, g, h, i), (x, y, z)))
        return frames

    def at_many(self, poses: np.ndarray) -> np.ndarray:
        """For n poses, an array (3, 4 × links, n): the coordinates of each frame's three axes and its origin."""
        frames = np.empty((len(self), 4, 3, len(poses)))
        frames[WORLD] = np.eye(4, 3)[:, :, None]
        for frame, matrix, (parent, _, sliding, coupling) in zip(frames[1:], self._matrices, self._steps):
            np.matmul(matrix, frames[parent].reshape(4, -1), out=frame.reshape(4, -1))
            values = coupling[1] * poses[:, coupling[0]] + coupling[2]
            if sliding:
                frame[3] += values * frame[2]
            else:
                turned = frame[:2] * np.sin(values)
                frame[:2] *= np.cos(values)
                frame[0] += turned[1]
                frame[1] -= turned[0]
        return frames.reshape(-1, 3, len(poses)).transpose(1, 0, 2)

    def levers(self, link: int, points: Sequence[Vector], seen_from: int = WORLD) -> list[float]:
        """For each driven joint, the most that a unit of its move takes any of these points of a link.

        Joints that also carry the link `seen_from` do not count.
        """
        levers = [0.0] * self.joint_count
        lever, reach = max(math.hypot(x, y) for x, y, _ in points), max(math.hypot(*point) for point in points)
        for index in self._lineages[link]:
            if index in self._lineages[seen_from]:
                break
            _, (_, (x, y, z)), sliding, (driven, multiplier, _) = self._steps[index - 1]
            levers[driven] += abs(multiplier) * (1.0 if sliding else lever)
            reach += self.strokes[index]
            lever, reach = math.hypot(x, y) + reach, math.hypot(x, y, z) + reach
        return levers
