"""Tables for people, JSON for programs, and word of how long work is going."""

import math
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Any

SOLVED, REFUSED, BAD_INPUT = 0, 1, 2

_PATIENCE = 0.5
"""Seconds. Work that ends sooner shows no bar."""


def tell(message: str) -> None:
    """A line on standard error, which leaves the answer on standard output clean."""
    if sys.stderr is not None:
        print(printable(message), file=sys.stderr)


def printable(text: str) -> str:
    """The text with its control characters spelled out: a name from a file must not steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def fixed(value: float, decimals: int) -> str:
    """A number for a table, never as -0.000."""
    return f"{round(value, decimals) + 0.0:.{decimals}f}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def print_table(rows: Iterable[Sequence[str]], numeric: Iterable[int] = ()) -> None:
    """Aligned columns; the `numeric` ones to the right."""
    table, right = [list(map(printable, row)) for row in rows], set(numeric)
    widths = [max(map(len, column)) for column in zip(*table)]
    for row in table:
        cells = (cell.rjust(widths[k]) if k in right else cell.ljust(widths[k]) for k, cell in enumerate(row))
        print("  ".join(cells).rstrip())


def to_json(value: Any) -> str:
    """JSON has no infinity, so a limit that is none becomes null."""
    import json

    return json.dumps(_finite(value), allow_nan=False)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


class Progress:
    """A bar on standard error, if that is a terminal, once the work has proved to be long."""

    def __init__(self, total: int | None, unit: str, wanted: bool = True) -> None:
        self._total, self._unit = total, unit
        self._due = time.monotonic() + _PATIENCE if wanted and sys.stderr and sys.stderr.isatty() else math.inf
        self._bar: Any = None

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def reach(self, done: int) -> None:
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() > self._due:
            self._due = math.inf
            try:
                from tqdm import tqdm
            except ImportError:
                return  # the answer matters more than the bar
            self._bar = tqdm(total=self._total, initial=done, unit=self._unit, unit_scale=True, leave=False)

    def tell(self, message: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        tell(message)
