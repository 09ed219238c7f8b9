"""Moves in which the hand goes on straight lines: to one point, or through the poses of a path."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise

from ..motion.curves import Curve
from ..motion.limits import MotionLimits
from ..motion.smoothing import smoothed
from ..motion.timing import timed
from ..motion.trajectory import Trajectory
from ..solver import Arm
from ..solver.checkpoints import checkpoint
from ..solver.holds import Axis
from ..solver.results import Joints, Quantity, Refusal
from .checks import farthest_move, refuse_move, refuse_path, refuse_too_far
from .polyline import Polyline
from .request import MoveRequest, Plan, Workcell
from .stop import plan_stop
from .tracing import SAG, Trace, Tracer

_UNEVEN = 1.02
"""A corner between two chords is cut by at most this factor more on one side than on the other."""


def plan_line(request: MoveRequest, start: Trajectory, cell: Workcell) -> Plan | Refusal:
    """Stops first, since a line starts from rest."""
    arm, current = request.solver(cell.arm), start.position(0.0)
    stop = plan_stop(start, 0.0, cell, gently=True)
    hand = arm.chain.skeleton(stop.end).hand
    poses = request.poses or (request.goal,)
    if request.is_point:
        poses = tuple(pose._replace(rotation=hand.rotation) for pose in poses)
    for number, pose in enumerate(request.poses, 1):
        if math.dist(pose.translation, arm.chain.start) > 1.001 * arm.reach:
            return _toward(number, len(poses), arm.why_not(pose))
    if not request.poses and not arm.solutions(poses[0], stop.end):
        return arm.why_not(poses[0])
    turns_axis = isinstance(arm.hold, Axis) and not request.is_point
    way = Polyline(hand, poses, cell.blend_radius, arm.hand_axis if turns_axis else None)
    refusal_at = partial(_at_a_pose, way, len(poses), arm, stop.end) if request.poses else partial(_on_the_line, way)
    most_stray = (SAG + 0.5 * cell.blend_radius * (len(poses) > 1)) / (1.5 * arm.reach)

    refusals = []
    for trace in Tracer(arm, stop.end, way, cell.rules.widened_to(current), request.anchor, refusal_at).traces():
        if isinstance(trace, Refusal):
            refusals.append(trace)
            continue
        onward = smoothed(_timed(trace, way, cell.pace, cell.speed_scale * cell.line_speed), cell.pace, most_stray)
        move = farthest_move(request.origin or current, stop.path() + onward.raw.path())
        if (refusal := refuse_move(onward, cell) or refuse_too_far(move, cell)) is None:
            return Plan(trace[-1][1], stop.then(onward), move.distance, refusals[0] if refusals else None)
        if request.poses:
            refusal = refusal_at(*_first_refused(trace, way, cell, refusal))
        refusals.insert(0, refusal)
    return refusals[0]


def _timed(trace: Trace, way: Polyline, limits: MotionLimits, speed: float) -> Trajectory:
    """It slows wherever a joint has far to go, and halts at a corner that is not cut."""
    ends, pieces = [0, *(k for k, (part, _) in enumerate(trace) if part in way.halts), len(trace) - 1], []
    for first, last in pairwise(ends):
        if first and limits.window:
            pieces += Trajectory.waiting(trace[first][1].q, limits.window).pieces  # or smoothing would cut it
        if curves := list(_rounded(trace[first : last + 1], way)):
            tops = [0.99 * speed / max(advance, 1e-12) for _, advance in curves]
            pieces += timed([curve for curve, _ in curves], limits, tops=tops).pieces
    return Trajectory(pieces, trace[-1][1].q)


def _rounded(trace: Trace, way: Polyline) -> Iterator[tuple[Curve, float]]:
    """Curves along the chords of a trace, each with the most that the hand moves for a unit of its s."""
    chords = []
    for (a, (start, _)), (b, (end, _)) in pairwise(trace):
        checkpoint()
        if (length := math.dist(start, end)) > 1e-12:
            chords.append((Curve.straight(start, end), length, way.travel(a, b)))
    here, share = trace[0][1].q, 0.0
    for (chord, length, advance), (onward, next_length, next_advance) in pairwise(chords):
        checkpoint()
        before, after = 0.5 * min(1.0, _UNEVEN * next_length / length), 0.5 * min(1.0, _UNEVEN * length / next_length)
        if (straight := 1.0 - before - share) > 0.0:
            yield Curve.straight(here, here := chord.at(1.0 - before)), straight * advance
        yield Curve.rounding(here, chord.end, here := onward.at(after)), 2 * max(before * advance, after * next_advance)
        share = after
    if chords:
        yield Curve.straight(here, trace[-1][1].q), (1.0 - share) * chords[-1][2]


def _first_refused(trace: Trace, way: Polyline, cell: Workcell, refusal: Refusal) -> tuple[float, Refusal]:
    """Where on a path the trouble begins."""
    for _, leg in groupby(pairwise(trace), lambda chord: way.heading_for(chord[1][0])[0]):
        chords = list(leg)
        path = [Curve.straight(a.q, b.q) for (_, a), (_, b) in chords]
        if found := refuse_path(path, cell) or refuse_too_far(farthest_move(trace[0][1].q, path), cell):
            return chords[-1][1][0], found
    return math.nan, refusal


def _on_the_line(way: Polyline, part: float, refusal: Refusal) -> Refusal:
    template = "{distance:.3f} {distance.unit} along the line, {why}"
    return Refusal.of(refusal.reason, template, distance=Quantity(part * way.length), why=refusal)


def _at_a_pose(way: Polyline, count: int, arm: Arm, seed: Joints, part: float, refusal: Refusal) -> Refusal:
    if math.isnan(part):
        return Refusal.of(refusal.reason, "where the path cuts a corner, {why}; lower blend_radius", why=refusal)
    number, pose = way.heading_for(part)
    if refusal.reason in ("out_of_reach", "singular") and not arm.solutions(pose, seed):
        refusal = arm.why_not(pose)
    return _toward(number, count, refusal)


def _toward(number: int, count: int, refusal: Refusal) -> Refusal:
    return Refusal.of(refusal.reason, "toward pose {number} of {count}: {why}", number=number, count=count, why=refusal)
