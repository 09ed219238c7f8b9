"""One executor for each `output`."""

from ..settings import Settings
from .action import ActionExecutor
from .base import Executor
from .goal import GoalExecutor
from .stop_then_go import StopThenGoExecutor
from .stream import StreamExecutor
from .trajectory import TrajectoryExecutor

EXECUTORS: dict[str, type[Executor]] = {
    "goal": GoalExecutor,
    "stream": StreamExecutor,
    "float_array": StreamExecutor,
    "trajectory": TrajectoryExecutor,
    "action": ActionExecutor,
}


def executor_for(settings: Settings) -> type[Executor]:
    kind = EXECUTORS[settings.output]
    return StopThenGoExecutor if kind is ActionExecutor and not settings.action_preempt else kind
