"""The targets that have had no status yet."""

from collections.abc import Callable

from ..solver.results import Refusal
from .inbox import Goal
from .joint_targets import JointGoal
from .pending import PendingMove
from .targets import Target

FRAME_WAIT = 0.5
"""Seconds that a target may wait for its transform, which often arrives a little after it."""

MOST_WAITING = 100


class Backlog:
    """One is being planned, only the newest waits behind that, and others may wait for their transforms."""

    def __init__(self, reject: Callable[[Target, Refusal], None]) -> None:
        self._reject = reject
        self.pending: PendingMove | None = None
        self.newest: tuple[Target, Goal | JointGoal] | None = None
        self.unplaced: list[tuple[Target, float]] = []
        """Oldest first, each with its deadline."""

    def add(self, target: Target, goal: Goal | JointGoal) -> None:
        if self.newest:
            self._reject(self.newest[0], Refusal("stale_target", "a newer target came while it waited to be planned"))
        self.newest = target, goal

    def add_unplaced(self, target: Target, now: float, deadline: float | None) -> bool:
        """False if too many wait, or this one has waited long enough."""
        deadline = now + FRAME_WAIT if deadline is None else deadline
        if now >= deadline or len(self.unplaced) >= MOST_WAITING:
            return False
        self.unplaced.append((target, deadline))
        return True

    def take_unplaced(self) -> list[tuple[Target, float]]:
        waiting, self.unplaced = self.unplaced, []
        return waiting

    def drop_replanning(self) -> None:
        """Gives up a plan that is for the active move, and so for no target of its own."""
        if self.pending and self.pending.target is None:
            self.pending.cancel()
            self.pending = None

    def reject_placed(self, refusal: Refusal) -> None:
        pending, newest, self.pending, self.newest = self.pending, self.newest, None, None
        if pending:
            pending.cancel()
        for target in (pending and pending.target, newest and newest[0]):
            if target:
                self._reject(target, refusal)

    def reject_unplaced(self, refusal: Refusal) -> None:
        for target, _ in self.take_unplaced():
            self._reject(target, refusal)

    def reject_all(self, refusal: Refusal) -> None:
        self.reject_placed(refusal)
        self.reject_unplaced(refusal)
