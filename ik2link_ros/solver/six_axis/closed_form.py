"""The solutions of an `IdealWrist` for one pose, in plain floats.

This is the solver's hottest code, so it is written flat: a call or a tuple here costs as much as a joint.
"""

from collections.abc import Sequence
from math import atan2, cos, hypot, pi, sin, sqrt, tau

from ..axes import into_upright
from ..geometry import Transform, wrap
from ..posture import ELBOW, SIDE, WRIST
from ..results import Joints, Solution
from .anatomy import ON_AXIS, POSTURES
from .base import EXACT
from .ideal_wrist import IdealWrist

_ROUNDING = 1e-13
"""A wrist this little inside an edge of its reach, in metres, is on that edge."""

_Words = list[tuple[str, ...]]
"""The postures of one side: for each bend of the elbow, those of each bend of the wrist."""

_FRONT, _BACK, _ON_EDGE = (
    [tuple(POSTURES[side, elbow, wrist] for wrist in (*WRIST, "")) for elbow in (*ELBOW, "stretched", "folded")]
    for side in (*SIDE, "")
)


class ClosedForm:
    """The wrist's place gives yaw, shoulder and elbow. What is left of the rotation gives the other three."""

    def __init__(self, ideal: IdealWrist) -> None:
        self._ideal = ideal
        self._turn, self._origin = into_upright(ideal.base_from_upright)
        wrist = ideal.wrist_in_hand()
        self._wrist = (*wrist.translation, *wrist.rotation[0::3], *wrist.rotation[1::3])
        upper, fore = ideal.upper, ideal.fore
        ring = (upper + fore, abs(upper - fore), (upper - fore) * (upper + fore))
        self._sizes = (ideal.forward, ideal.sideways, abs(ideal.sideways), ideal.droop, *ring)
        # A joint's value in (−π, π] is π − (k − sense × angle) % 2π. Whole turns in k keep that operand
        # positive, where % is exact and never rounds up to 2π.
        offsets = ((pi + sense * zero) % tau + tau for sense, zero in zip(ideal.senses, ideal.zeros))
        self._to_joints = (*ideal.senses, *offsets)

    def solve(self, goal: Transform, seed: Joints) -> tuple[list[Solution], float]:
        """The solutions, and a margin: the least distance of any branch from a singular pose.

        The margin is in metres from an edge of the reach, on either side of it, or the sine of the bend.
        """
        (r0, r1, r2, r3, r4, r5, r6, r7, r8), (x, y, z) = goal if self._turn is None else self._turn @ goal
        forward, sideways, offset, droop, outer, inner, squares = self._sizes
        s1, s2, s3, s4, s5, s6, k1, k2, k3, k4, k5, k6 = self._to_joints
        wx, wy, wz, ax, ay, az, bx, by, bz = self._wrist
        x0, y0, z0 = self._origin
        # The wrist's place, the direction a of axis 6, and a direction b square to it that spins with the hand.
        x += r0 * wx + r1 * wy + r2 * wz - x0
        y += r3 * wx + r4 * wy + r5 * wz - y0
        z += r6 * wx + r7 * wy + r8 * wz - z0
        ax, ay, az = r0 * ax + r1 * ay + r2 * az, r3 * ax + r4 * ay + r5 * az, r6 * ax + r7 * ay + r8 * az
        bx, by, bz = r0 * bx + r1 * by + r2 * bz, r3 * bx + r4 * by + r5 * bz, r6 * bx + r7 * by + r8 * bz

        radius = hypot(x, y)
        margin = radius - offset
        facings: Sequence[tuple[float, float, _Words]]
        if margin > _ROUNDING and radius > ON_AXIS:
            out, bearing = sqrt(margin * (radius + offset)), atan2(y, x)
            aside = atan2(sideways, out)
            facings = (bearing - aside, out, _FRONT), (bearing + aside - pi, -out, _BACK)
        else:
            facings, margin = self._edge_facings(x, y, seed), abs(margin)

        solutions: list[Solution] = []
        new = tuple.__new__
        for yaw, out, (up, down, stretched, folded) in facings:
            out -= forward
            span = hypot(out, z)
            beyond, within = outer - span, span - inner
            slack = beyond if beyond < within else within
            if -margin < slack < margin:
                margin = abs(slack)
            bends: Sequence[tuple[float, float, tuple[str, ...]]]
            if slack > _ROUNDING:
                # The half-angle form of the law of cosines, as in `two_link.bend`.
                to_outer, to_inner = sqrt(beyond * (outer + span)), sqrt(within * (span + inner))
                elbow, rise = 2.0 * atan2(to_outer, to_inner), atan2(z, out)
                lift = atan2(to_outer * to_inner, span * span + squares)
                bends = (rise + lift, -elbow, up), (rise - lift, elbow, down)
            elif slack >= -EXACT:
                shoulder, elbow = self._edge_bend(out, z, seed)
                bends = ((shoulder, elbow, folded if elbow else stretched),)
            else:
                continue

            q1, c, s = pi - (k1 - s1 * yaw) % tau, cos(yaw), sin(yaw)
            a_out, a2 = c * ax + s * ay, c * ay - s * ax
            b_out, b2 = c * bx + s * by, c * by - s * bx
            for shoulder, elbow, (no_flip, flip, in_line) in bends:
                q2, q3 = pi - (k2 - s2 * shoulder) % tau, pi - (k3 - s3 * elbow) % tau
                # a and b in the forearm's frame, where axis 4 is the first coordinate.
                elevation = shoulder + elbow + droop
                c, s = cos(elevation), sin(elevation)
                a1, a3 = c * a_out + s * az, c * az - s * a_out
                b1, b3 = c * b_out + s * bz, c * bz - s * b_out
                sine = hypot(a2, a3)
                if sine < margin:
                    margin = sine
                if sine < 0.01:
                    if sine <= ON_AXIS:
                        solutions.append(Solution((q1, q2, q3, *self._wrist_in_line(a1, b2, b3, seed)), in_line))
                        continue
                    b1 = sine * sine * b1 - a1 * (a2 * b2 + a3 * b3)  # the same, but rounded as the roll is
                q4, bend = pi - (k4 - s4 * atan2(a2, -a3)) % tau, s5 * atan2(sine, a1)
                q6 = pi - (k6 - s6 * atan2(b1, a2 * b3 - a3 * b2)) % tau
                solutions.append(new(Solution, ((q1, q2, q3, q4, pi - (k5 + bend) % tau, q6), no_flip)))
                q4, q6 = q4 - pi if q4 > 0.0 else q4 + pi, q6 - pi if q6 > 0.0 else q6 + pi
                solutions.append(new(Solution, ((q1, q2, q3, q4, pi - (k5 - bend) % tau, q6), flip)))
        return solutions, margin

    def _edge_facings(self, x: float, y: float, seed: Joints) -> list[tuple[float, float, _Words]]:
        """The wrist is on the first axis, or as near as the sideways offset lets it be, or nearer still."""
        sideways = self._ideal.sideways
        if hypot(x, y) < abs(sideways) - EXACT:
            return []
        if abs(sideways) > ON_AXIS:
            return [(wrap(atan2(y, x) - atan2(sideways, 0.0)), 0.0, _ON_EDGE)]
        yaw = wrap(self._ideal.angles(seed)[0])
        return [(yaw, x * cos(yaw) + y * sin(yaw), _ON_EDGE)]

    def _edge_bend(self, out: float, up: float, seed: Joints) -> tuple[float, float]:
        """Shoulder and elbow, stretched or folded."""
        upper, fore, span = self._ideal.upper, self._ideal.fore, hypot(out, up)
        if span > max(upper, fore):
            return atan2(up, out), 0.0
        if span + abs(upper - fore) <= EXACT:
            return wrap(self._ideal.angles(seed)[1]), pi
        return atan2(up, out) if upper >= fore else atan2(-up, -out), pi

    def _wrist_in_line(self, a1: float, b2: float, b3: float, seed: Joints) -> Joints:
        """Joints 4 and 6 turn about one line, so 4 keeps its seed and 6 does the rest."""
        senses, zeros = self._ideal.senses, self._ideal.zeros
        rest = atan2(b3, b2) - self._ideal.angles(seed)[3]
        bend, spin = (0.0, rest) if a1 > 0.0 else (pi, -rest)
        return wrap(seed[3]), wrap(senses[4] * (bend - zeros[4])), wrap(senses[5] * (spin - zeros[5]))
