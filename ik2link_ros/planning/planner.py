"""The one way in to planning, for the node and the command alike."""

import math
from dataclasses import replace
from importlib import import_module

from ..motion.trajectory import Trajectory
from ..solver import Arm
from ..solver.results import Joints, Refusal, Solution
from .direct import plan_direct
from .request import MoveRequest, Plan, Workcell

_ROUNDED_TURN = 3e-4
"""Radians. What three angles, or a quaternion, may lose at four decimals. A message does not show their digits."""

_SLIGHT = 1e-3
"""A joint move that rounding explains anywhere but near a singular pose."""

_MOST_TURNS = 4


def preload(cell: Workcell) -> None:
    """Imports what planning may otherwise import on first use, which cannot pause, and leaves a gap in a stream."""
    paced = (".ways", ".line", "..scene.screen", "..scene.probes", "numpy.ma")  # NumPy's `unique` loads the last
    for module in paced * cell.paced + (".detour", "numpy.random") * cell.detours:
        import_module(module, __package__)


def plan(request: MoveRequest, start: Trajectory, cell: Workcell) -> Plan | Refusal:
    """`start` is what the arm would do otherwise. The plan begins with its first position and velocity."""
    arm, here = request.solver(cell.arm), start.position(0.0)
    if request.joints is not None:
        return _refuse_winding(request.joints, here, arm) or plan_direct(
            request, start, replace(cell, max_joint_move=0)
        )
    if request.straight:
        from .line import plan_line

        result = plan_line(request, start, cell)
    else:
        result = plan_direct(request, start, cell)
    # Near a singular pose, rounding alone puts a target out of reach, or its solution far off.
    if (isinstance(result, Refusal) or result.largest_move > _SLIGHT) and _is_there(request, arm, here):
        stay = plan_direct(request._replace(solution=Solution(here, arm.posture_at(here))), start, cell)
        if isinstance(stay, Plan):
            return stay._replace(note="; the arm stays, as it is on the target to the digits given")
    if isinstance(result, Plan) and arm.takes_pose and len(here) < 6 and not request.is_point:
        angle = arm.turn_left(result.solution.q, request.goal)
        if angle > _ROUNDED_TURN:
            return result._replace(note=f"; the hand is {angle:.4f} rad off, within orientation_tolerance")
    return result


def _refuse_winding(q: Joints, here: Joints, arm: Arm) -> Refusal | None:
    """No limit catches such a mistake on a joint that turns without end."""
    for joint, value, now in zip(arm.chain.joints, q, here):
        if not joint.sliding and abs(value - now) > _MOST_TURNS * math.tau:
            detail = f"{joint.name} would go from {now:.4g} to {value:.4g} rad, over {_MOST_TURNS} turns"
            return Refusal("invalid_target", f"{detail}; is that in degrees?")
    return None


def _is_there(request: MoveRequest, arm: Arm, q: Joints) -> bool:
    if request.solution or request.poses:
        return False
    distance = math.dist(arm.hand_at(q), request.goal.translation)
    return distance <= request.rounding and arm.turn_left(q, request.goal) <= _ROUNDED_TURN
