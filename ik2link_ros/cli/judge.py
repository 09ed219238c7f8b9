"""What the node would say of a target, in the frame and the units that the user chose."""

import math
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

from ..control.inbox import read_goal
from ..control.ports import Clock
from ..control.settings import Settings
from ..control.targets import Target
from ..motion.curves import Curve
from ..solver import Arm, Ik2linkError, Refusal, Solution
from ..solver.choice import Rules, admit, choose
from ..solver.geometry import NO_ROTATION, ORIGIN, Transform, Vector, wrap
from ..solver.posture import PostureRule
from ..solver.results import Joints
from .output import counted, tell
from .units import Units

_NO_CLOCK = cast(Clock, None)
"""A target without a stamp is never late, so nothing asks the time."""

_FARTHEST = 1e12
"""Metres. Far larger numbers would overflow in the solver's squares."""


class Verdict(NamedTuple):
    """A solution, and why the node would not take it, if it would not."""

    solution: Solution
    refusal: Refusal | None
    closest: bool = False


class Judge:
    """Without a `current` pose it judges where the arm would end; with one, also the way there."""

    def __init__(self, settings: Settings, options: Namespace) -> None:
        self.settings, self.arm = settings, settings.arm
        self.units = Units.chosen(options.mm, options.degrees)
        self.joint_units = self.units.of_joints(self.arm)
        self.frame: str = options.frame
        self.frame_from_base = settings.world_from_base if self.frame == "world" else Transform()
        self._frame_id = settings.world_frame if self.frame == "world" else ""

        self.current: Joints | None = None
        self._start = settings.initial_positions or settings.rest_pose
        self._rules = settings.rules
        self._kept_rotation = NO_ROTATION
        if getattr(options, "current", None):
            self._start_from(self.joints("--current", options.current))
        elif self._rules.posture.text == "keep":
            self._rules = self._rules._replace(posture=PostureRule())  # there is no posture to keep

    def _start_from(self, current: Joints) -> None:
        if joint := self.settings.far_past_limit(current):
            raise Ik2linkError(f"--current puts {self.units.reword(joint)}; check its units")
        self.current = self._start = current
        self._kept_rotation = self.arm.chain.skeleton(current).hand.rotation
        self._rules = self._rules.widened_to(current).seen_from(self.arm, current)

    def joints(self, name: str, values: Sequence[float]) -> Joints:
        """Joint values as they were typed, in metres and radians."""
        if len(values) != len(self.joint_units):
            names = ", ".join(self.arm.joint_names)
            raise Ik2linkError(f"{name} has {counted(len(values), 'value')}; it needs one for each of {names}")
        if max(map(abs, values)) > 1e6:
            raise Ik2linkError(f"{name} holds {max(values, key=abs):g}; no joint goes that far")
        return tuple([unit.to_si(value) for unit, value in zip(self.joint_units, values)])

    def orientation(self, rpy: Sequence[float] | None) -> Sequence[float] | None:
        """The angles after --rpy in radians, if the arm can use them."""
        if rpy and not self.arm.takes_pose:
            tell("ik2link: --rpy is not used: an arm of under six joints takes only a position")
            return None
        return rpy and self.units.read_rpy(rpy)

    def shown(self, q: Joints) -> list[float]:
        return [unit.from_si(value) for unit, value in zip(self.joint_units, q)]

    def arm_plane(self) -> tuple[int, float] | None:
        """The axis that a planar arm's plane stands square to, if there is one, and where it cuts that axis."""
        if (plane := self.arm.plane) is None:
            return None
        normal = self.frame_from_base.rotate(plane.normal)
        axis = max(range(3), key=lambda k: abs(normal[k]))
        # People write π/2 as 1.57, which leaves the arm well within its plane_tolerance.
        square = abs(normal[axis]) > math.cos(0.002)
        return (axis, self.frame_from_base.apply(plane.project(ORIGIN))[axis]) if square else None

    def usual_z(self) -> float | None:
        """The z of a target that gives none. Only an arm that moves in x and y has one."""
        axis, value = self.arm_plane() or (None, None)
        return value if axis == 2 else None

    def goal(self, position: Vector, rpy: Sequence[float] | None) -> Transform | Refusal:
        """The target in the base frame. Without `rpy`, the hand keeps the orientation that it has at `current`."""
        if math.hypot(*position) > _FARTHEST:
            return Refusal("out_of_reach", f"target is more than {_FARTHEST:g} m away")
        orientation = None if rpy is None else Transform.from_rpy(rpy=rpy).quaternion()
        goal = read_goal(Target(position, self._frame_id, orientation=orientation), self.settings, _NO_CLOCK, None)
        return goal if isinstance(goal, Refusal) else Transform(goal.rotation or self._kept_rotation, goal.position)

    def command(self, goal: Transform) -> Solution | Refusal:
        """The closest solution that is allowed. Whole turns follow `current`, if there is one."""
        chosen = self._choose(self.arm, goal)
        return chosen if self.current or isinstance(chosen, Refusal) else self._plain(chosen)

    def solutions(self, goal: Transform) -> list[Solution]:
        return self.arm.solutions(goal, self._start)

    def refuse(self, solution: Solution) -> Refusal | None:
        """Why the arm may not be in this pose, wherever it comes from."""
        admitted = admit(self.arm, solution, self._start, self._rules)
        return admitted if isinstance(admitted, Refusal) else self._veto_pose(admitted.q)

    def verdicts(self, goal: Transform, command: Solution | Refusal) -> list[Verdict]:
        """Every solution, in the solver's order, with the one that is the `command` marked."""
        solutions, closest = self.solutions(goal), None
        if isinstance(command, Solution):
            gaps = [self._gap(solution.q, command.q) for solution in solutions]
            if min(gaps, default=math.inf) < 1e-6:
                closest = gaps.index(min(gaps))
            else:
                # A numerical search goes on when its first find is turned down.
                solutions, closest = [*solutions, command], len(solutions)
        verdicts = []
        for index, solution in enumerate(solutions):
            alone = self._choose(cast(Arm, _Offering(self.arm, solution)), goal)
            refusal = alone if isinstance(alone, Refusal) else None
            verdicts.append(Verdict(self._plain(solution), refusal, index == closest))
        return verdicts

    def _choose(self, arm: Arm, goal: Transform) -> Solution | Refusal:
        return choose(arm, goal, self._start, self._rules, self._veto_way if self.current else self._veto_pose)

    def _veto_pose(self, q: Joints) -> Refusal | None:
        return self.settings.scene.refuse_pose(q) if self.settings.scene else None

    def _veto_way(self, q: Joints) -> Refusal | None:
        return self.settings.scene.refuse_path([Curve.straight(self._start, q)])

    def _plain(self, solution: Solution) -> Solution:
        """The same pose with its angles in (−π, π], or as near to that as the limits allow."""
        q = tuple([v if joint.sliding else wrap(v) for joint, v in zip(self.arm.chain.joints, solution.q)])
        wrapped = Solution(q, solution.posture)
        inside = admit(self.arm, wrapped, q, Rules(self._rules.bounds))
        return wrapped if isinstance(inside, Refusal) else inside

    def _gap(self, a: Joints, b: Joints) -> float:
        return max(abs(u - v if joint.sliding else wrap(u - v)) for joint, u, v in zip(self.arm.chain.joints, a, b))


class _Offering:
    """An arm with one solution to offer, so that `choose` tries that one in every way that the node would."""

    def __init__(self, arm: Arm, solution: Solution) -> None:
        self._arm, self._solution = arm, solution

    def offers(self, *_: object) -> Iterator[list[Solution]]:
        yield [self._solution]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._arm, name)
