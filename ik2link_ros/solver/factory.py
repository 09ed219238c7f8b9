"""From the name of an arm, and its description, to the arm."""

from typing import Any

from .arm import Arm
from .errors import Ik2linkError
from .families.two_link import TwoLink


def arm_arguments(kind: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The arguments that `make_arm` needs for this kind of arm, and those that it also takes."""
    if kind != "two_link":
        raise Ik2linkError(f"unknown arm {kind!r}; the one arm is two_link")
    return ("l1", "l2"), ()


def make_arm(kind: str, **description: Any) -> Arm:
    """An arm: `make_arm("two_link", l1=0.4, l2=0.25)`. Raises ValueError if it is described wrongly."""
    needed, optional = arm_arguments(kind)
    if missing := [name for name in needed if name not in description]:
        raise Ik2linkError(f"a {kind} arm needs {' and '.join(missing)}")
    if extra := [name for name in description if name not in needed + optional]:
        raise Ik2linkError(f"a {kind} arm takes no {' or '.join(extra)}")
    return TwoLink(**description)
