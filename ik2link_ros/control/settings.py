"""All that the controller is told about an arm and its cell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..motion.limits import MotionLimits
from ..scene.scene import Scene
from ..solver import Arm
from ..solver.choice import Rules
from ..solver.geometry import Transform
from ..solver.results import Joints

_FAR_PAST_LIMIT = 0.5
"""Radians. No real arm is this far past a limit: such a position is in other terms than the limits."""


@dataclass(frozen=True)
class Settings:
    """The parameters, checked and put to use. Joint values are the drivers'."""

    arm: Arm
    rules: Rules
    limits: MotionLimits
    scene: Scene
    base_frame: str
    world_frame: str
    world_from_base: Transform
    rest_pose: Joints
    """Where a simulated arm starts, unless `initial_positions` says."""
    output: str
    rate: float
    line_speed: float
    plane_tolerance: float
    goal_tolerance: float
    max_tracking_error: float
    feedback_timeout: float
    target_timeout: float
    stall_timeout: float
    open_loop: bool
    initial_positions: Joints | None
    start_stopped: bool

    @cached_property
    def paced(self) -> bool:
        return self.output != "goal"

    @cached_property
    def scales(self) -> Joints:
        """What a tolerance in radians is worth for each joint: a sliding one takes a tenth, in metres."""
        return tuple(0.1 if joint.sliding else 1.0 for joint in self.arm.chain.joints)

    @cached_property
    def _endless(self) -> tuple[bool, ...]:
        joints = zip(self.arm.chain.joints, self.rules.bounds)
        return tuple(not joint.sliding and bounds == (-math.inf, math.inf) for joint, bounds in joints)

    def far_past_limit(self, q: Joints) -> str:
        """Words for the first joint that is far past a limit, if one is."""
        for joint, value, (lower, upper), scale in zip(self.arm.chain.joints, q, self.rules.bounds, self.scales):
            if not lower - _FAR_PAST_LIMIT * scale <= value <= upper + _FAR_PAST_LIMIT * scale:
                return f"{joint.name} at {value:.4g}, far outside its limits of {lower:.4g} to {upper:.4g} {joint.unit}"
        return ""

    def gaps(self, a: Sequence[float], b: Sequence[float]) -> list[float]:
        """How far apart two poses are in each joint, to compare with a tolerance in radians.

        A joint without limits is compared modulo a turn, since its driver may report it wrapped.
        """
        return [
            abs(math.remainder(one - other, math.tau) if endless else one - other) / scale
            for one, other, endless, scale in zip(a, b, self._endless, self.scales)
        ]
