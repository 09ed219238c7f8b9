"""The rows of a delimited text file, one at a time, however a spreadsheet saved it."""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..solver import Ik2linkError
from ..solver.text_files import decoded_lines, unreadable

LONGEST_ROW = 100_000
"""Characters. With this limit, no file can fill the memory."""

_MOST_LINES_IN_A_ROW = 100
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Line(NamedTuple):
    number: int
    text: str | None
    """None for one that is too long to read."""


class Row(NamedTuple):
    line: int
    cells: list[str]
    problem: str = ""


def read_lines(file: io.BufferedReader, name: str) -> Iterator[Line]:
    if file.peek(4)[:4] in _WORKBOOKS:
        raise Ik2linkError(f"{name} is a workbook or an archive, not text; save the sheet as CSV")
    pieces = decoded_lines(file, "replace", LONGEST_ROW + 1)
    try:
        for number, text in enumerate(pieces, 1):
            # A line that has no end is the last, or else it goes on past the limit.
            rest = None if text.endswith("\n") else next(pieces, None)
            if rest is not None or len(text.rstrip("\n")) > LONGEST_ROW:
                while rest is not None and not rest.endswith("\n"):
                    rest = next(pieces, None)
                yield Line(number, None)
            else:
                # DOS ends a file with Ctrl-Z, and fixed-width exports pad with NUL.
                yield Line(number, text.rstrip("\n\x1a").replace("\0", " "))
    except OSError as error:
        raise unreadable(name, error) from None


def read_rows(lines: Iterable[Line], delimiter: str) -> Iterator[Row]:
    """Rows that are not blank. A quoted cell may span lines; a quote that never closes spoils only its own."""
    source = iter(lines)
    ahead: deque[Line] = deque()

    def continued(first: str) -> Iterator[str]:
        """This line and those after it, which stay in `ahead` until they are known to belong to it."""
        yield first + "\n"
        size = len(first)
        for index in range(_MOST_LINES_IN_A_ROW - 1):
            if index == len(ahead):
                if (line := next(source, None)) is None:
                    return
                ahead.append(line)
            if (text := ahead[index].text) is None or (size := size + len(text)) > LONGEST_ROW:
                return
            yield text + "\n"

    while line := ahead.popleft() if ahead else next(source, None):
        number, text = line
        if text is None:
            yield Row(number, [], f"it is longer than the limit of {LONGEST_ROW} characters")
            continue
        if '"' not in text:
            cells = text.split(delimiter)
        else:
            reader = csv.reader(continued(text), delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                cells = next(reader)
                for _ in range(reader.line_num - 1):
                    ahead.popleft()
            except csv.Error:
                if reader.line_num > 1 or text.count('"') % 2:
                    yield Row(number, [text], "a quote opens a cell, and none closes it")
                    continue
                # Only text after a closing quote, which spreadsheets forgive.
                cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield Row(number, cells)
