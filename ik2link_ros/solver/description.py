"""What a URDF or the catalogue says of an arm, besides its chain."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .geometry import Transform

if TYPE_CHECKING:
    from .sources.urdf_tree import Tree


class Description(NamedTuple):
    base_names: tuple[str, ...] = ()
    """The frames that stand for the arm's base. The first is the base frame itself."""
    bolted: Mapping[str, Transform] = {}
    """`base_from_frame` for each frame that no joint moves, those names included."""
    joints: frozenset[str] = frozenset()
    """The names of all its joints, on the chain or off it."""
    doubts: tuple[str, ...] = ()
    """What loads, but may not be the arm that its owner meant."""
    tree: "Tree | None" = None
    """A URDF's links and joints, which hold its collision shapes."""
    folder: Path | None = None
    """Of a URDF that came as a file."""
