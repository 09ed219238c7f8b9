"""Moves that take the straight way through joint space, to the closest solution that has one; or else a detour."""

import math
from dataclasses import replace
from operator import sub

from ..motion.trajectory import Trajectory
from ..solver.choice import TIE, choose, outside_limits
from ..solver.results import Joints, Refusal, Solution
from .checks import farthest_move
from .request import MoveRequest, Plan, Workcell


def plan_direct(request: MoveRequest, start: Trajectory, cell: Workcell) -> Plan | Refusal:
    current = start.position(0.0)
    ways = None  # with nothing to check or to time, the closest solution is the whole plan
    if cell.paced or cell.scene or cell.max_joint_move:
        from .ways import Ways

        ways = Ways(request, start, cell)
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
        nearest = cell.arm.chain.nearest_turns(solution.q, current)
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


def _past_limit(q: Joints, current: Joints, cell: Workcell) -> Refusal | None:
    for joint, value, (lower, upper) in zip(cell.arm.chain.joints, q, cell.rules.widened_to(current).bounds):
        if not lower - TIE <= value <= upper + TIE:
            return outside_limits(joint, value, lower, upper)
    return None
