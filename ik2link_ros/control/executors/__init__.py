"""One executor for each `output`. Only the one in use is loaded."""

from importlib import import_module
from typing import cast

from .base import Executor

EXECUTORS = {
    "goal": (".goal", "GoalExecutor"),
    "stream": (".stream", "StreamExecutor"),
    "float_array": (".stream", "StreamExecutor"),
    "trajectory": (".trajectory", "TrajectoryExecutor"),
    "action": (".action", "ActionExecutor"),
}
"""Each output's module and class."""


def executor_for(output: str, preempt: bool = True) -> type[Executor]:
    module, name = (".stop_then_go", "StopThenGoExecutor") if output == "action" and not preempt else EXECUTORS[output]
    return cast(type[Executor], getattr(import_module(module, __package__), name))
