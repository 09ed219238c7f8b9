"""A target, and what is said of it."""

from typing import NamedTuple

from ..planning.request import Plan
from ..solver import Arm

LONGEST_NAME, LONGEST_DETAIL = 256, 2000


class Target(NamedTuple):
    """As it was received: nothing in it is trusted yet."""

    position: tuple[float, ...]
    """A point; or with `names`, joint values."""
    frame_id: str = ""
    stamp: int = 0
    """Nanoseconds on the ROS clock. Zero means now."""
    orientation: tuple[float, float, float, float] | None = None
    straight: bool = False
    names: tuple[str, ...] | None = None
    poses: "tuple[Target, ...] | None" = None
    """For a path. `position` is then that of the last."""


class Status(NamedTuple):
    """Each target is `rejected`; or `accepted`, and then one of `reached`, `superseded` and `aborted`."""

    target: Target
    outcome: str
    reason: str = ""
    detail: str = ""
    plan: Plan | None = None
    dexterity: float | None = None


def accepted(target: Target, plan: Plan, arm: Arm, left_out: str, words: str = "moving to") -> Status:
    q = plan.solution.q
    where = ", ".join(f"{name} {value:.4f}" for name, value in zip(arm.joint_names, q))
    detail = f"{words} {where}{left_out}{plan.note}"
    if why := plan.passed_over:
        detail += (
            f". A joint moves by {plan.largest_move:.3f}. "
            f"The closest solution was passed over ({why.reason}): {why.detail}"
        )
    return Status(target, "accepted", "", detail, plan, arm.dexterity_at(q))


def shortened(text: str, most: int = LONGEST_NAME) -> str:
    """Users' text, as it may go into a status or the log."""
    return text if len(text) <= most else f"{text[: most - 3]}..."
