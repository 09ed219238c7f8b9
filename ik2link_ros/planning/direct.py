"""Moves that take the straight way through joint space, to the closest solution that has one; or else a detour."""

import math
from dataclasses import replace
from functools import cached_property
from operator import sub

from ..motion import joint_moves
from ..motion.curves import Curve
from ..motion.smoothing import smoothed
from ..motion.trajectory import Trajectory
from ..solver.choice import TIE, choose, outside_limits
from ..solver.results import Joints, Refusal, Solution
from .checks import farthest_move, refuse_move, refuse_path, refuse_too_far
from .request import MoveRequest, Plan, Workcell
from .stop import plan_stop

_MOST_GOALS = 8
"""A detour may lead to any of so many of the closest solutions."""


def plan_direct(request: MoveRequest, start: Trajectory, cell: Workcell) -> Plan | Refusal:
    current = start.position(0.0)
    # With nothing to check or to time, the closest solution is the whole plan.
    ways = _Ways(request, start, cell) if cell.paced or cell.scene or cell.max_joint_move else None
    refused: list[tuple[Solution, Refusal]] = []
    arm, rules, veto = request.solver(cell.arm), cell.rules.widened_to(current), ways.veto if ways else None
    if request.joints is None:
        chosen = choose(arm, request.goal, current, rules, veto, request.solution, refused, request.anchor)
    else:
        chosen = Solution(request.joints, arm.posture_at(request.joints))
        if refusal := veto and veto(chosen.q):
            refused, chosen = [(chosen, refusal)], refusal
    if ways and ways.blocked:
        return _go_round(request, start, cell, refused, ways.blocked)
    if isinstance(chosen, Refusal):
        if chosen.reason == "path_blocked":
            remedy = "set detours" + " and a paced output" * (not cell.paced)
            return Refusal.of(chosen.reason, "{why}, or {remedy}", why=chosen, remedy=remedy, **chosen.values)
        return _with_cause(chosen, refused, current, cell) if chosen.reason == "too_far" else chosen
    largest = max(map(abs, map(sub, chosen.q, current)))
    chose = request.joints is None and (refused or largest > math.pi)
    passed_over = _passed_over(chosen.q, refused, current, cell) if chose else None
    if ways:
        return Plan(chosen, ways.trajectory, ways.largest_move, passed_over)
    return Plan(chosen, None, largest, passed_over)


class _Ways:
    """Judges the way to each candidate in turn, and keeps the one that passes."""

    def __init__(self, request: MoveRequest, start: Trajectory, cell: Workcell) -> None:
        self._start, self._here, self._cell = start, start.position(0.0), cell
        self._origin = request.origin or self._here
        self._too_far: Refusal | None = None
        self.trajectory: Trajectory | None = None
        self.largest_move = 0.0
        self.blocked: Refusal | None = None
        """With detours, once a way is blocked. It then turns down each candidate that a detour may lead to."""
        self._goals = 0

    def veto(self, q: Joints) -> Refusal | None:
        cell = self._cell
        if self._too_far and max(map(abs, map(sub, q, self._origin))) > cell.max_joint_move + TIE:
            return self._too_far  # spares the swept check of what cannot pass
        if self.blocked and self._goals >= _MOST_GOALS:
            return None
        refusal = (cell.scene.refuse_pose(q, self._here) or self.blocked) if self.blocked else self._refuse_way(q)
        if not (cell.detours and refusal and refusal.reason == "path_blocked"):
            return refusal
        if too_far := refuse_too_far(farthest_move(self._origin, [Curve.straight(q, q)]), cell):
            return too_far
        self._goals += 1
        self.blocked = self.blocked or Refusal.of("path_blocked", "on the straight way {touch}", **refusal.values)
        return self.blocked

    def _refuse_way(self, q: Joints) -> Refusal | None:
        cell = self._cell
        if not cell.paced:
            path = [Curve.straight(self._here, q)]
            return refuse_path(path, cell) or self._refuse_too_far(path)
        if blend := joint_moves.blend(self._start.raw.at(0.0), q, cell.pace, cell.override):
            self.trajectory = blend = self._start.continued(blend)
            refusal = refuse_move(blend, cell) or self._refuse_too_far(blend.path())
            if refusal is None or refusal.reason in ("keep_out", "self_collision"):
                return refusal
        onward = smoothed(joint_moves.straight(self._stop.end, q, cell.pace), cell.pace)
        self.trajectory = self._stop.then(onward)
        return refuse_move(onward, cell) or self._refuse_too_far(self._stop.path() + onward.path())

    @cached_property
    def _stop(self) -> Trajectory:
        return plan_stop(self._start, 0.0, self._cell, gently=True)

    def _refuse_too_far(self, path: list[Curve]) -> Refusal | None:
        move = farthest_move(self._origin, path)
        self.largest_move, refusal = move.distance, refuse_too_far(move, self._cell)
        self._too_far = self._too_far or refusal
        return refusal


def _go_round(
    request: MoveRequest, start: Trajectory, cell: Workcell, refused: list[tuple[Solution, Refusal]], blocked: Refusal
) -> Plan | Refusal:
    from .detour import find_detour

    current, goals = start.position(0.0), [solution for solution, refusal in refused if refusal is blocked]
    origin = request.origin or current
    if found := find_detour(goals, start, origin, cell):
        goal, trajectory = found
        passed_over = _passed_over(goal.q, refused, current, cell) if request.joints is None else None
        note = "" if passed_over is blocked else f"; by a detour, since {blocked.detail}"
        return Plan(
            goal, trajectory, farthest_move(origin, trajectory.path()).distance, passed_over, note, is_detour=True
        )
    # A straight way may pass nearer to things than a detour does.
    if len(goals) > 1 and isinstance(plain := plan_direct(request, start, replace(cell, detours=False)), Plan):
        return plain
    bound = ", or raise max_joint_move" * bool(cell.max_joint_move)
    template = "{blocked}, and no way round was found, though there may be one; move the target or the obstacle"
    return Refusal.of("not_found", template + bound, blocked=blocked)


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
