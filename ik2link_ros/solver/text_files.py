"""Reading users' text files, however their editor saved them."""

import codecs
import io
import os
from collections.abc import Iterator
from pathlib import Path

from .errors import Ik2linkError


def read_text(path: str | Path, most_bytes: int) -> str:
    """The text of a file, with its lines ending in \\n. A file past the size is refused unread."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(most_bytes + 1)
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None
    if len(data) > most_bytes:
        raise Ik2linkError(f"{path} is larger than the limit of {most_bytes / 1e6:g} MB")
    try:
        return "".join(decoded_lines(io.BufferedReader(io.BytesIO(data)), "strict"))
    except UnicodeError:
        raise Ik2linkError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252") from None


def unreadable(name: object, error: Exception) -> Ik2linkError:
    return Ik2linkError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}")


def decoded_lines(file: io.BufferedReader, errors: str, longest: int = -1) -> Iterator[str]:
    """UTF-16 shows at the start. Windows-1252 may not show until the last line, so each line is judged alone."""
    start = file.peek(2)[:2]
    wide = "utf-16-be" if start.startswith((codecs.BOM_UTF16_BE, b"\0")) else ""
    wide = wide or ("utf-16-le" if start.endswith((codecs.BOM_UTF16_LE, b"\0")) else "")
    stream = io.TextIOWrapper(file, wide or "latin-1", errors)  # Latin-1 stands for the bytes themselves
    while line := stream.readline(longest):
        try:
            line = line if wide else line.encode("latin-1").decode("utf-8")
        except UnicodeDecodeError:
            line = line.encode("latin-1").decode("cp1252", errors)
        yield line.lstrip("\ufeff")
