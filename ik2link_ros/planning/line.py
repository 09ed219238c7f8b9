"""Moves in which the hand goes in a straight line, and keeps its orientation."""

import math
from collections.abc import Iterator
from itertools import pairwise

from ..motion.curves import Curve, halfway
from ..motion.limits import MotionLimits, fastest
from ..motion.trajectory import Piece, Trajectory
from ..solver import Arm
from ..solver.checkpoints import checkpoint
from ..solver.choice import Rules, admit
from ..solver.geometry import Transform, Vector, along, minus
from ..solver.results import Joints, Quantity, Refusal, Solution
from .checks import farthest_move, refuse_path, refuse_too_far
from .request import MoveRequest, Plan, Workcell
from .stop import plan_stop

SAG = 0.0004
"""Metres. The hand strays at most this far from the line between two points that are solved exactly."""

MOST_POINTS = 5000

Trace = list[tuple[float, Solution]]
"""Solutions on one continuous branch, each with how far along the line it is, from 0 to 1."""


def plan_line(request: MoveRequest, start: Trajectory, cell: Workcell) -> Plan | Refusal:
    """Stops first, since a line starts from rest."""
    current, stop = start.position(0.0), plan_stop(start, 0.0, cell)
    line = Line(cell.arm.for_points, stop.end, request.goal.translation, cell.rules.widened_to(current), request.anchor)
    refusals = []
    for trace in line.traces():
        if isinstance(trace, Refusal):
            refusals.append(trace)
            continue
        trajectory = line.timed(trace, cell.limits, cell.line_speed)
        move = farthest_move(current, stop.path() + trajectory.path())
        if (refusal := refuse_path(trajectory.path(), cell) or refuse_too_far(move, cell)) is None:
            return Plan(trace[-1][1], stop.then(trajectory), move.distance, refusals[0] if refusals else None)
        refusals.insert(0, refusal)
    return refusals[0]


class Line:
    """From where the hand is at `start`, to a point."""

    def __init__(self, arm: Arm, start: Joints, end: Vector, rules: Rules, anchor: Joints | None) -> None:
        self._arm, self._rules, self._anchor = arm, rules.seen_from(arm, start), anchor
        self._start = Solution(start, arm.posture_at(start))
        self._hand = arm.chain.skeleton(start).hand
        self._direction = minus(end, self._hand.translation)
        self._length = math.hypot(*self._direction)
        # Starting and stopping cost the time of a step, so a line has many, unless it is very short.
        self._longest_step = max(1 / 32, 0.0005 / max(self._length, 0.0005))
        self._no_rules = Rules([(-math.inf, math.inf)] * len(start))
        # Joint moves that add up to h bend the hand's way by at most reach · h² / 8.
        self._stride = math.sqrt(8.0 * SAG / max(arm.reach, 0.5))

    def traces(self) -> Iterator[Trace | Refusal]:
        """Each way to follow the line, the closest first. From a singular pose there is more than one."""
        if not self._arm.solutions(self._goal(1.0), self._start.q):
            yield self._arm.why_not(self._goal(1.0))
            return
        first = self._step([(0.0, self._start)], self._longest_step)
        if isinstance(first, Refusal):
            yield first
            return
        part, branches = first
        for branch in branches:
            yield self._follow([(0.0, self._start), (part, branch)])

    def timed(self, trace: Trace, limits: MotionLimits, speed: float) -> Trajectory:
        """Rounds the corners of a trace, and times it: it slows wherever a joint has far to go."""
        points = [trace[0][1].q, *(solution.q for _, solution in trace), trace[-1][1].q]
        ends = [halfway(a, b) for a, b in pairwise(points)]
        curves = [Curve.rounding(a, corner, b) for (a, b), corner in zip(pairwise(ends), points[1:])]
        if len(trace) == 2 and math.dist(points[0], points[-1]) < 1e-12:
            return Trajectory([], points[-1])
        advances = [0.0, *((b - a) * self._length for (a, _), (b, _) in pairwise(trace)), 0.0]

        # For each curve: the highest squared rate, and how fast the rate may change. Bending takes at most
        # half of each joint's acceleration, so that there is always some left to brake with.
        caps, pushes = [], []
        for curve, advance in zip(curves, map(max, pairwise(advances))):
            checkpoint()
            steepest = curve.steepest()
            top = min(fastest(steepest, limits.velocity), 0.99 * speed / max(advance, 1e-9))
            caps.append(min(top * top, 0.5 * fastest(curve.bend, limits.acceleration)))
            spare = [limit - abs(bend) * caps[-1] for limit, bend in zip(limits.acceleration, curve.bend)]
            pushes.append(min(fastest(steepest, spare), 1e12))

        # The first and last curves have no slope at their outer ends, so there any rate is rest.
        squares = [min(pair) for pair in pairwise([math.inf, *caps, math.inf])]
        for k, push in enumerate(pushes):
            squares[k + 1] = min(squares[k + 1], squares[k] + 2.0 * push)
        for k, push in reversed(list(enumerate(pushes))):
            squares[k] = min(squares[k], squares[k + 1] + 2.0 * push)
        rates = pairwise(map(math.sqrt, squares))
        pieces = [Piece(curve, 0.0, 1.0, *rate, push) for curve, rate, push in zip(curves, rates, pushes)]
        return Trajectory(pieces, points[-1])

    def _follow(self, trace: Trace) -> Trace | Refusal:
        while trace[-1][0] < 1.0:
            (earlier, before), (part, here) = trace[-2:]
            growth = min(2.0, 0.8 * self._stride / max(_moved(before, here), 1e-12))
            step = self._step(trace, min((part - earlier) * growth, self._longest_step))
            if isinstance(step, Refusal):
                return step
            if len(trace) > MOST_POINTS:
                return self._on_the_line(part, Refusal("singular", "the joints wind on without end"))
            trace.append((step[0], step[1][0]))
        # On the way the arm may be as near to singular as it started. At the end it may not.
        verdict = admit(self._arm, trace[-1][1], trace[-1][1].q, self._rules)
        return verdict if isinstance(verdict, Refusal) else trace

    def _step(self, trace: Trace, advance: float) -> tuple[float, list[Solution]] | Refusal:
        """The next point of the line, at most `advance` on, and its solutions within a stride of the trace's last."""
        arm, rules, (part, here) = self._arm, self._rules, trace[-1]
        if rules.min_dexterity:
            rules = rules._replace(min_dexterity=min(rules.min_dexterity, arm.dexterity_at(here.q) - 1e-9))
        while True:
            checkpoint()
            onward = min(1.0, part + advance)
            goal = self._goal(onward)
            refined = arm.refine(goal, _extrapolated(trace, onward))
            solutions = [refined] if refined else arm.follow(goal, here, self._anchor)
            if not solutions:
                return self._on_the_line(onward, arm.why_not(goal))
            shifted = (admit(arm, solution, here.q, self._no_rules) for solution in solutions)
            near = [one for one in shifted if isinstance(one, Solution) and _moved(here, one) <= self._stride]
            if near:
                break
            if advance * self._length < 1e-11:
                return self._broken(part)
            advance *= 0.5
        near.sort(key=lambda one: (one.posture != here.posture, round(_moved(here, one), 9)))
        verdicts = [self._judge(one, rules) for one in near]
        if allowed := [one for one, refusal in zip(near, verdicts) if refusal is None]:
            return onward, allowed
        return self._on_the_line(onward, next(filter(None, verdicts)))

    def _judge(self, solution: Solution, rules: Rules) -> Refusal | None:
        verdict = admit(self._arm, solution, solution.q, rules)
        if isinstance(verdict, Refusal):
            return verdict
        for name, value, shifted in zip(self._arm.joint_names, solution.q, verdict.q):
            if abs(value - shifted) > 1.0:
                template = "{joint} would pass its limit, at {value:.4f} {value.unit}"
                return Refusal.of("joint_limits", template, joint=name, value=Quantity(value, "rad"))
        return None

    def _broken(self, part: float) -> Refusal:
        if part == 0.0 and self._arm.holds_pitch and not self._arm.takes_pose:
            return Refusal("singular", "no line starts from this pose; send a plain target first, to set the pitch")
        return self._on_the_line(part, Refusal("singular", "the joints would have to jump; go round this point"))

    def _goal(self, part: float) -> Transform:
        return Transform(self._hand.rotation, along(self._hand.translation, self._direction, part))

    def _on_the_line(self, part: float, refusal: Refusal) -> Refusal:
        template = "{distance:.3f} {distance.unit} along the line, {why}"
        return Refusal.of(refusal.reason, template, distance=Quantity(part * self._length), why=refusal)


def _extrapolated(trace: Trace, part: float) -> Solution:
    """Along the parabola through the last three points."""
    if len(trace) < 3:
        return trace[-1][1]
    (a, (first, _)), (b, (second, _)), (c, (third, posture)) = trace[-3:]
    u, v = (part - b) * (part - c) / ((a - b) * (a - c)), (part - a) * (part - c) / ((b - a) * (b - c))
    return Solution(tuple([z + u * (x - z) + v * (y - z) for x, y, z in zip(first, second, third)]), posture)


def _moved(a: Solution, b: Solution) -> float:
    return sum([abs(one - other) for one, other in zip(a.q, b.q)])
