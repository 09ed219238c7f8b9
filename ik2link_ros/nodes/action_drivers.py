"""A FollowJointTrajectory server, as the controller's drivers.

It uses the action's three services and its feedback topic directly. rclpy's own client also takes in the status
topic, which lists every recent goal: with targets from a camera, that costs more than all else that the node does.
"""

import uuid
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from action_msgs.srv import CancelGoal
from control_msgs.action import FollowJointTrajectory
from rclpy.action import get_action_names_and_types
from rclpy.qos import QoSProfile, ReliabilityPolicy
from unique_identifier_msgs.msg import UUID

from ..control.ports import ActionGoal, GoalResult, Waypoint
from .arm_node import ArmNode
from .messages import trajectory_points
from .quick_executor import QuickOnly

_ACTION = FollowJointTrajectory.Impl
_STATUSES = {
    GoalStatus.STATUS_SUCCEEDED: "succeeded",
    GoalStatus.STATUS_CANCELED: "canceled",
    GoalStatus.STATUS_ABORTED: "aborted",
}

_ANY_DELAY = 3600
"""Seconds. MotoROS2 fails a move that ends 0.5 s off its time, unless the goal allows more. The node finds stalls."""


class ActionDrivers:
    def __init__(self, node: ArmNode, now: Callable[[], int]) -> None:
        self._node, self._settings = node, node.configuration.settings
        self.command_topic: str = node.resolve_topic_name("follow_joint_trajectory")
        self.feedback_topic: str = node.resolve_topic_name("joint_states")
        kinds = {
            "send_goal": _ACTION.SendGoalService,
            "get_result": _ACTION.GetResultService,
            "cancel_goal": CancelGoal,
        }
        self._clients = {
            name: node.create_client(kind, f"{self.command_topic}/_action/{name}", callback_group=QuickOnly())
            for name, kind in kinds.items()
        }
        newest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        node.subscribe(_ACTION.FeedbackMessage, f"{self.command_topic}/_action/feedback", self._on_feedback, newest)
        self._goal: _Goal | None = None

    def listening(self) -> bool:
        return all(client.service_is_ready() for client in self._clients.values())

    def why_not_listening(self) -> str:
        actions = get_action_names_and_types(self._node)
        others = [name for name, kinds in actions if name != self.command_topic and "FollowJointTraj" in str(kinds)]
        others.sort(key=lambda name: not name.startswith(f"{self._node.get_namespace()}/"))
        remedy = f", or remap follow_joint_trajectory to {' or '.join(others[:4])}" if others else ""
        return f"no action server is listening on {self.command_topic}; start the drivers{remedy}"

    def send_action_goal(self, waypoints: list[Waypoint]) -> ActionGoal:
        """The stamp stays zero, which means "start now". The tolerances stay the server's own."""
        goal = FollowJointTrajectory.Goal()
        goal.trajectory.joint_names = list(self._settings.arm.joint_names)
        goal.trajectory.points = trajectory_points(waypoints)
        goal.goal_time_tolerance.sec = 0 if self._settings.action_preempt else _ANY_DELAY
        self._goal = _Goal(self._clients, goal)
        return self._goal

    def flush(self) -> None:
        """Nothing is left to do: at its shutdown the node waits for the server's result."""

    def _on_feedback(self, message: Any) -> None:
        if self._goal and message.goal_id == self._goal.id:
            desired = dict(zip(message.feedback.joint_names, message.feedback.desired.positions))
            if desired.keys() >= set(names := self._settings.arm.joint_names):
                q = tuple([desired[name] for name in names])
                self._goal.desired = q if all(abs(value) < 1e6 for value in q) else None


class _Goal(ActionGoal):
    def __init__(self, clients: dict[str, Any], goal: Any) -> None:
        self._clients, self._unwanted = clients, False
        self.id = UUID(uuid=list(uuid.uuid4().bytes))
        request = _ACTION.SendGoalService.Request(goal_id=self.id, goal=goal)
        clients["send_goal"].call_async(request).add_done_callback(self._on_answer)

    def cancel(self) -> None:
        self._unwanted = True
        if self.accepted:
            request = CancelGoal.Request()
            request.goal_info.goal_id = self.id
            self._clients["cancel_goal"].call_async(request)

    def _on_answer(self, answer: Any) -> None:
        self.accepted = answer.result().accepted
        if self._unwanted:
            self.cancel()
        if self.accepted:
            request = _ACTION.GetResultService.Request(goal_id=self.id)
            self._clients["get_result"].call_async(request).add_done_callback(self._on_result)

    def _on_result(self, answer: Any) -> None:
        status, result = answer.result().status, answer.result().result
        self.result = GoalResult(_STATUSES.get(status, "unknown"), result.error_code, result.error_string)
