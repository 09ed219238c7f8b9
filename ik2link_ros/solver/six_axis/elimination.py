"""Every solution of any six turning joints, roughly, as the eigenvalues of one matrix.

The method is Raghavan and Roth's elimination, made an eigenproblem as by Manocha and Canny. An arm on its
goal closes a loop. With Z a turn about z, and the other capitals fixed links:

    Z(c) C Z(d) D Z(e) E = B⁻¹ Z(−b) A⁻¹ Z(−a) F⁻¹ Z(−f)

Both sides put the z axis in the same place, whatever f is. In the numbers of `lines`, that is fourteen
equations, each linear in the sine and cosine of every joint. Eight of them remove a and b. In half-angle
tangents, the other six and their multiples by d's make a 12x12 matrix, quadratic in c's. It is singular at
each solution, with the powers of d's and e's as its null vector.

Parallel and meeting axes, which real arms and everyday poses are full of, can make that matrix singular
everywhere, or give two solutions one eigenvalue. There are three defences:

- The loop can be read from any joint, in either direction. Some of these readings suit an arm, and some not.
- The links are bent a little, at random, which parts the eigenvalues. Newton's method takes the bend out.
- Where a and b are parallel, as the first and last axes are with the tool down, fewer equations remove them.
  The matrix takes six mixtures of the rest, and the spare ones expose the false roots that this lets in.
"""

import math
import random

import numpy as np

from ..chain import Chain
from ..geometry import Transform, Z
from .lines import TURN, action, z_axis
from .newton import trigonometric, turning

READINGS = tuple((first, direction) for direction in (1, -1) for first in range(6))

_TO_POWERS = np.array([[1.0, 1.0, 0.0], [0.0, 0.0, 2.0], [1.0, -1.0, 0.0]])
"""With x = tan(θ/2): from the factors of 1, cos θ and sin θ to those of 1, x and x², over 1 + x²."""
_FROM_POWERS = np.linalg.inv(_TO_POWERS)
_ONE_IN_POWERS = np.einsum("c,d,e->cde", *[_TO_POWERS[:, 0]] * 3).ravel()
_TURN_IN_POWERS = np.tensordot(_TO_POWERS, TURN, 1)
_TURN_BACK = TURN * np.array([1.0, 1.0, -1.0])[:, None, None]
_MIXING = np.linalg.qr(np.cos(np.arange(64.0) ** 2).reshape(8, 8))[0]
"""A rotation of eight equations that favours none."""


class Elimination:
    """One reading of an arm's loop, with its links bent by about `bend`, in radians and sizes of the arm."""

    def __init__(self, chain: Chain, reading: tuple[int, int], bend: float) -> None:
        self.reading = first, self._direction = reading
        self._size = sum(math.hypot(*link.translation) for link in chain.links[1:6]) / 3 or 1.0
        generator = random.Random(f"{reading} {bend}")
        # Angles are counted from odd zeros, so that no round joint value has an infinite tangent.
        zeros = [generator.uniform(0.2, 1.3) for _ in range(6)]
        self._zeros = np.array(zeros)
        self._base = self._scaled(chain.links[0]) @ Transform.about(Z, zeros[0])
        self._hand = self._scaled(chain.links[6])
        links = []
        for link, zero in zip(chain.links[1:6], zeros[1:]):
            noise = [generator.uniform(-bend, bend) for _ in range(6)]
            links.append(
                self._scaled(link) @ Transform.from_rpy(noise[:3], noise[3:]) @ Transform.about(Z, zero)
            )
        links.append(Transform())  # from the last joint, through the goal, back to the first

        # Read backwards, each link is inverted, each angle negated, and a joint is followed by the link before.
        joints = [(first + self._direction * step) % 6 for step in range(6)]
        numbers = joints if self._direction == 1 else [(joint - 1) % 6 for joint in joints]
        loop = [links[number] if self._direction == 1 else links[number].inverse() for number in numbers]
        self._order, self._closing = np.argsort(joints), numbers.index(5)
        self._factors = [_factor(place, link) for place, link in enumerate(loop)]
        self._links = np.array([link.matrix() for link in loop])

    def roots(self, goal: Transform, most_imaginary: float, most_condition: float) -> np.ndarray | None:
        """A row of joint values for each root that is nearly real, or None if the algebra is too ill-conditioned.

        The roots' errors grow with the square of the condition.
        """
        closing = self._hand @ self._scaled(goal).inverse() @ self._base
        if self._direction == -1:
            closing = closing.inverse()
        factors, links = self._factors.copy(), self._links.copy()
        factors[self._closing], links[self._closing] = _factor(self._closing, closing), closing.matrix()
        try:
            angles = _first_five(factors, most_imaginary, most_condition)
        except np.linalg.LinAlgError:
            return None
        a, b, c, d, e, f = (trigonometric(angles.T) @ turning(links)).reshape(6, -1, 4, 4)
        rest = f @ a @ b @ c @ d @ e
        angles[:, 5] = np.arctan2(rest[:, 0, 1], rest[:, 0, 0])
        return self._direction * angles[:, self._order] + self._zeros

    def _scaled(self, transform: Transform) -> Transform:
        x, y, z = transform.translation
        return Transform(transform.rotation, (x / self._size, y / self._size, z / self._size))


def _factor(place: int, link: Transform) -> np.ndarray:
    """What link A, B, C, D, E or F, with a turn beside it, brings to its side of the equations."""
    if place < 2:
        return action(link.inverse()) @ _TURN_BACK
    if place < 4:
        return _TURN_IN_POWERS @ action(link)
    return (_TURN_IN_POWERS @ z_axis(link)).T if place == 4 else z_axis(link.inverse())


def _first_five(factors: list[np.ndarray], most_imaginary: float, most_condition: float) -> np.ndarray:
    """Rows of a, b, c, d, e and 0."""
    by_a, by_b, by_c, by_d, by_e, by_f = factors
    right = (by_b @ (by_a @ by_f).T).transpose(1, 0, 2).reshape(15, 9)[:14]
    left = (by_c[:, None] @ (by_d @ by_e)).transpose(2, 0, 1, 3).reshape(15, 27)[:14]
    left = left - right[:, :1] * _ONE_IN_POWERS

    basis, gains, terms_of = np.linalg.svd(right[:, 1:])
    rank = 6 if gains[6] < 1e-14 * gains[0] else 8
    most_condition *= gains[rank - 1] / gains[0]
    if not most_condition > 1.0:
        raise np.linalg.LinAlgError("a and b cannot be removed")
    equations = basis[:, rank:].T @ left
    if rank == 6:
        equations = _MIXING @ equations
    c, powers = _eigenvalues(equations, most_imaginary, most_condition)

    angles = np.zeros((len(c), 6))
    angles[:, 2] = c
    angles[:, 3] = _angle(powers[:, :-1], powers[:, 1:])
    angles[:, 4] = _angle(powers[:, :, :-1], powers[:, :, 1:])
    # Those three give the left side, and that the terms of the right: cos a, sin a, cos b, …, sin b, ….
    x = trigonometric(angles[:, 2:5]) @ _FROM_POWERS
    products = (x[:, 0, :, None, None] * x[:, 1, None, :, None] * x[:, 2, None, None, :]).reshape(-1, 27)
    terms = products @ left.T @ (basis[:, :rank] / gains[:rank]) @ terms_of[:rank]
    angles[:, 0], angles[:, 1] = np.arctan2(terms[:, 1], terms[:, 0]), np.arctan2(terms[:, 5], terms[:, 2])
    return angles


def _eigenvalues(
    equations: np.ndarray, most_imaginary: float, most_condition: float
) -> tuple[np.ndarray, np.ndarray]:
    """For six or more equations in c, d and e: each nearly real c, and the powers of d and e there."""
    rows = np.zeros((len(equations), 2, 3, 12))
    rows[:, 0, :, :9] = rows[:, 1, :, 3:] = equations.reshape(-1, 3, 9)
    matrix, spare = rows[:6].reshape(12, 36), rows[6:].reshape(-1, 36)
    inverse = np.linalg.inv(matrix[:, 24:])
    if not np.abs(inverse).max() * np.abs(matrix).max() < most_condition:
        raise np.linalg.LinAlgError("the matrix is singular for every c")
    companion = np.eye(24, k=12)
    companion[12:] = inverse @ -matrix[:, :24]
    tangents, vectors = np.linalg.eig(companion)

    # This tests tanh of the imaginary part of c. It is 1 for the false roots at ±i.
    square = np.abs(tangents) ** 2
    wanted = 2.0 * np.abs(tangents.imag) <= most_imaginary * (1.0 + square)
    if len(spare):
        misfit = spare[:, :24] @ vectors + spare[:, 24:] @ vectors[12:] * tangents
        wanted &= np.abs(misfit).max(axis=0) < 1e-5 * np.sqrt(1.0 + square)
    c = np.arctan2(2.0 * tangents.real, 1.0 - square)
    # Real plus imaginary parts make a complex pair two starts, one on each side of the fold that parts them.
    powers = vectors[:12, wanted].T.reshape(-1, 4, 3)
    return c[wanted], powers.real + powers.imag


def _angle(lower: np.ndarray, higher: np.ndarray) -> np.ndarray:
    """The angle whose half has the tangent higher / lower, fitted over all the powers."""
    pairs = lower + 1j * higher
    return np.angle((pairs * pairs).sum(axis=(1, 2)))
