"""Between the user's units and the solver's metres and radians."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..solver import Arm, Ik2linkError
from .output import fixed


class Unit(NamedTuple):
    name: str
    size: float
    """In metres, or in radians."""
    decimals: int = 4

    def to_si(self, value: float) -> float:
        return value * self.size

    def from_si(self, value: float) -> float:
        return value / self.size + 0.0

    def show(self, value: float) -> str:
        """A value in metres or radians, as a table has it."""
        return fixed(self.from_si(value), self.decimals)

    def brief(self, value: float) -> str:
        """The same as a sentence has it, without idle zeros. A hair's breadth must not read as 0."""
        shown = self.from_si(value)
        return f"{shown:.2g}" if 1e-9 < abs(shown) < 10**-self.decimals else f"{round(shown, self.decimals) + 0.0:g}"


METRE, MILLIMETRE = Unit("m", 1.0), Unit("mm", 0.001, 1)
RADIAN, DEGREE = Unit("rad", 1.0), Unit("deg", math.pi / 180, 2)

_NUMBER = r"-?(?:\d+\.?\d*(?:e[-+]?\d+)?|inf)"
_QUANTITY = (
    rf"(?<!\w)'[^']*'(?!\w)|(?<![\w.])(?:{_NUMBER}, far outside its limits of )?"
    rf"{_NUMBER}(?: to {_NUMBER})? (m|rad)\b(?:, outside its limits of {_NUMBER} to {_NUMBER})?"
)
"""A number or a range, with its unit. Quoted names are matched too, so as to be left alone."""

_HINT = "; this looks like millimetres, and targets are in metres"


def doubt_radians(name: str, angle: float, unit: Unit) -> None:
    """Any angle gives some orientation, so degrees that were read as radians would be solved without a word."""
    if unit is RADIAN and abs(angle) > 6.3:
        raise Ik2linkError(f"{name} is {angle:g}, over a turn in radians; if it is in degrees, add --degrees")


class Units(NamedTuple):
    length: Unit
    angle: Unit

    @staticmethod
    def chosen(mm: bool, degrees: bool) -> "Units":
        return Units(MILLIMETRE if mm else METRE, DEGREE if degrees else RADIAN)

    def of_joints(self, arm: Arm) -> list[Unit]:
        return [self.length if joint.sliding else self.angle for joint in arm.chain.joints]

    def names(self) -> dict[str, str]:
        return {"length": self.length.name, "angle": self.angle.name}

    def read_rpy(self, angles: Sequence[float]) -> list[float]:
        for name, angle in zip(("roll", "pitch", "yaw"), angles):
            doubt_radians(f"the {name} in --rpy", angle, self.angle)
        return list(map(self.angle.to_si, angles))

    def point(self, values: Iterable[float]) -> str:
        return f"({', '.join(map(self.length.brief, values))}) {self.length.name}"

    def rpy(self, values: Iterable[float]) -> str:
        return f"({', '.join(map(self.angle.brief, values))}) {self.angle.name}"

    def reword(self, detail: str) -> str:
        """A refusal's sentence, which the node gives in metres and radians, in these units."""
        detail = detail.replace(_HINT, "" if self.length is MILLIMETRE else "; if it is in millimetres, add --mm")
        # A search repeats the target, in the base frame and without a unit.
        detail = re.sub(r"no way to \(.*?\)", "no way there", detail) if "no way to" in detail else detail
        return detail if self == (METRE, RADIAN) else re.sub(_QUANTITY, self._converted, detail)

    def _converted(self, quantity: re.Match[str]) -> str:
        unit = self.length if quantity[1] == "m" else self.angle
        if quantity[1] in (None, unit.name):
            return quantity[0]
        # The sentence has its angles to four digits, and a fifth would turn π into 180.02°.
        digits = 4 if unit is DEGREE else 6
        text = re.sub(_NUMBER, lambda number: f"{unit.from_si(float(number[0])):.{digits}g}", quantity[0])
        return text.replace(f" {quantity[1]}", f" {unit.name}", 1)
