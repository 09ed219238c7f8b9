"""What the solver answers."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

Joints = tuple[float, ...]
"""One value for each joint, from the base outward: radians, or metres for a sliding joint."""


class Solution(NamedTuple):
    """Joint values that put the hand on a target, and the words for how the arm is bent there."""

    q: Joints
    posture: str


class Quantity(NamedTuple):
    """A length in m or an angle in rad. In a template, `{name}` is its number and `{name.unit}` its unit."""

    value: float
    unit: str = "m"

    def __format__(self, spec: str) -> str:
        return format(self.value, spec)


class _RefusalFields(NamedTuple):
    reason: str
    detail: str


class Refusal(_RefusalFields):
    """Why a target is not served: one word for programs, and a sentence for people.

    Only `reason` and `detail` are public. A sentence with figures also keeps its `template` and `values`, so that
    it can be said again in other units.
    """

    template: str = ""
    values: Mapping[str, object] = {}

    @staticmethod
    def of(reason: str, template: str, /, **values: object) -> "Refusal":
        """A value is text, a number, a `Quantity`, or another refusal, whose sentence it quotes."""
        words = {name: value.detail if isinstance(value, Refusal) else value for name, value in values.items()}
        refusal = Refusal(reason, template.format_map(words))
        refusal.template, refusal.values = template, values
        return refusal


class BatchSolutions(NamedTuple):
    """Solutions for many targets: `q[n, k]` solves target n wherever `valid[n, k]` is true."""

    q: np.ndarray
    valid: np.ndarray
