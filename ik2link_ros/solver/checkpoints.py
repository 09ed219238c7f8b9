"""Places in a long computation where its caller may pause it, or end it by raising."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_hook: ContextVar[Callable[[], None] | None] = ContextVar("checkpoint", default=None)


def checkpoint() -> None:
    """Every loop that can run for more than a millisecond calls this on each pass."""
    if hook := _hook.get():
        hook()


def run_with(hook: Callable[[], None], work: Callable[[], T]) -> T:
    """Does the work, and calls the hook at each of its checkpoints."""
    token = _hook.set(hook)
    try:
        return work()
    finally:
        _hook.reset(token)
