"""Which family a chain belongs to, by its geometry alone."""

from collections.abc import Callable

from .arm import Arm
from .chain import Chain
from .families.desk import DeskArm
from .families.offset_wrist import OffsetWrist
from .families.planar_pair import PlanarPair
from .families.rounded_wrist import RoundedWrist
from .families.search import Search
from .families.sideways_wrist import SidewaysWrist
from .families.spherical_wrist import SphericalWrist
from .families.three_parallel import ThreeParallel

FAMILIES: tuple[Callable[[Chain], Arm | None], ...] = (
    PlanarPair.recognise,
    DeskArm.recognise,
    SphericalWrist.recognise,
    RoundedWrist.recognise,
    ThreeParallel.recognise,
    SidewaysWrist.recognise,
    OffsetWrist.recognise,
)
"""The most special first. Each gives the arm if the chain is of its family."""


def recognise(chain: Chain) -> Arm:
    """The arm of the first family that the chain belongs to. The search takes any chain, and every linkage."""
    for family in () if chain.is_linkage else FAMILIES:
        if arm := family(chain):
            return arm
    return Search(chain)
