"""From the name of an arm, and its description, to the arm.

The sources and the larger families are imported when they are asked for, so that a simple arm starts fast.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from .arm import Arm
from .errors import Ik2linkError
from .families.level_wrist import LevelWrist
from .families.three_link import ThreeLink
from .families.turret import Turret
from .families.two_link import TwoLink


class _Kind(NamedTuple):
    make: Callable[..., Arm]
    summary: str
    needed: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


def _from_urdf(**description: Any) -> Arm:
    from .recognition import recognise
    from .sources.urdf import urdf_chain

    return recognise(urdf_chain(**description))


def _from_dh(**description: Any) -> Arm:
    from .recognition import recognise
    from .sources.dh import dh_chain

    return recognise(dh_chain(**description))


def _from_catalogue(name: str) -> Arm:
    from .recognition import recognise
    from .sources.catalogue import catalogue_chain

    chain, mount_from_base = catalogue_chain(name)
    arm = recognise(chain)
    arm.mount_from_base = mount_from_base
    return arm


_KINDS = {
    "two_link": _Kind(TwoLink, TwoLink.family, ("l1", "l2")),
    "three_link": _Kind(ThreeLink, ThreeLink.family, ("l1", "l2", "l3"), ("pitch",)),
    "turret": _Kind(Turret, Turret.family, ("l1", "l2")),
    "level_wrist": _Kind(LevelWrist, LevelWrist.family, ("l1", "l2", "l3"), ("pitch",)),
    "urdf": _Kind(_from_urdf, "any chain of joints in a URDF", ("urdf",), ("base_link", "tip_link")),
    "dh": _Kind(_from_dh, "turning joints by standard DH parameters", ("a", "alpha", "d"), ("theta",)),
}

BUILT_IN = {name: kind.summary for name, kind in _KINDS.items()}
"""Each kind of arm that is not in the catalogue, with a line that describes it."""


def catalogue_names() -> tuple[str, ...]:
    """The makers' models that `make_arm` knows by name."""
    from .sources.catalogue import names

    return names()


def arm_arguments(kind: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The arguments that `make_arm` needs for this kind of arm, and those that it also takes."""
    found = _look_up(kind)
    return found.needed, found.optional


def make_arm(kind: str, **description: Any) -> Arm:
    """An arm: `make_arm("two_link", l1=0.4, l2=0.25)`. Raises ValueError if it is described wrongly."""
    make, _, needed, optional = _look_up(kind)
    if missing := [name for name in needed if name not in description]:
        raise Ik2linkError(f"a {kind} arm needs {' and '.join(missing)}")
    if extra := [name for name in description if name not in needed + optional]:
        raise Ik2linkError(f"a {kind} arm takes no {' or '.join(extra)}")
    return make(**description)


def _look_up(kind: str) -> _Kind:
    name = str(kind).strip().lower()
    if name in _KINDS:
        return _KINDS[name]
    if name in catalogue_names():
        return _Kind(lambda: _from_catalogue(name), "a model from the catalogue")

    from difflib import get_close_matches

    nearest = get_close_matches(name[:100], [*_KINDS, *catalogue_names()])
    hint = f"did you mean {' or '.join(nearest)}? The" if nearest else "the"
    raise Ik2linkError(
        f"unknown arm {kind!r}; {hint} arms are {', '.join(_KINDS)}, "
        f"and the Yaskawa models {', '.join(catalogue_names())}"
    )
