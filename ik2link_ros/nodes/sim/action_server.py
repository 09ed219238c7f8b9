"""The simulated drivers' FollowJointTrajectory server."""

from collections.abc import Callable
from typing import Any

from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from .driver_model import DriverModel

_Result = FollowJointTrajectory.Result


class SimActionServer:
    """A new goal pre-empts the one before, and a cancel holds the position."""

    def __init__(self, node: Node, model: DriverModel, follow: Callable[[Any], bool]) -> None:
        self._node, self._model, self._follow = node, model, follow
        self._running: tuple[Any, Future] | None = None
        ActionServer(
            node,
            FollowJointTrajectory,
            node.resolve_topic_name("follow_joint_trajectory"),
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
            result_timeout=2,
        )

    def update(self) -> None:
        """After each step of the model."""
        if self._running and self._running[0].is_cancel_requested:
            self._model.hold()
            self._end(self._running[0].canceled, _Result())
        elif self._running and self._model.has_arrived:
            self._end(self._running[0].succeed, _Result())

    async def _execute(self, goal: Any) -> Any:
        if not self._follow(goal.request.trajectory):
            goal.abort()
            return _Result(error_code=_Result.INVALID_GOAL, error_string="it lacks a finite value for a joint")
        if self._running:
            self._end(self._running[0].abort, _Result(error_code=_Result.INVALID_GOAL, error_string="pre-empted"))
        self._running = goal, Future(executor=self._node.executor)
        return await self._running[1]

    def _end(self, how: Callable[[], None], result: Any) -> None:
        assert self._running is not None
        how()
        self._running[1].set_result(result)
        self._running = None
