"""The one way in to planning, for the node and the command alike."""

from ..motion.trajectory import Trajectory
from ..solver.results import Refusal
from .direct import plan_direct
from .line import plan_line
from .request import MoveRequest, Plan, Workcell


def plan(request: MoveRequest, start: Trajectory, cell: Workcell) -> Plan | Refusal:
    """`start` is what the arm would do otherwise. The plan begins with its first position and velocity."""
    return (plan_line if request.straight else plan_direct)(request, start, cell)
