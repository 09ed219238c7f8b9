"""What every path must pass."""

from collections.abc import Sequence
from typing import NamedTuple

from ..motion.curves import Curve
from ..motion.trajectory import Trajectory
from ..solver.checkpoints import checkpoint
from ..solver.choice import TIE
from ..solver.results import Joints, Quantity, Refusal
from .request import Workcell


class JointMove(NamedTuple):
    distance: float
    joint: int


def refuse_path(path: Sequence[Curve], cell: Workcell) -> Refusal | None:
    """Why a path leaves the joint limits or the free room, if it does."""
    for curve in path:
        checkpoint()
        joints = zip(cell.arm.joint_names, curve.start, curve.extremes(), cell.rules.bounds)
        for name, start, (lowest, highest), (lower, upper) in joints:
            if lowest < min(lower, start) - TIE or highest > max(upper, start) + TIE:
                return Refusal("joint_limits", f"on the way there {name} would pass its limit")
    return cell.scene.refuse_path(path)


def refuse_move(move: Trajectory, cell: Workcell) -> Refusal | None:
    return next(filter(None, (refuse_path(path, cell) for path in move.paths())), None)


def farthest_move(start: Joints, path: Sequence[Curve]) -> JointMove:
    """The joint that gets farthest from its start, anywhere on the way."""
    distance, joint = 0.0, 0
    for curve in path:
        checkpoint()
        for index, (value, (lowest, highest)) in enumerate(zip(start, curve.extremes())):
            if (away := max(highest - value, value - lowest)) > distance:
                distance, joint = away, index
    return JointMove(distance, joint)


def refuse_too_far(move: JointMove, cell: Workcell) -> Refusal | None:
    if not cell.max_joint_move or move.distance <= cell.max_joint_move + TIE:
        return None
    joint = cell.arm.chain.joints[move.joint]
    return Refusal.of(
        "too_far",
        "{joint} would move {distance:.3f} {distance.unit}, and max_joint_move is {most:g} {most.unit}; "
        "go there in shorter moves, or raise it",
        joint=joint.name,
        distance=Quantity(move.distance, joint.unit),
        most=Quantity(cell.max_joint_move, joint.unit),
    )
