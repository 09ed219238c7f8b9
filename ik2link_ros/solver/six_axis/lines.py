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


def action(transform: Transform) -> np.ndarray:
    """The 15x15 matrix of a transform: its rotation turns the four vectors, and then its shift mixes them."""
    x, y, z = shift = transform.translation
    crossing, square = np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]]), dot(shift, shift)
    matrix = np.eye(15)
    matrix[0:3, 14], matrix[6:9, 3:6] = shift, crossing
    matrix[9:12, 3:6] = 2.0 * crossing.T @ crossing - square * np.eye(3)
    matrix[9:12, 6:9], matrix[9:12, 13] = -2.0 * crossing, (-2.0 * x, -2.0 * y, -2.0 * z)
    matrix[12, 0:3], matrix[12, 14], matrix[13, 3:6] = (2.0 * x, 2.0 * y, 2.0 * z), square, shift
    matrix[:, :12] = (matrix[:, :12].reshape(60, 3) @ np.array(transform.rotation).reshape(3, 3)).reshape(
        15, 12
    )
    return matrix


_AHEAD, _QUARTER, _BACK = (np.round(action(Transform.about(Z, n * math.pi / 2))) for n in range(3))
TURN = np.array([_AHEAD + _BACK, _AHEAD - _BACK, 2.0 * _QUARTER - _AHEAD - _BACK]) / 2.0
"""What 1, cos θ and sin θ multiply in the matrix of a turn by θ about z."""
