"""Tables for people, and JSON for programs."""

import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

SOLVED, REFUSED, BAD_INPUT = 0, 1, 2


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
