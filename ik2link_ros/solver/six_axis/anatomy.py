"""Where a six-axis arm has its shoulder, elbow and wrist, and the posture words that follow."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from ..chain import Chain
from ..geometry import ORIGIN, Vector, Z, along, cross, dot, minus
from ..posture import ELBOW, SIDE, WRIST

ON_AXIS = 2e-10
"""A wrist this near the first axis, in metres, is on it. Wrist axes this near in line, in radians, are."""

_STRAIGHT = 1e-7
"""An elbow whose sine is smaller is stretched or folded."""

_X, _Y = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)

POSTURES = {
    (side, elbow, wrist): " ".join(word for word in (side, elbow, wrist) if word)
    for side, elbow, wrist in itertools.product((*SIDE, ""), (*ELBOW, "stretched", "folded"), (*WRIST, ""))
}
"""Every posture, by its three words, in the order of `solve`. A word that is undecided is empty."""


class Anatomy:
    """Read from the arm's zero pose, so that it does not matter which way a maker points each axis.

    `senses` holds ±1 for each joint. So directed, axis 1 points up; a positive turn about 2, 3 and 5 lifts
    what lies in front; and 4 and 6 point outward, to the hand.
    """

    def __init__(self, chain: Chain) -> None:
        points, axes, hand = chain.skeleton([0.0] * 6)
        lines = list(zip(points, axes))
        self._to_forearm_end = _to_nearest(lines[3], lines[4])
        self._to_wrist = _to_nearest(lines[4], lines[5])
        self.shoulder = along(points[0], axes[0], _to_nearest(lines[0], lines[1]))
        """The point of the first axis that is level with the second."""
        self.wrist = along(points[4], axes[4], self._to_wrist)
        """The point of the fifth axis that is nearest the sixth."""

        # An offset counts as a clue only if it is too large to be a calibration.
        slight = 0.01 * sum(map(math.dist, points, points[1:]))
        up = _sense(axes[0], slight, [minus(self.shoulder, points[0]), self.shoulder], [Z])
        ahead = cross(along(ORIGIN, axes[0], up), axes[1])
        lift = _sense(ahead, slight, [minus(points[1], points[0]), minus(self.wrist, points[0])], [_X, _Y])
        lifts = [along(ORIGIN, axes[1], lift)]
        forearm = minus(along(points[3], axes[3], self._to_forearm_end), points[2])
        self.senses = (
            up,
            lift,
            _sense(axes[2], slight, [], lifts),
            _sense(axes[3], slight, [forearm], []),
            _sense(axes[4], slight, [], lifts),
            _sense(axes[5], slight, [minus(hand.translation, self.wrist)], [hand.rotate(Z), hand.rotate(_X)]),
        )
        upper = cross(axes[1], minus(points[2], points[1]))
        self._straight = _STRAIGHT * math.hypot(*upper) * math.hypot(*cross(axes[2], forearm))

    def measures(self, points: Sequence[Any], axes: Sequence[Any]) -> tuple[Any, Any, Any, Any]:
        """How far in front the wrist is, the elbow's sine and cosine (scaled), and the wrist's sine.

        It takes a skeleton's vectors, or vectors of arrays for many poses at once.
        """
        up, lift, _, fourth, fifth, sixth = self.senses
        wrist = along(minus(points[4], points[0]), axes[4], self._to_wrist)
        upper = cross(axes[1], minus(points[2], points[1]))
        forearm = along(minus(points[3], points[2]), axes[3], self._to_forearm_end)
        return (
            up * lift * dot(cross(axes[0], axes[1]), wrist),
            lift * dot(upper, forearm),
            dot(upper, cross(axes[1], forearm)),
            fourth * fifth * sixth * dot(cross(axes[3], axes[5]), axes[4]),
        )

    def posture(self, out: float, elbow_sine: float, elbow_cosine: float, wrist_sine: float) -> str:
        """The words for one pose's `measures`."""
        if abs(elbow_sine) <= self._straight:
            elbow = "stretched" if elbow_cosine > 0.0 else "folded"
        else:
            elbow = "elbow_up" if elbow_sine < 0.0 else "elbow_down"
        side = "front" if out > ON_AXIS else "back" if out < -ON_AXIS else ""
        wrist = "no_flip" if wrist_sine < -ON_AXIS else "flip" if wrist_sine > ON_AXIS else ""
        return POSTURES[side, elbow, wrist]


def _to_nearest(line: tuple[Vector, Vector], other: tuple[Vector, Vector]) -> float:
    """How far along a line (a point, a direction) it is nearest another; if parallel, to that one's point."""
    (start, direction), (other_start, other_direction) = line, other
    gap, cosine = minus(other_start, start), dot(direction, other_direction)
    if abs(cosine) > 0.999:
        return dot(gap, direction)
    return (dot(gap, direction) - cosine * dot(gap, other_direction)) / (1.0 - cosine * cosine)


def _sense(axis: Vector, slight: float, offsets: list[Vector], directions: list[Vector]) -> float:
    """±1: whether the axis points along the first offset, or else direction, that is not square to it."""
    for clues, least in ((offsets, slight), (directions, 0.1)):
        for clue in clues:
            if abs(dot(axis, clue)) > least:
                return math.copysign(1.0, dot(axis, clue))
    return 1.0
