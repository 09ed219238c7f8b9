"""Every solution of any six turning joints, roughly, as the eigenvalues of one matrix.

The method is Raghavan and Roth's elimination (1993), made an eigenproblem as by Manocha and Canny (1994).
An arm on its goal closes a loop, with Z a turn about z and the capitals fixed links:

    Z(a) A Z(b) B Z(c) C Z(d) D Z(e) E Z(f) F = I,   so   Z(c) C Z(d) D Z(e) E = B⁻¹ Z(−b) A⁻¹ Z(−a) F⁻¹ Z(−f).

Both sides put the z axis, a point p and a direction l, in the same place, whatever f is. A rigid transform
acts linearly on the fifteen numbers p, l, p × l, (p·p) l − 2 (p·l) p, p·p, p·l and 1. That gives fourteen
equations, each linear in the sine and cosine of every joint. Eight of them remove a and b. In half-angle
tangents, the other six and their multiples by d's make a 12x12 matrix, quadratic in c's, that is singular
at each solution, with the powers of d's and e's as its null vector.

Parallel and meeting axes, which real arms and everyday poses are full of, can make that matrix singular
everywhere, or give two solutions one eigenvalue. There are two defences. The loop can be read from any joint,
in either direction, and some of those twelve readings suit an arm better than others. And the links are bent
a little, at random, which parts the eigenvalues; Newton's method then takes the bend out again.
"""

import math
import random

import numpy as np

from ..chain import Chain
from ..geometry import Transform, Z, along, cross, dot
from .newton import trigonometric, turning

READINGS = tuple((first, direction) for direction in (1, -1) for first in range(6))

_MOST_CONDITION = 1e7
"""The roots' errors grow with the square of the condition: this keeps them under about 0.01."""


def _action(transform: Transform) -> np.ndarray:
    """The 15x15 matrix by which a transform acts on the fifteen numbers."""
    rotation, shift = np.reshape(transform.rotation, (3, 3)), np.array(transform.translation)
    x, y, z = transform.translation
    shift_cross, square = np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]]), shift @ shift
    action = np.eye(15)
    action[0:3, 14], action[6:9, 3:6] = shift, shift_cross
    action[9:12, 3:6] = square * np.eye(3) - 2.0 * np.outer(shift, shift)
    action[9:12, 6:9], action[9:12, 13] = -2.0 * shift_cross, -2.0 * shift
    action[12, 0:3], action[12, 14], action[13, 3:6] = 2.0 * shift, square, shift
    for start in (0, 3, 6, 9):
        action[:, start : start + 3] = action[:, start : start + 3] @ rotation
    return action


def _z_axis(transform: Transform) -> np.ndarray:
    """The fifteen numbers of a frame's z axis."""
    point, direction = transform.translation, transform.rotate(Z)
    square, lead = dot(point, point), dot(point, direction)
    mirrored = along(along((0.0, 0.0, 0.0), direction, square), point, -2.0 * lead)
    return np.array([*point, *direction, *cross(point, direction), *mirrored, square, lead, 1.0])


_AHEAD, _QUARTER, _BACK = (np.round(_action(Transform.about(Z, n * math.pi / 2))) for n in range(3))
_TURN = np.array([_AHEAD + _BACK, _AHEAD - _BACK, 2 * _QUARTER - _AHEAD - _BACK]) / 2
"""What 1, cos θ and sin θ multiply in the action of Z(θ)."""
_TURN_BACK = _TURN * np.array([1.0, 1.0, -1.0])[:, None, None]
_TO_POWERS = np.array([[1.0, 1.0, 0.0], [0.0, 0.0, 2.0], [1.0, -1.0, 0.0]])
"""With x = tan(θ/2): from the factors of 1, cos θ and sin θ to those of 1, x and x², over 1 + x²."""
_FROM_POWERS = np.linalg.inv(_TO_POWERS)
_TURN_IN_POWERS = np.tensordot(_TO_POWERS, _TURN, 1)
_ONE_IN_POWERS = np.einsum("c,d,e->cde", *[_TO_POWERS[:, 0]] * 3).ravel()


class Elimination:
    """One reading of an arm's loop, with each link bent by about `bend`, in radians and sizes of the arm."""

    def __init__(self, chain: Chain, reading: tuple[int, int], bend: float) -> None:
        self.reading, self._bend = reading, bend
        first, self._direction = reading
        self._size = sum(math.hypot(*link.translation) for link in chain.links[1:6]) / 3 or 1.0
        generator = random.Random(6 * first + self._direction + math.log(bend))
        # Angles are counted from odd zeros, so that no round joint value has an infinite tangent.
        self._zeros = np.array([generator.uniform(0.2, 1.3) for _ in range(6)])
        links = []
        for link, zero in zip(chain.links, [*self._zeros.tolist(), 0.0]):
            noise = [generator.uniform(-bend, bend) for _ in range(6)]
            links.append(
                self._scaled(link) @ Transform.from_rpy(noise[:3], noise[3:]) @ Transform.about(Z, zero)
            )
        self._base, *inner, self._hand = links

        # Read backwards, the loop has each link inverted, each angle negated, and each link before its joint.
        joints = [(first + self._direction * step) % 6 for step in range(6)]
        self._order = np.argsort(joints)
        numbers = joints if self._direction == 1 else [(joint - 1) % 6 for joint in joints]
        self._closing = numbers.index(5)
        loop = [[*inner, Transform()][number] for number in numbers]
        if self._direction == -1:
            loop = [link.inverse() for link in loop]
        self._factors = [_factor(place, link) for place, link in enumerate(loop)]
        self._links = np.array([link.matrix() for link in loop])

    def trusted_roots(self, goal: Transform) -> np.ndarray | None:
        """`roots`, or None if the algebra is too ill-conditioned here to be sure of them all."""
        # A bend can make a real double root complex by its square root, and a triple one by its cube root.
        return self._roots(goal, 3.0 * self._bend ** (1 / 3), _MOST_CONDITION)

    def roots(self, goal: Transform, most_imaginary: float) -> np.ndarray:
        """A row of joint values for each eigenvalue that is nearly real."""
        found = self._roots(goal, most_imaginary, 1e14)
        return np.empty((0, 6)) if found is None else found

    def _roots(self, goal: Transform, most_imaginary: float, most_condition: float) -> np.ndarray | None:
        closing = self._hand @ self._scaled(goal).inverse() @ self._base
        if self._direction == -1:
            closing = closing.inverse()
        factors, links = self._factors.copy(), self._links.copy()
        factors[self._closing], links[self._closing] = _factor(self._closing, closing), closing.matrix()
        by_a, by_b, by_c, by_d, by_e, by_f = factors

        right = (by_b @ (by_a @ by_f).T).transpose(1, 0, 2).reshape(15, 9)[:14]
        left = (by_c[:, None] @ (by_d @ by_e)).transpose(2, 0, 1, 3).reshape(15, 27)[:14]
        left = left - right[:, :1] * _ONE_IN_POWERS
        try:
            basis, gains, mix = np.linalg.svd(right[:, 1:])
            if not gains[0] < most_condition * gains[-1]:
                return None
            matrix = _matrix(basis[:, 8:].T @ left)
            inverse = np.linalg.inv(matrix[:, 24:])
            if not np.abs(inverse).max() * np.abs(matrix).max() * gains[0] < most_condition * gains[-1]:
                return None
            c, powers = _eigenvalues(inverse @ matrix[:, :24], most_imaginary)
        except np.linalg.LinAlgError:
            return None

        angles = np.zeros((len(c), 6))
        angles[:, 2] = c
        angles[:, 3] = _angle(powers[:, :-1], powers[:, 1:])
        angles[:, 4] = _angle(powers[:, :, :-1], powers[:, :, 1:])
        # The powers of the three tangents, over 1 + x², give the left side, and that the right.
        x = trigonometric(angles[:, 2:5]) @ _FROM_POWERS
        products = (x[:, 0, :, None, None] * x[:, 1, None, :, None] * x[:, 2, None, None, :]).reshape(-1, 27)
        terms = products @ (left.T @ (basis[:, :8] / gains) @ mix)
        angles[:, 0], angles[:, 1] = (
            np.arctan2(terms[:, 1], terms[:, 0]),
            np.arctan2(terms[:, 5], terms[:, 2]),
        )
        a, b, c, d, e, f = (trigonometric(angles.T) @ turning(links)).reshape(6, -1, 4, 4)
        rest = f @ a @ b @ c @ d @ e
        angles[:, 5] = np.arctan2(rest[:, 0, 1], rest[:, 0, 0])
        return self._direction * angles[:, self._order] + self._zeros

    def _scaled(self, transform: Transform) -> Transform:
        x, y, z = transform.translation
        return Transform(transform.rotation, (x / self._size, y / self._size, z / self._size))


def _factor(place: int, link: Transform) -> np.ndarray:
    """What link A, B, C, D, E or F, with a turn beside it, contributes to its side of the equations."""
    if place < 2:
        return _action(link.inverse()) @ _TURN_BACK
    if place < 4:
        return _TURN_IN_POWERS @ _action(link)
    return (_TURN_IN_POWERS @ _z_axis(link)).T if place == 4 else _z_axis(link.inverse())


def _matrix(equations: np.ndarray) -> np.ndarray:
    """From six equations in c, d and e, the 12x12 matrices that 1, x and x² of c multiply, side by side."""
    matrix = np.zeros((12, 3, 12))
    matrix[:6, :, :9] = matrix[6:, :, 3:] = equations.reshape(6, 3, 9)
    return matrix.reshape(12, 36)


def _eigenvalues(lower_powers: np.ndarray, most_imaginary: float) -> tuple[np.ndarray, np.ndarray]:
    """Each nearly real c at which a matrix that has I for x² is singular, and the powers of d and e there."""
    companion = np.eye(24, k=12)
    companion[12:] = -lower_powers
    tangents, vectors = np.linalg.eig(companion)
    # This is tanh of the imaginary part of c. Eight eigenvalues are always ±i, where it is 1.
    real, imaginary = tangents.real, tangents.imag
    square = real * real + imaginary * imaginary
    near = np.flatnonzero(2.0 * np.abs(imaginary) <= most_imaginary * (1.0 + square))
    c = np.arctan2(2.0 * real[near], 1.0 - square[near])
    # Real ± imaginary parts make a complex pair two starts, one on each side of the fold that parts them.
    powers = vectors[:12, near].T.reshape(-1, 4, 3)
    return c, powers.real + powers.imag


def _angle(lower: np.ndarray, higher: np.ndarray) -> np.ndarray:
    """The angle whose half has the tangent higher / lower, fitted over all the powers."""
    return np.arctan2(
        2.0 * (lower * higher).sum(axis=(1, 2)), (lower * lower - higher * higher).sum(axis=(1, 2))
    )
