"""The two messages that come most often, read from their bytes, which is quicker than having rclpy make objects."""

import math
from struct import error, unpack_from

from ..solver.geometry import Vector

_BYTE_ORDERS = {b"\0\0": ">", b"\0\1": "<"}
"""By the first two bytes of a message in CDR, which is what every ROS 2 middleware hands over."""

_BODY = 4
"""Where the fields begin. Each number lies at a multiple of its size from here."""


def point_stamped(cdr: bytes) -> tuple[Vector, str, int]:
    """The point, its frame, and its stamp in nanoseconds. The point of a broken message is NaN."""
    try:
        order = _BYTE_ORDERS[cdr[:2]]
        seconds, nanos, length = unpack_from(f"{order}iII", cdr, _BODY)
        point = unpack_from(f"{order}3d", cdr, _next_double(16 + length))
    except (KeyError, error):
        return (math.nan, math.nan, math.nan), "", 0
    return point, cdr[16 : 15 + length].decode(errors="replace"), seconds * 1_000_000_000 + nanos


def joint_state(cdr: bytes) -> tuple[list[str], tuple[float, ...]]:
    """The names and the positions. A broken message has none."""
    try:
        order = _BYTE_ORDERS[cdr[:2]]
        size = f"{order}I"
        at = 16 + (unpack_from(size, cdr, 12)[0] + 3) // 4 * 4  # past the stamp and the frame
        (count,), at, names = unpack_from(size, cdr, at), at + 4, []
        for _ in range(count):
            (length,) = unpack_from(size, cdr, at)
            names.append(cdr[at + 4 : at + 3 + length].decode(errors="replace"))  # less its closing zero
            at += 4 + (length + 3) // 4 * 4
        (count,) = unpack_from(size, cdr, at)
        return names, unpack_from(f"{order}{count}d", cdr, _next_double(at + 4))
    except (KeyError, error):
        return [], ()


def _next_double(at: int) -> int:
    return at + (_BODY - at) % 8
