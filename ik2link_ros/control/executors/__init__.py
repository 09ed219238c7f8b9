"""One executor for each `output`."""

from .base import Executor
from .goal import GoalExecutor
from .stream import StreamExecutor
from .trajectory import TrajectoryExecutor

EXECUTORS: dict[str, type[Executor]] = {
    "goal": GoalExecutor,
    "stream": StreamExecutor,
    "float_array": StreamExecutor,
    "trajectory": TrajectoryExecutor,
}
