"""What planning is given, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..motion.limits import MotionLimits
from ..motion.trajectory import Trajectory
from ..scene.scene import Scene
from ..solver import Arm
from ..solver.choice import Rules
from ..solver.geometry import Transform
from ..solver.results import Joints, Refusal, Solution


class MoveRequest(NamedTuple):
    goal: Transform
    """For the hand, in the base frame."""
    straight: bool = False
    solution: Solution | None = None
    """If given, no other solution is considered for a direct move."""
    left_out: str = ""
    """Words for any part of the user's target that the goal does not hold. The statuses repeat them."""
    is_point: bool = False
    """If so, the goal's rotation is only the one that the hand had."""
    anchor: Joints | None = None
    """See `Arm.offers`."""
    rounding: float = 0.0
    """Metres. How far the goal may be from what its sender meant, by the digits given."""
    joints: Joints | None = None
    """If given, the arm goes to just these values, and the goal follows from them."""
    origin: Joints | None = None
    """For a move that is planned again: where it began, which `max_joint_move` counts from."""
    poses: tuple[Transform, ...] = ()
    """For a path, which is `straight` from each to the next. The last is the goal."""

    def solver(self, arm: Arm) -> Arm:
        return arm.for_points if self.is_point else arm

    def asks_the_same(self, other: "MoveRequest") -> bool:
        return self._replace(anchor=None) == other._replace(anchor=None)


@dataclass(frozen=True)
class Workcell:
    """An arm, its scene, and the limits of its moves."""

    arm: Arm
    rules: Rules
    scene: Scene
    limits: MotionLimits
    max_jerk: Joints
    speed_scale: float
    line_speed: float
    blend_radius: float
    max_joint_move: float
    """0 for no bound."""
    paced: bool
    """False where the drivers time a move themselves."""
    detours: bool
    keeps_pitch: bool
    """Whether the hand must tilt no more on a detour than at its ends."""
    override: float
    """The share of its planned speed limits that a move is carried out at."""

    @cached_property
    def pace(self) -> MotionLimits:
        """The limits of a new move. A stop has the `limits` themselves."""
        return self.limits.for_moves(self.speed_scale, self.max_jerk)


class Plan(NamedTuple):
    """A solution, with a way to it that has passed every check."""

    solution: Solution
    trajectory: Trajectory | None
    """None unless the move is paced."""
    largest_move: float
    """The farthest that any joint gets from its start."""
    passed_over: Refusal | None = None
    """Why a closer solution was not taken, if there is one."""
    note: str = ""
    """Words for how the solution falls short of the goal, as `MoveRequest.left_out`."""
    is_detour: bool = False
