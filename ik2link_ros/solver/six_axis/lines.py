"""A point p and a direction l as fifteen numbers, on which a rigid transform acts linearly.

They are p, l, p × l, (p·p) l − 2 (p·l) p, p·p, p·l and 1.
"""

import math

import numpy as np

from ..geometry import ORIGIN, Transform, Z, along, cross, dot


def z_axis(transform: Transform) -> np.ndarray:
    """The fifteen numbers of a frame's origin and z axis."""
    point, direction = transform.translation, transform.rotate(Z)
    square, lead = dot(point, point), dot(point, direction)
    mirrored = along(along(ORIGIN, direction, square), point, -2.0 * lead)
    return np.array([*point, *direction, *cross(point, direction), *mirrored, square, lead, 1.0])


def _slight_shift(direction: np.ndarray) -> np.ndarray:
    """How fast the fifteen numbers change as p moves in a direction."""
    rate, crossing = np.zeros((15, 15)), np.cross(np.eye(3), direction)
    rate[0:3, 14], rate[6:9, 3:6] = direction, crossing
    rate[9:12, 6:9], rate[9:12, 13] = -2.0 * crossing, -2.0 * direction
    rate[12, 0:3], rate[13, 3:6] = 2.0 * direction, direction
    return rate.ravel()


_SHIFTS = np.array([_slight_shift(direction) for direction in np.eye(3)])
_IDENTITY = np.eye(15)


def action(transform: Transform) -> np.ndarray:
    """The 15x15 matrix of a transform: its rotation turns the four vectors, and then its shift mixes them."""
    rate = np.dot(transform.translation, _SHIFTS).reshape(15, 15)
    matrix = _IDENTITY + rate + rate @ rate / 2.0  # the exponential of a matrix whose cube is zero
    turned = matrix[:, :12].reshape(60, 3) @ np.array(transform.rotation).reshape(3, 3)
    matrix[:, :12] = turned.reshape(15, 12)
    return matrix


_AHEAD, _QUARTER, _BACK = (np.round(action(Transform.about(Z, n * math.pi / 2))) for n in range(3))
TURN = np.array([_AHEAD + _BACK, _AHEAD - _BACK, 2.0 * _QUARTER - _AHEAD - _BACK]) / 2.0
"""What 1, cos θ and sin θ multiply in the matrix of a turn by θ about z."""
