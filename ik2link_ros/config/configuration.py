"""From a set of parameter values to the controller's settings, or to all that is wrong with them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from ..control.executors import executor_for
from ..control.settings import Settings
from ..motion.limits import MotionLimits
from ..scene.body import Body
from ..scene.scene import Scene
from ..solver import Arm, Ik2linkError
from ..solver.choice import Rules
from ..solver.posture import PostureRule
from . import arm_setup, scene_setup
from .mount import read_mount
from .parameters import LIVE, PARAMETERS
from .values import ConfigError, Values

_AS_GIVEN = (
    *("base_frame", "world_frame", "output", "rate", "line_speed", "plane_tolerance", "goal_tolerance"),
    *("max_tracking_error", "target_timeout", "stall_timeout", "open_loop", "initial_positions", "start_stopped"),
    *("max_joint_move", "planning_time", "orientation", "action.max_points", "action.preempt"),
    *("link_radius", "detours", "speed_scale", "blend_radius"),
)


class Configuration:
    """Parameter values that fit together. Raises ConfigError on any that do not."""

    def __init__(self, given: Mapping[str, Any], model: Arm | None = None, body: Body | None = None) -> None:
        values = Values(given)
        model = model or arm_setup.read_model(values)
        mount = read_mount(values, model) if model else None
        oriented = arm_setup.read_oriented(values, model, mount.world_from_base) if model and mount else None
        arm = oriented and arm_setup.read_driven(values, oriented)
        boxes = scene_setup.read_keep_outs(values)
        if values.get("base_frame") == values.get("world_frame"):
            values.problems.append(f"base_frame and world_frame are both {values.get('base_frame')!r}; rename one")
        if model is None or mount is None or arm is None:
            raise ConfigError(values.problems)

        limits = arm_setup.read_limits(values, arm)
        ceiling, radius = values.get("ceiling_height"), values.get("link_radius")
        if ceiling is not None and ceiling < (shoulder := mount.world_from_base.apply(arm.chain.shoulder())[2]) - 1e-9:
            values.problems.append(
                f"ceiling_height is {ceiling:g} m, below the shoulder at {shoulder:.4g} m; check it and mount.xyz"
            )
        positions = values.get("initial_positions")
        if positions and len(positions) != len(arm.joint_names):
            names = ", ".join(arm.joint_names)
            values.problems.append(f"initial_positions is {list(positions)}; it needs a value for each of {names}")
        if values.get("action.max_points") == 1:
            values.problems.append("action.max_points is 1, and a trajectory has at least 2; 0 is no limit")
        if values.get("open_loop") and values.get("output") == "action" and not values.get("action.preempt"):
            values.problems.append("action.preempt is false, so each move starts from the feedback; unset open_loop")
        paced = executor_for(values.get("output")).paced
        if values.get("detours") and not paced and "output" not in values.faulty:
            values.problems.append("detours is on, but with output 'goal' the drivers pick the way; use 'stream'")
        if values.get("speed_scale") < 1.0 and not paced and "output" not in values.faulty:
            values.problems.append("speed_scale is under 1, but with output 'goal' the drivers set the pace")
        posture, poses = _read_posture(values, arm), arm_setup.read_poses(values, arm, limits)
        values.raise_problems()
        body = body or scene_setup.read_body(values, model, arm, limits.bounds, mount.world_from_base)
        if body is None:
            raise ConfigError(values.problems)

        self.settings = Settings(
            arm=arm,
            rules=Rules(limits.bounds, posture, values.get("min_dexterity")),
            limits=MotionLimits(limits.velocity, limits.acceleration),
            scene=Scene(body, ceiling, boxes),
            tool_radius=values.get("tool.radius", radius),
            max_jerk=limits.jerk,
            poses=poses,
            paced=paced,
            override=1.0,
            keeps_pitch=arm.for_points.holds_pitch or values.given.get("pitch") is not None,
            world_from_base=mount.world_from_base,
            mount_is_set=mount.is_set,
            urdf_placement=mount.urdf_placement,
            rest_pose=arm_setup.rest_pose(values, model, arm, limits),
            feedback_timeout=values.get("feedback_timeout", 0.5 if paced else 1.5),
            **{name.replace(".", "_"): values.get(name) for name in _AS_GIVEN},
        )
        if positions and (joint := self.settings.far_past_limit(positions)):
            raise ConfigError([f"initial_positions puts {joint.detail}; is it in degrees?"])
        self.given, self._model = values.given, model
        self._warnings = [*model.description.doubts, *mount.warnings(values.get("world_frame")), *values.warnings]
        plain = {it.name: values.given.get(it.name, it.default) for it in PARAMETERS if "<" not in it.name}
        self.in_effect: dict[str, Any] = plain | values.in_effect
        """Every parameter, with its default filled in; None for one that is not set."""

    def changed(self, changes: Mapping[str, Any]) -> Configuration:
        """The same with some new values."""
        same_arm = arm_setup.keeps_model(self.given, changes)
        body = self.settings.scene.body if same_arm and changes.keys() <= set(LIVE) else None
        return Configuration({**self.given, **changes}, self._model if same_arm else None, body)

    def warnings(self) -> list[str]:
        """What is allowed, but may not be what the user meant."""
        settings, found = self.settings, list(self._warnings)
        if settings.scene.ceiling_height is None:
            found.append("no ceiling_height is set, so nothing keeps the arm out of the ceiling")
        if settings.scene and not settings.paced:
            found.append(
                "with output 'goal' the node checks the straight way through the room, but cannot make the "
                "drivers take it; use a paced output, such as 'stream'"
            )
        if settings.scene and not (settings.max_joint_move or settings.detours):
            found.append(
                "no max_joint_move is set, so where the room blocks the closest solution the arm may swing far "
                "to another"
            )
        if settings.pace.window and not settings.paced:
            found.append("max_jerk is not used, since with output 'goal' the drivers set the pace")
        if settings.open_loop and settings.initial_positions is None:
            found.append("open_loop is on without initial_positions; targets are refused until that is set")
        for name, value in self.given.items():
            if name in ("l1", "l2", "l3") and value > 20.0:
                found.append(f"{name} is {value:g} m; is that meant as millimetres?")
            in_radians = name.endswith(("_position", ".offset", ".rpy", "dh.alpha", "dh.theta"))
            angles = value if isinstance(value, tuple) else (value,)
            if in_radians and any(4 * math.pi < abs(angle) < math.inf for angle in angles):
                found.append(f"{name} is {value}, over two turns in radians; is that meant as degrees?")
        return found


def _read_posture(values: Values, arm: Arm) -> PostureRule:
    try:
        return PostureRule.parse(values.get("posture"), arm.posture_words)
    except Ik2linkError as error:
        values.problems.append(str(error))
        return PostureRule()
