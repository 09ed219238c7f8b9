"""From joint values as they were sent, by name, to those that the arm may go to."""

import math

from ..solver.choice import outside_limits
from ..solver.results import Refusal
from .settings import Settings
from .targets import shortened

ON_LIMIT = 1e-6

JointGoal = dict[int, float]
"""By each joint's index. One that is left out stays."""


def read_joint_goal(names: tuple[str, ...], values: tuple[float, ...], settings: Settings) -> JointGoal | Refusal:
    known, goal = settings.arm.joint_names, JointGoal()
    if not names or len(names) != len(values):
        problem = f"has {len(names)} names and {len(values)} positions; it needs a position for each name"
        return _invalid(problem, known)
    for name, value in zip(names, values):
        if name not in known:
            return _invalid(f"names {shortened(name)!r}, which is no joint of this arm", known)
        if (index := known.index(name)) in goal:
            return _invalid(f"names {name!r} twice", known)
        if not math.isfinite(value):
            return Refusal("invalid_target", f"target puts {name} at {value}; every position must be finite")
        lower, upper = settings.rules.bounds[index]
        if not lower - ON_LIMIT <= value <= upper + ON_LIMIT:
            return outside_limits(settings.arm.chain.joints[index], value, lower, upper)
        goal[index] = min(max(value, lower), upper)
    return goal


def _invalid(problem: str, known: tuple[str, ...]) -> Refusal:
    return Refusal("invalid_target", f"target {problem}. The joints are {', '.join(known)}")
