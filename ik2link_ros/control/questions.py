"""What would become of a target? Questions are planned as targets are, but only when no target needs the time."""

from collections import deque
from collections.abc import Callable

from ..planning.request import Plan
from ..solver.results import Refusal
from .backlog import FRAME_WAIT
from .pending import PendingMove
from .ports import Clock
from .targets import Status, Target, accepted

MOST_QUESTIONS = 100


class Questions:
    """`begin` starts the planning for a target, or says at once what is wrong with it."""

    def __init__(self, begin: Callable[[Target], PendingMove | Refusal], clock: Clock, has_tf: bool) -> None:
        self._begin, self._clock, self._patience = begin, clock, FRAME_WAIT * has_tf
        self._waiting: deque[tuple[Target, float, Callable[[Status], None]]] = deque()
        self._pending: PendingMove | None = None

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def ask(self, target: Target, answer: Callable[[Status], None]) -> None:
        if len(self._waiting) < MOST_QUESTIONS:
            self._waiting.append((target, self._clock.steady() + self._patience, answer))
        else:
            answer(Status(target, "rejected", "stale_target", f"{MOST_QUESTIONS} questions wait already; ask again"))

    def work(self) -> None:
        target, deadline, answer = self._waiting[0]
        pending = self._pending or self._begin(target)
        if isinstance(pending, Refusal):
            if pending.reason == "unknown_frame" and self._clock.steady() < deadline:
                self._waiting.rotate(-1)
                return
            status = Status(target, "rejected", *pending)
        elif (result := pending.advance()) is None:
            self._pending = pending
            return
        elif isinstance(result, Plan):
            status = accepted(target, result, pending.settings.arm, pending.request.left_out, "it would move to")
        else:
            status = Status(target, "rejected", *result)
        self._waiting.popleft()
        self._pending = None
        answer(status)
