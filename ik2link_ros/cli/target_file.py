"""A spreadsheet of targets: its header, and then its rows as positions and orientations."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from ..solver import Ik2linkError
from .columns import ORIENTATION, POSITION, Column, coordinate_of, decimal_mark, find_columns, is_unit, read_number
from .text_rows import Line, Row, read_rows, split
from .units import Unit, Units

_MOST_TITLE_LINES = 100
_DELIMITERS = ",;\t|"
_SAMPLE = 100
"""How many rows are read ahead, to learn how the file writes its numbers."""


class TargetRow(NamedTuple):
    line: int
    cells: list[str]
    """One for each header."""
    numbers: dict[int, float]
    """The coordinates as they were written, by their place in `cells`."""
    coordinates: dict[str, float]
    """The same by name, in metres and radians. An empty cell gives none."""
    problem: str = ""


class TargetFile:
    """Raises on a header that cannot be read. A row that cannot be read comes with its `problem`."""

    def __init__(self, name: str, lines: Iterator[Line], units: Units, with_orientation: bool) -> None:
        header, delimiter = _find_header(name, lines)
        self._rows = read_rows(chain([header], lines), delimiter)
        self._header_cells = next(self._rows).cells
        self._sample = list(islice(self._rows, _SAMPLE))
        self.headers = self._with_units_from_below()
        try:
            self.columns = find_columns(self.headers, POSITION + ORIENTATION * with_orientation)
            self._units = {**self._units_of(POSITION, units.length), **self._units_of(ORIENTATION, units.angle)}
        except Ik2linkError as error:
            raise Ik2linkError(f"{name}, line {header.number}: {error}") from None
        if not self._sample:
            raise Ik2linkError(f"{name} has a header on line {header.number}, but no targets under it")
        places = [column.place for column in self.columns.values()]
        self._mark = decimal_mark((row.cells[k] for row in self._sample for k in places if row.cells[k:]), delimiter)
        self._comma_hint = "; with decimal commas, separate the cells by semicolons" * (delimiter == ",")

    def __iter__(self) -> Iterator[TargetRow]:
        for row in chain(self._sample, self._rows):
            # Joined files repeat their header.
            if row.cells != self._header_cells and not (len(row.cells) == 1 and row.cells[0].startswith("#")):
                yield self._read(row)

    def _read(self, row: Row) -> TargetRow:
        line, cells, problem = row
        if len(cells) != (width := len(self.headers)):
            if any(cells[width:]):
                extra = ", ".join(filter(None, cells[width:]))
                problem = f"it has {len(cells)} cells under {width} headers, leaving {extra[:200]!r}{self._comma_hint}"
            cells = cells[:width] + [""] * (width - len(cells))
        if problem:
            return TargetRow(line, cells, {}, {}, problem)
        numbers, coordinates = {}, {}
        for name, place, _ in self.columns.values():
            if cells[place]:
                unit = self._units[name]
                try:
                    numbers[place] = read_number(cells[place], name, unit, self._mark)
                    coordinates[name] = unit.to_si(numbers[place])
                except Ik2linkError as error:
                    problem = problem or str(error)
        return TargetRow(line, cells, numbers, coordinates, problem)

    def _with_units_from_below(self) -> list[str]:
        """The headers. Some sheets give the units in a row of their own."""
        headers, below = self._header_cells, self._sample[0].cells if self._sample else []
        units = {k: cell for k, (header, cell) in enumerate(zip(headers, below)) if cell and coordinate_of(header)}
        if not units or not all(map(is_unit, units.values())):
            return headers
        del self._sample[0]
        return [f"{header} ({units[k].strip('()[]')})" if k in units else header for k, header in enumerate(headers)]

    def _units_of(self, names: tuple[str, ...], usual: Unit) -> dict[str, Unit]:
        group: list[Column] = [self.columns[name] for name in names if name in self.columns]
        bare = [column for column in group if column.unit is None]
        if bare and (other := next((column for column in group if column.unit not in (None, usual)), None)):
            headers = self.headers[other.place], self.headers[bare[0].place]
            raise Ik2linkError(f"{headers[0]!r} gives a unit and {headers[1]!r} does not; give each its unit")
        return {column.name: column.unit or usual for column in group}


def _find_header(name: str, lines: Iterator[Line]) -> tuple[Line, str]:
    """The first line with cells for x and y, and the delimiter that parts them. What lies above is a title."""
    first, nearest = "", ""
    for line in islice(lines, _MOST_TITLE_LINES):
        text = line.text or ""
        first = first or text.strip()
        for delimiter in _DELIMITERS:
            found = set(map(coordinate_of, split(text, delimiter)))
            if {"x", "y"} <= found:
                return line, delimiter
            if not nearest and not found.isdisjoint(("x", "y")):
                nearest = f"line {line.number} has no column {'y' if 'x' in found else 'x'}: {text[:60]!r}"
    seen = nearest or (f"it starts with {first[:60]!r}" if first else "it holds no text")
    raise Ik2linkError(
        f"{name} needs a header with the columns x and y in its first {_MOST_TITLE_LINES} lines, "
        f"parted by commas, semicolons or tabs; {seen}"
    )
