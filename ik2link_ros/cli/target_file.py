"""A spreadsheet of targets: its header, and then its rows as positions and orientations."""

from collections.abc import Iterator
from heapq import merge
from itertools import chain, islice, repeat
from typing import NamedTuple

from ..solver import Ik2linkError
from .columns import ORIENTATION, POSITION, Column, coordinate_of, decimal_mark, find_columns, is_unit, read_number
from .text_rows import Line, Row, read_rows
from .units import Unit, Units, doubt_radians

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
        top = list(islice(lines, _MOST_TITLE_LINES))
        header, delimiter = _find_header(name, top)
        self._rows = read_rows(chain(top[header.line - 1 :], lines), delimiter)
        self._header_cells = next(self._rows).cells
        self._sample = list(islice(self._rows, _SAMPLE))
        self.headers = self._with_units_from_below()
        # A sheet may be saved wider than its table.
        width = max(_filled(cells) for cells in (self.headers, *(row.cells for row in self._sample)))
        self.headers = self.headers[:width]
        try:
            self.columns = find_columns(self.headers, POSITION + ORIENTATION * with_orientation)
            self._units = {**self._units_of(POSITION, units.length), **self._units_of(ORIENTATION, units.angle)}
        except Ik2linkError as error:
            raise Ik2linkError(f"{name}, line {header.line}: {error}") from None
        if not self._sample:
            raise Ik2linkError(f"{name} has a header on line {header.line}, but no targets under it")
        places = [column.place for column in self.columns.values()]
        self._mark = decimal_mark((row.cells[k] for row in self._sample for k in places if row.cells[k:]), delimiter)
        self._comma_hint = "; with decimal commas, separate the cells by semicolons" * (delimiter == ",")

    def __iter__(self) -> Iterator[TargetRow]:
        for row in chain(self._sample, self._rows):
            remark = len(row.cells) == 1 and row.cells[0].startswith(("#", "```"))
            # Joined files repeat their header.
            if not remark and row.cells != self._header_cells:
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
        for name, place, stated in self.columns.values():
            if cells[place]:
                unit = self._units[name]
                try:
                    numbers[place] = read_number(cells[place], name, unit, self._mark)
                    coordinates[name] = unit.to_si(numbers[place])
                    if name in ORIENTATION and stated is None:
                        doubt_radians(name, numbers[place], unit)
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


def _filled(cells: list[str]) -> int:
    """How many cells there are, up to the last that is not empty."""
    return max((count for count, cell in enumerate(cells, 1) if cell), default=0)


def _find_header(name: str, top: list[Line]) -> tuple[Row, str]:
    """The first row with cells for x and y, and the delimiter that parts them. What lies above is a title."""
    rows = (zip(read_rows(top, delimiter), repeat(delimiter)) for delimiter in _DELIMITERS)
    nearest = ""
    for row, delimiter in merge(*rows, key=lambda candidate: candidate[0].line):
        found = set(map(coordinate_of, row.cells))
        if {"x", "y"} <= found:
            return row, delimiter
        if not nearest and not found.isdisjoint(("x", "y")):
            nearest = f"line {row.line} has no column {'y' if 'x' in found else 'x'}"
    first = next((text for _, text in top if text and text.strip()), "")
    raise Ik2linkError(
        f"{name} needs a header with the columns x and y in its first {_MOST_TITLE_LINES} lines, parted by "
        f"commas, semicolons or tabs; {nearest or (f'it starts with {first[:60]!r}' if first else 'it holds no text')}"
    )
