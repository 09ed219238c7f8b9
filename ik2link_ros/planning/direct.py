"""Moves that take the straight way through joint space, to the closest solution that has one."""

import math
from functools import cached_property
from operator import sub

from ..motion import joint_moves
from ..motion.curves import Curve
from ..motion.trajectory import Trajectory
from ..solver.choice import TIE, choose, outside_limits
from ..solver.results import Joints, Refusal, Solution
from .checks import farthest_move, refuse_path, refuse_too_far
from .request import MoveRequest, Plan, Workcell
from .stop import plan_stop


def plan_direct(request: MoveRequest, start: Trajectory, cell: Workcell) -> Plan | Refusal:
    current = start.position(0.0)
    # With nothing to check or to time, the closest solution is the whole plan.
    ways = _Ways(start, cell) if cell.paced or cell.scene or cell.max_joint_move else None
    refused: list[tuple[Solution, Refusal]] = []
    arm, rules, veto = request.solver(cell.arm), cell.rules.widened_to(current), ways.veto if ways else None
    chosen = choose(arm, request.goal, current, rules, veto, request.solution, refused, request.anchor)
    if isinstance(chosen, Refusal):
        return _with_cause(chosen, refused, current, cell) if chosen.reason == "too_far" else chosen
    largest = max(map(abs, map(sub, chosen.q, current)))
    passed_over = _passed_over(chosen.q, refused, current, cell) if refused or largest > math.pi else None
    if ways:
        return Plan(chosen, ways.trajectory, ways.largest_move, passed_over)
    return Plan(chosen, None, largest, passed_over)


class _Ways:
    """Judges the way to each candidate in turn, and keeps the one that passes."""

    def __init__(self, start: Trajectory, cell: Workcell) -> None:
        self._start, self._now, self._cell = start, start.at(0.0), cell
        self._too_far: Refusal | None = None
        self.trajectory: Trajectory | None = None
        self.largest_move = 0.0

    def veto(self, q: Joints) -> Refusal | None:
        cell, current = self._cell, self._now.q
        if self._too_far and max(map(abs, map(sub, q, current))) > cell.max_joint_move + TIE:
            return self._too_far  # spares the swept check of what cannot pass
        if not cell.paced:
            return self._refuse([Curve.straight(current, q)])
        if blend := joint_moves.blend(self._now, q, cell.limits):
            self.trajectory, refusal = blend, self._refuse(blend.path())
            if refusal is None or refusal.reason in ("keep_out", "self_collision"):
                return refusal
        onward = joint_moves.straight(self._stop.end, q, cell.limits)
        self.trajectory = self._stop.then(onward)
        return self._refuse(onward.path(), self._stop)

    @cached_property
    def _stop(self) -> Trajectory:
        return plan_stop(self._start, 0.0, self._cell)

    def _refuse(self, path: list[Curve], after: Trajectory | None = None) -> Refusal | None:
        if refusal := refuse_path(path, self._cell):
            return refusal
        move = farthest_move(self._now.q, after.path() + path if after else path)
        self.largest_move, refusal = move.distance, refuse_too_far(move, self._cell)
        self._too_far = self._too_far or refusal
        return refusal


def _passed_over(q: Joints, refused: list[tuple[Solution, Refusal]], current: Joints, cell: Workcell) -> Refusal | None:
    """Why the arm goes to q, if it is not the closest solution by the shortest turns."""
    least, why = max(map(abs, map(sub, q, current))) - TIE, None
    for solution, refusal in (*refused, (Solution(q, ""), None)):
        nearest = _nearest_turns(solution.q, current, cell)
        if (distance := max(map(abs, map(sub, nearest, current)))) < least:
            least, why = distance - TIE, _past_limit(nearest, current, cell) or refusal
    return why


def _with_cause(too_far: Refusal, refused: list[tuple[Solution, Refusal]], current: Joints, cell: Workcell) -> Refusal:
    """Adds why the closest solution, which may be near enough, was not taken."""
    far = next(solution for solution, refusal in refused if refusal is too_far)
    if (cause := _passed_over(far.q, refused, current, cell)) is None:
        return too_far
    template = "{far}. The closest solution was passed over ({reason}): {cause}"
    return Refusal.of("too_far", template, far=too_far, reason=cause.reason, cause=cause)


def _nearest_turns(q: Joints, current: Joints, cell: Workcell) -> list[float]:
    joints = zip(cell.arm.chain.joints, q, current)
    return [now + math.remainder(value - now, math.tau) if joint.wraps else value for joint, value, now in joints]


def _past_limit(q: list[float], current: Joints, cell: Workcell) -> Refusal | None:
    for joint, value, (lower, upper) in zip(cell.arm.chain.joints, q, cell.rules.widened_to(current).bounds):
        if not lower - TIE <= value <= upper + TIE:
            return outside_limits(joint, value, lower, upper)
    return None
