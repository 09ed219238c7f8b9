"""Signs that a URDF's chain is not the arm that its owner means."""

import math
import re

from ..chain import Chain
from ..geometry import cross
from .urdf_tree import Edge

_FINGER = re.compile(r"jaw|finger|claw|knuckle", re.IGNORECASE)
_GRIPPER = re.compile(r"grip", re.IGNORECASE)
_WRIST = re.compile(r"wrist|roll|rotat|yaw|pitch", re.IGNORECASE)


def doubts(chain: Chain, way: list[Edge], chosen: bool) -> tuple[str, ...]:
    """`chosen` says that the user left the choice of the tip to the package."""
    moving, tip = [edge for edge in way if not edge.fixed], way[-1].child
    if chosen and len(moving) > 1 and _is_finger(moving[-1]):
        first = next(edge for edge in moving[1:] if _is_finger(edge))
        return (
            f"the chain ends at {tip!r}, so joint {first.name!r} is driven as an axis of the arm, though it looks "
            f"like a gripper's; to leave it out, set tip_link to {first.parent}",
        )
    if _ends_at_an_idle_bend(chain):
        return (
            f"the URDF's last joint, {moving[-1].name!r}, cannot move the tip, since link {tip!r} has its origin on "
            "that joint's axis; add a link for the hand to the URDF, or set tool.xyz",
        )
    return ()


def _is_finger(edge: Edge) -> bool:
    """By its names alone: a jaw after a roll has the geometry of a sixth axis."""
    named = _FINGER.search(f"{edge.name} {edge.child}") or _GRIPPER.search(edge.name)
    return bool(named) and not _WRIST.search(edge.name)


def _ends_at_an_idle_bend(chain: Chain) -> bool:
    """Exporters from CAD leave out the last link's length. After a roll or a yaw, there may rightly be none."""
    count = len(chain.moving)
    if count >= 6 or any(joint.sliding for joint in chain.moving) or chain.levers()[-1][-1] > 1e-6:
        return False
    axes = chain.skeleton([0.0] * len(chain.joints)).axes
    return count <= 3 or math.hypot(*cross(axes[-1], axes[-2])) < 0.01
