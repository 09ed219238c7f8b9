"""The kinds of value that a parameter can have. Each checks a value, and describes itself."""

import math
from array import array
from typing import Any, NamedTuple, Protocol


class Kind(Protocol):
    def read(self, value: Any) -> Any:
        """The value in its proper type, or None if it is not of this kind."""


class Number(NamedTuple):
    """A float, for which a whole number serves."""

    lowest: float = -1e6
    highest: float = 1e6

    def read(self, value: Any) -> float | None:
        fits = type(value) in (int, float) and self.lowest <= value <= self.highest
        return float(value) if fits else None

    def __str__(self) -> str:
        if self == Number():
            return "a number"
        return f"a number from {self.lowest:g} to {self.highest:g}"


class Count:
    def read(self, value: Any) -> int | None:
        number = Number(0).read(value)
        return int(number) if number is not None and number.is_integer() else None

    def __str__(self) -> str:
        return "a whole number"


class Limit:
    def read(self, value: Any) -> float | None:
        return value if value in (math.inf, -math.inf) else Number().read(value)

    def __str__(self) -> str:
        return "a number, or ±.inf"


class Sign:
    def read(self, value: Any) -> float | None:
        return Number().read(value) if value in (1, -1) else None

    def __str__(self) -> str:
        return "1 or -1"


class Flag:
    def read(self, value: Any) -> bool | None:
        return value if isinstance(value, bool) else None

    def __str__(self) -> str:
        return "true or false"


class Text(NamedTuple):
    choices: tuple[str, ...] = ()

    def read(self, value: Any) -> str | None:
        text = value.strip() if isinstance(value, str) else ""
        text = text.lower() if self.choices else text
        printable = "".join(text.split()).isprintable()
        return text if text and printable and (not self.choices or text in self.choices) else None

    def __str__(self) -> str:
        return f"one of {', '.join(self.choices)}" if self.choices else "text"


class ListOf(NamedTuple):
    item: Kind
    plural: str
    length: int | None = None

    def read(self, value: Any) -> tuple[Any, ...] | None:
        if not isinstance(value, (list, tuple, array)) or not value or self.length not in (None, len(value)):
            return None
        items = tuple(map(self.item.read, value))
        return None if None in items else items

    def __str__(self) -> str:
        return f"a list of {self.length or ''} {self.plural}".replace("  ", " ")
