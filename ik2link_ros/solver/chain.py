"""A chain of joints: all that keep-outs and views know of an arm."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .geometry import NO_ROTATION, Plane, Transform, Vector, cross, dot, unit

Bounds = Sequence[tuple[float, float]]
"""The lowest and highest position of each joint; infinite where there is no limit."""


@dataclass(frozen=True)
class Joint:
    """A joint as URDF has it: `origin` places it on the link before, and `axis` is in its own frame."""

    name: str
    origin: Transform
    axis: Vector
    sliding: bool = False
    lower: float = -math.inf
    upper: float = math.inf
    max_velocity: float = math.inf

    @property
    def unit(self) -> str:
        return "m" if self.sliding else "rad"

    def motion(self, value: float) -> Transform:
        """Where the joint puts its link, from where it has it at zero."""
        if self.sliding:
            x, y, z = self.axis
            return Transform(translation=(x * value, y * value, z * value))
        return Transform.about(self.axis, value)


class Skeleton(NamedTuple):
    """The chain at one pose, in the base frame."""

    points: list[Vector]
    """Each joint's origin (for a sliding joint, the end that slides), then the hand."""
    axes: list[Vector]
    hand: Transform


class Chain:
    """Joints from the base outward, and the hand on the last link."""

    def __init__(self, joints: Sequence[Joint], last_from_hand: Transform) -> None:
        self.joints = tuple(joints)
        self.last_from_hand = last_from_hand
        self.bounds: Bounds = tuple((joint.lower, joint.upper) for joint in joints)

        self.links: list[Transform] = []
        """From the base to the first joint, from each joint to the next, and from the last to the hand.

        Each joint's frame is turned so that the joint works along z, which makes a step of `skeleton` cheap.
        """
        undo = Transform()
        for joint in joints:
            onto_axis = Transform.z_onto(joint.axis)
            self.links.append(undo @ joint.origin @ onto_axis)
            undo = onto_axis.inverse()
        self.links.append(undo @ last_from_hand)
        slides = [*(joint.sliding for joint in joints), False]
        self._steps = [(*link.rotation, *link.translation, slide) for link, slide in zip(self.links, slides)]

    def skeleton(self, q: Sequence[float]) -> Skeleton:
        """Forward kinematics."""
        a, b, c, d, e, f, g, h, i = NO_ROTATION
        x = y = z = 0.0
        points, axes = [], []
        for (r0, r1, r2, r3, r4, r5, r6, r7, r8, dx, dy, dz, sliding), value in zip(self._steps, (*q, 0.0)):
            x += a * dx + b * dy + c * dz
            y += d * dx + e * dy + f * dz
            z += g * dx + h * dy + i * dz
            a, b, c = a * r0 + b * r3 + c * r6, a * r1 + b * r4 + c * r7, a * r2 + b * r5 + c * r8
            d, e, f = d * r0 + e * r3 + f * r6, d * r1 + e * r4 + f * r7, d * r2 + e * r5 + f * r8
            g, h, i = g * r0 + h * r3 + i * r6, g * r1 + h * r4 + i * r7, g * r2 + h * r5 + i * r8
            if sliding:
                x, y, z = x + c * value, y + f * value, z + i * value
            elif value:
                cos, sin = math.cos(value), math.sin(value)
                a, b = a * cos + b * sin, b * cos - a * sin
                d, e = d * cos + e * sin, e * cos - d * sin
                g, h = g * cos + h * sin, h * cos - g * sin
            points.append((x, y, z))
            axes.append((c, f, i))
        return Skeleton(points, axes[:-1], Transform((a, b, c, d, e, f, g, h, i), (x, y, z)))

    def plane(self) -> Plane | None:
        """The plane that the hand stays in, if all joints turn about its normal or slide across it."""
        _, axes, hand = self.skeleton([0.0] * len(self.joints))
        turning = [axis for joint, axis in zip(self.joints, axes) if not joint.sliding]
        crossings = (cross(a, b) for a in axes for b in axes)
        normal = turning[0] if turning else max(crossings, key=lambda n: math.hypot(*n))
        if math.hypot(*normal) < 1e-6:
            return None
        normal = unit(normal)
        for joint, axis in zip(self.joints, axes):
            if (abs(dot(axis, normal)) if joint.sliding else math.hypot(*cross(axis, normal))) > 3e-10:
                return None
        return Plane(normal, dot(normal, hand.translation))

    def levers(self, bounds: Bounds | None = None) -> list[list[float]]:
        """`levers[p][j]` bounds how far point p of the skeleton moves for a unit move of joint j.

        It holds at every pose with the sliding joints inside `bounds`.
        """
        offsets = [*(joint.origin.translation for joint in self.joints), self.last_from_hand.translation]
        strokes = [
            max(abs(lower), abs(upper)) if joint.sliding else 0.0
            for joint, (lower, upper) in zip(self.joints, bounds or self.bounds)
        ]

        def lever(point: int, index: int) -> float:
            joint = self.joints[index]
            if joint.sliding:
                return float(point >= index)
            if point <= index:
                return 0.0
            first, *rest = offsets[index + 1 : point + 1]
            off_axis = math.hypot(*cross(joint.axis, first))
            return off_axis + sum(math.hypot(*link) for link in rest) + sum(strokes[index + 1 : point + 1])

        return [[lever(p, j) for j in range(len(self.joints))] for p in range(len(offsets))]
