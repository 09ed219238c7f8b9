"""Running a long computation a little at a time, so that the node can do its other work in between."""

from collections.abc import Callable
from threading import Semaphore, Thread
from typing import Generic, TypeVar

from ..solver.checkpoints import run_with

T = TypeVar("T")


class _OutOfTimeError(Exception):
    pass


def run_within(seconds: float, clock: Callable[[], float], work: Callable[[], T]) -> T | None:
    """Does the work here and now, or gives it up at its first checkpoint after so long."""
    deadline = clock() + seconds

    def check() -> None:
        if clock() > deadline:
            raise _OutOfTimeError

    try:
        return run_with(check, work)
    except _OutOfTimeError:
        return None


class SlicedJob(Generic[T]):
    """Work that goes on only during `run`.

    Its thread is there to keep its place, not to run beside the caller: the two take turns, so they neither race
    nor fight for the interpreter.
    """

    def __init__(self, clock: Callable[[], float], work: Callable[[], T]) -> None:
        self._clock, self._work = clock, work
        self._go, self._paused = Semaphore(0), Semaphore(0)
        self._pause_at, self._cancelled = 0.0, False
        self._result: T | Exception | None = None
        Thread(target=self._main, name="planning", daemon=True).start()

    def run(self, seconds: float) -> T | None:
        """The result, once there is one."""
        self._pause_at = self._clock() + seconds
        self._go.release()
        self._paused.acquire()
        if isinstance(self._result, Exception):
            raise self._result
        return self._result

    def cancel(self) -> None:
        self._cancelled = True
        self._go.release()

    def _main(self) -> None:
        try:
            self._await_turn()
            self._result = run_with(self._on_checkpoint, self._work)
        except Exception as error:
            self._result = error
        self._paused.release()

    def _on_checkpoint(self) -> None:
        if self._clock() >= self._pause_at:
            self._paused.release()
            self._await_turn()

    def _await_turn(self) -> None:
        self._go.acquire()
        if self._cancelled:
            raise _OutOfTimeError
