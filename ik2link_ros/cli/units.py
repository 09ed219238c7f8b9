"""Between the user's units and the solver's metres and radians."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..solver import Arm, Ik2linkError, Refusal
from ..solver.results import Quantity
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


class _Shown(NamedTuple):
    """A quantity in the user's unit. It ignores a template's format, which is meant for metres or radians."""

    text: str
    unit: str

    def __format__(self, spec: str) -> str:
        return self.text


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

    def detail(self, refusal: Refusal) -> str:
        """A refusal's sentence, in these units."""
        if not refusal.template:
            return refusal.detail
        values = {name: self._converted(value) for name, value in refusal.values.items()}
        if values.get("millimetre_hint"):
            values["millimetre_hint"] = "" if self.length is MILLIMETRE else "; if it is in millimetres, add --mm"
        # A search names the target in the base frame, which need not be the user's.
        return refusal.template.format_map(values | {"destination": "there"})

    def _converted(self, value: object) -> object:
        if isinstance(value, Refusal):
            return self.detail(value)
        if not isinstance(value, Quantity):
            return value
        unit = self.length if value.unit == METRE.name else self.angle
        if unit.name == value.unit:
            return value
        return _Shown(f"{unit.from_si(value.value):.4g}" if unit is DEGREE else unit.brief(value.value), unit.name)
