"""Bringing a moving arm to rest."""

from ..motion import joint_moves
from ..motion.trajectory import Trajectory
from .checks import refuse_path
from .request import Workcell


def plan_stop(trajectory: Trajectory, time: float, cell: Workcell, gently: bool = False) -> Trajectory:
    """The quickest checked stop from a time on a trajectory. There always is one: along its own path.

    It keeps `max_jerk` only if it goes `gently`, as before another move.
    """
    start, limits = trajectory.after(time), cell.pace if gently else cell.limits
    along = start.raw.braked_at(0.0)
    is_harder = any(hard > 1.001 * soft for hard, soft in zip(limits.acceleration, cell.pace.acceleration))
    if is_harder or not all(piece.braking for piece in along.pieces):
        ahead = start.continued(joint_moves.brake(start.raw.at(0.0), limits))
        if refuse_path(ahead.path(), cell) is None:
            return ahead
    return start.continued(along)
