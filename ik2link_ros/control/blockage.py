"""What a change in the room means for an arm that is on its way."""

from typing import NamedTuple

from ..solver.results import Refusal
from .executors.base import Executor
from .settings import Settings


class Blockage(NamedTuple):
    refusal: Refusal
    too_near: bool
    """Whether the arm cannot stop short of it."""


def brake_if_blocked(executor: Executor, settings: Settings) -> Blockage | None:
    """Hands the executor settings with a new scene. It halts if what remains of its way is not clear in that."""
    news = settings.scene.since(executor.settings.scene)
    if (blocked := news.refuse_path(executor.way_ahead())) is None:
        executor.settings = settings
        return None
    touch = news.refuse_path(executor.way_to_rest(settings))
    if touch is None:
        executor.settings = settings
    # With no clear stop in the new room, the hardest one in the old does the least harm.
    failure = executor.halt(insist=False)
    executor.settings = settings
    if touch:
        how = "too near to stop for: the arm brakes as hard as it may, but {touch}; check it before the next move"
    else:
        how = "so the arm brakes: on its way {touch}"
    template = "the room changed, " + how + "; {failure}" * bool(failure)
    return Blockage(Refusal.of("path_blocked", template, failure=failure, **(touch or blocked).values), bool(touch))
