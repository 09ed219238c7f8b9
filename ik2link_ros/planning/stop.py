"""Bringing a moving arm to rest."""

from ..motion import joint_moves
from ..motion.trajectory import Trajectory
from .checks import refuse_path
from .request import Workcell


def plan_stop(trajectory: Trajectory, time: float, cell: Workcell) -> Trajectory:
    """The quickest checked stop from a time on a trajectory. There always is one: along its own path."""
    along = trajectory.braked_at(time)
    if not all(piece.braking for piece in along.pieces):
        ahead = joint_moves.brake(trajectory.at(time), cell.limits)
        if refuse_path(ahead.path(), cell) is None:
            return ahead
    return along
