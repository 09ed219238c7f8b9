"""Reading users' text files, however their editor saved them."""

import codecs
import os
from pathlib import Path

from .errors import Ik2linkError


def read_text(path: str | Path, most_bytes: int) -> str:
    """The text of a file, with its lines ending in \\n. A file past the size is refused unread."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(most_bytes + 1)
    except (OSError, ValueError) as error:
        raise Ik2linkError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if len(data) > most_bytes:
        raise Ik2linkError(f"{path} is larger than the limit of {most_bytes / 1e6:g} MB")
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError:
        raise Ik2linkError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(start: bytes) -> str:
    """The encoding of a file that starts so: UTF-16, UTF-8, or else Windows-1252."""
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in start[:2]:
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8-sig"
