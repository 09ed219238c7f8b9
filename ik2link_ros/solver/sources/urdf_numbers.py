"""The numbers in a URDF. `what` names their joint or link in an error."""

import math
from xml.etree.ElementTree import Element

from ..errors import Ik2linkError
from ..geometry import Transform
from .sizes import check_lengths


def origin_of(what: str, parent: Element) -> Transform:
    (x, y, z), rpy = (numbers_of(what, parent, "origin", attribute, [0.0, 0.0, 0.0]) for attribute in ("xyz", "rpy"))
    check_lengths(f"the <origin> of {what}", (x, y, z))
    if (origin := parent.find("origin")) is None or "quat_xyzw" not in origin.attrib:
        return Transform.from_rpy((x, y, z), rpy)
    if any(rpy):
        raise Ik2linkError(f"the <origin> of {what} has both rpy and quat_xyzw; give one of them")
    xyzw = numbers_of(what, parent, "origin", "quat_xyzw", [0.0] * 4)
    if not 1e-9 < (length := math.hypot(*xyzw)) < 1e9:
        raise Ik2linkError(f"{what} has a quat_xyzw of length {length:g}; it must be 1")
    return Transform.from_quaternion((x, y, z), [part / length for part in xyzw])


def numbers_of(what: str, parent: Element, tag: str, attribute: str, default: list[float]) -> list[float]:
    """As many numbers as the default has. Only a limit may be infinite."""
    element = parent.find(tag)
    text = None if element is None else element.get(attribute)
    if text is None:
        return default
    try:
        numbers = [float(word) for word in text.split()]
    except ValueError:
        numbers = []
    finite = tag not in ("limit", "safety_controller")
    if len(numbers) != len(default) or any(math.isnan(n) or (math.isinf(n) and finite) for n in numbers):
        count = {3: "three", 4: "four"}.get(len(default))
        wanted = f"{count} finite numbers with spaces between" if count else "a number"
        raise Ik2linkError(f"{what} has <{tag} {attribute}={text!r:.80}>; it needs {wanted}")
    return numbers
