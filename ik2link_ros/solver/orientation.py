"""From an arm as its geometry has it, to the arm that heeds as much of a pose as its user asks."""

import math

import numpy as np

from .arm import Arm
from .errors import Ik2linkError
from .families.desk import DeskArm, DeskAtPitch, DeskKeepingPitch
from .families.desk_pose import DeskAxisPose, DeskWholePose
from .families.loosened import Loosened
from .families.nearest import Nearest, NearestPitch
from .holds import POSITION, WHOLE, Axis, Hold
from .parallel.placement import Placement


def oriented(model: Arm, orientation: str, pitch: float | None, tolerance: float) -> Arm:
    """`pitch` is for an arm that has none of its own. It rules points, and poses whose orientation is not used."""
    count, hold = len(model.joint_names), {"full": WHOLE, "axis": Axis(model.hand_axis)}.get(orientation, POSITION)
    if pitch is not None and count not in (4, 5):
        remedy = "send it poses" if count > 5 else "it has no joint to spare"
        raise Ik2linkError(
            f"pitch is set, but that needs an arm of four or five joints, and this has {count}: {remedy}"
        )
    if count >= 6:
        return model if orientation in ("auto", "full") else Loosened(model, hold)

    desk = model if isinstance(model, DeskArm) else None if model.chain.is_linkage else DeskArm.recognise(model.chain)
    placement = desk and Placement(model.chain, desk.ideal, desk.misfit, model.hand_axis)
    aligned = placement if placement and placement.aligned else None
    for_points = model
    if pitch is not None:
        for_points = DeskAtPitch(model, aligned, pitch) if aligned else NearestPitch(model, pitch, tolerance)
    if hold is POSITION:
        return for_points

    arm: Arm
    if placement and hold is WHOLE:
        arm = DeskWholePose(model, placement, tolerance)
    else:
        arm = DeskAxisPose(model, aligned, tolerance) if aligned else Nearest(model, hold, tolerance)
    if for_points is not model or not model.redundant:
        arm.for_points = for_points
    elif placement:
        whole = arm if hold is WHOLE and placement.has_roll else None
        arm.for_points = DeskKeepingPitch(model, placement, whole, tolerance)
    elif not _turns_apart(model, hold):
        arm.for_points = Nearest(model, hold, math.inf)
    return arm


def _turns_apart(model: Arm, hold: Hold) -> bool:
    """Whether the hand can go anywhere without turning, as a SCARA's can if it has a joint for its yaw."""
    q = [0.3 + 0.2 * index for index in range(len(model.joint_names))]
    rows = hold.rows(model.chain, model.chain.skeleton(q))
    moves, turns, both = (np.linalg.matrix_rank(part, tol=0.005) for part in (rows[:, :3], rows[:, 3:], rows))
    return bool(moves + turns == both)
