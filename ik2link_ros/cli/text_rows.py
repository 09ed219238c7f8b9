"""The rows of a delimited text file, one at a time, however a spreadsheet saved it."""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..solver import Ik2linkError
from ..solver.text_files import encoding_of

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
    """UTF-16 shows at the start. Windows-1252 may not show until the last line, so each line is judged alone."""
    start = file.peek(4)[:4]
    if start in _WORKBOOKS:
        raise Ik2linkError(f"{name} is a workbook or an archive, not text; save the sheet as CSV")
    encoding = encoding_of(start)
    wide = encoding.startswith("utf-16")
    # Latin-1 stands for bytes here, and lets the wrapper find the ends of lines, of whatever kind.
    stream = io.TextIOWrapper(file, encoding if wide else "latin-1", errors="replace")
    number = 0
    while text := _read_line(stream, name):
        number += 1
        if len(text) > LONGEST_ROW and not text.endswith("\n"):
            while text and not text.endswith("\n"):
                text = _read_line(stream, name)
            yield Line(number, None)
            continue
        if not text.isascii():
            text = (text if wide else _decoded(text.encode("latin-1"))).lstrip("\ufeff")
        # DOS ends a file with Ctrl-Z, and fixed-width exports pad with NUL.
        yield Line(number, text.rstrip("\n\x1a").replace("\0", " "))


def _read_line(stream: io.TextIOWrapper, name: str) -> str:
    try:
        return stream.readline(LONGEST_ROW + 1)
    except OSError as error:
        raise Ik2linkError(f"cannot read {name}: {error.strerror or error}") from None


def _decoded(line: bytes) -> str:
    try:
        return line.decode("utf-8")
    except UnicodeDecodeError:
        return line.decode("cp1252", errors="replace")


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
