"""The classic industrial arm, as a few lengths and angles, and fitting it to a chain.

Axis 2 is square to axis 1 and parallel to axis 3. Axis 4 is square to axis 3, and axes 4, 5 and 6 meet at
right angles in the wrist. In the upright frame (origin on axis 1, level with the shoulder; z up) the pose is

    Rz(yaw) · T(forward, sideways, 0) · Lift(shoulder) · T(upper, 0, 0) · Lift(elbow) · T(fore, 0, 0)
        · Lift(droop) · Rx(roll) · Lift(bend) · Rx(spin) · wrist_from_hand

where Lift turns about −y. Each of these six angles is sense × the chain's joint value + zero.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..chain import Chain
from ..geometry import ORIGIN, Transform, along, cross, dot, unit
from ..results import Joints
from .anatomy import Anatomy


class IdealWrist(NamedTuple):
    base_from_upright: Transform
    forward: float
    sideways: float
    upper: float
    fore: float
    """From the elbow's axis straight to the wrist."""
    droop: float
    """From that line to axis 4."""
    senses: Joints
    zeros: Joints
    wrist_from_hand: Transform

    @staticmethod
    def fit(chain: Chain) -> IdealWrist | None:
        """The ideal arm that agrees with the chain at its zero pose. `misfit` tells if it does elsewhere."""
        anatomy = Anatomy(chain)
        points, axes, hand = chain.skeleton([0.0] * 6)
        axes = [along(ORIGIN, axis, sense) for axis, sense in zip(axes, anatomy.senses)]
        if abs(dot(axes[0], axes[1])) > 0.1:
            return None
        x = unit(cross(axes[0], axes[1]))
        y = cross(axes[0], x)
        # The upright frame is the base's own wherever it can be, which saves a rotation for each target.
        z_up = Transform.z_onto(axes[0])
        base_from_upright = Transform(z_up.rotation, anatomy.shoulder)
        facing = Transform(tuple(part for row in zip(x, y, axes[0]) for part in row), anatomy.shoulder).inverse()
        ahead_x, ahead_y, _ = z_up.inverse().rotate(x)

        (sx, _, sz), (ex, _, ez), (wx, wy, wz) = map(facing.apply, (points[1], points[2], anatomy.wrist))
        upper, fore = math.hypot(ex - sx, ez - sz), math.hypot(wx - ex, wz - ez)
        if min(upper, fore) < 1e-6:
            return None
        fourth, fifth, sixth = map(facing.rotate, axes[3:])
        shoulder, to_wrist = math.atan2(ez - sz, ex - sx), math.atan2(wz - ez, wx - ex)
        elevation = math.atan2(fourth[2], fourth[0])
        _, fifth_y, fifth_z = _lift(-elevation).rotate(fifth)
        roll = math.atan2(-fifth_z, -fifth_y)
        bend = math.atan2(dot(cross(fourth, sixth), fifth), dot(fourth, sixth))
        zeros = (math.atan2(ahead_y, ahead_x), shoulder, to_wrist - shoulder, roll, bend, 0.0)

        sizes = (sx, wy, upper, fore, elevation - to_wrist)
        bare = IdealWrist(base_from_upright, *sizes, anatomy.senses, zeros, Transform())
        return bare._replace(wrist_from_hand=bare.hand([0.0] * 6).inverse() @ hand)

    def angles(self, q: Sequence[float]) -> list[float]:
        """Yaw, shoulder, elbow, roll, bend and spin."""
        return [sense * value + zero for value, sense, zero in zip(q, self.senses, self.zeros)]

    def hand(self, q: Sequence[float]) -> Transform:
        yaw, shoulder, elbow, roll, bend, spin = self.angles(q)
        return (
            self.base_from_upright
            @ Transform.from_rpy(rpy=(0.0, 0.0, yaw))
            @ _lift(shoulder, self.forward, self.sideways)
            @ _lift(elbow, self.upper)
            @ _lift(self.droop, self.fore)
            @ Transform.from_rpy(rpy=(roll, 0.0, 0.0))
            @ Transform.from_rpy(rpy=(spin, -bend, 0.0))
            @ self.wrist_from_hand
        )

    def wrist_in_hand(self) -> Transform:
        """The wrist's frame from the hand's: x along axis 6, and the origin where the three axes meet."""
        return self.wrist_from_hand.inverse()


def _lift(angle: float, forward: float = 0.0, sideways: float = 0.0) -> Transform:
    return Transform.from_rpy((forward, sideways, 0.0), (0.0, -angle, 0.0))
