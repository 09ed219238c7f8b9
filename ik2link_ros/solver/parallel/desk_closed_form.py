"""The usual case of a desk arm's whole pose: the arm holds it exactly, away from its first axis. It is written flat."""

from math import atan2, cos, hypot, pi, sin, sqrt, tau

from ..axes import into_upright
from ..families.turret import side_word
from ..families.two_link import bend, elbow_word
from ..geometry import Transform
from ..results import Solution
from .ideal import IdealParallel

HELD = 1e-11
"""An orientation that is missed by less is held exactly."""


class DeskPoseClosedForm:
    """The last link's place gives the yaw, its rotation the tilt and the roll, and two links do the rest."""

    def __init__(self, ideal: IdealParallel, near_axis: float) -> None:
        self._turn, origin = into_upright(ideal.base_from_upright)
        last = ideal.last_from_hand.inverse()
        self._places = (*origin, *last.translation, *last.rotation)
        self._sizes = (ideal.forward, ideal.upper, ideal.fore, *ideal.to_roll, near_axis)
        self._count = len(ideal.senses)
        offsets = [(pi + sense * zero) % tau + 3 * tau for sense, zero in zip(ideal.senses, ideal.zeros)]
        self._to_joints = (*(*ideal.senses, 1.0)[:5], *(*offsets, 0.0)[:5])

    def solve(self, goal: Transform) -> list[Solution]:
        """Empty in any other case."""
        (r0, r1, r2, r3, r4, r5, r6, r7, r8), (hx, hy, z) = goal if self._turn is None else self._turn @ goal
        x0, y0, z0, wx, wy, wz, ax, bx, _, ay, by, _, az, bz, _ = self._places
        forward, upper, fore, ahead, sideways, above, near_axis = self._sizes
        s1, s2, s3, s4, s5, k1, k2, k3, k4, k5 = self._to_joints
        # The hand's place, the last link's, and that link's x and y axes as a and b.
        hx, hy = hx - x0, hy - y0
        x, y = hx + r0 * wx + r1 * wy + r2 * wz, hy + r3 * wx + r4 * wy + r5 * wz
        z += r6 * wx + r7 * wy + r8 * wz - z0
        ax, ay, az = r0 * ax + r1 * ay + r2 * az, r3 * ax + r4 * ay + r5 * az, r6 * ax + r7 * ay + r8 * az
        bx, by, bz = r0 * bx + r1 * by + r2 * bz, r3 * bx + r4 * by + r5 * bz, r6 * bx + r7 * by + r8 * bz
        radius = hypot(x, y)
        if not near_axis + abs(sideways) < radius < 1e100:
            return []
        distance, bearing = sqrt((radius - sideways) * (radius + sideways)), atan2(y, x)

        solutions, count = [], self._count
        for out in (distance, -distance):
            yaw = bearing - atan2(sideways, out)
            c, s = cos(yaw), sin(yaw)
            cos_tilt = c * ax + s * ay
            roll = atan2(cos_tilt * bz - az * (c * bx + s * by), c * by - s * bx)
            if abs(c * ay - s * ax) > HELD or (count == 4 and abs(roll) > HELD):
                continue
            wrist_out, wrist_up = out - forward - ahead * cos_tilt + above * az, z - ahead * az - above * cos_tilt
            if abs(wrist_out) + abs(wrist_up) < 1e-6:
                return []  # equal links that fold leave the shoulder free
            q1, q5, side = pi - (k1 - s1 * yaw) % tau, pi - (k5 - s5 * roll) % tau, side_word(hx * c + hy * s)
            tilt = atan2(az, cos_tilt)
            for shoulder, elbow in bend(upper, fore, wrist_out, wrist_up, 0.0):
                q2, q3 = pi - (k2 - s2 * shoulder) % tau, pi - (k3 - s3 * elbow) % tau
                q = (q1, q2, q3, pi - (k4 - s4 * (tilt - shoulder - elbow)) % tau, q5)
                solutions.append(tuple.__new__(Solution, (q[:count], side + elbow_word(elbow))))
        return solutions
