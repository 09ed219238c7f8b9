"""Sending targets from a node of your own, and learning what became of them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from threading import RLock
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped, PoseStamped
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.task import Future

from ..solver import Ik2linkError, inputs
from .messages import (
    DUPLICATE_NODE,
    numbers_text,
    outcome_qos,
    outcome_topic,
    perishable_qos,
    set_time,
    stamp_text,
    status_qos,
    values_of,
    vector,
)
from .quick_executor import take

_POLL = 0.05

_START_UP = 5.0
"""Seconds after the node is found, in which it may still be finding its drivers."""


@dataclass(frozen=True)
class Outcome:
    """What became of a target. It is true only if the arm reached it."""

    outcome: str
    """`reached`, `rejected`, `superseded`, `aborted` or `timeout`."""
    reason: str = ""
    detail: str = ""

    def __bool__(self) -> bool:
        return self.outcome == "reached"

    def __str__(self) -> str:
        return ": ".join(part for part in (self.outcome, self.reason, "" if self else self.detail) if part)


@dataclass
class _Request:
    publisher: Any
    message: Any
    coordinates: str
    future: Future
    timeout: float
    since: float
    stamp: str = ""
    """Empty until the target is sent."""


class ArmClient:
    """Talks to the `ik_node` in a namespace, by default that of your node. Its futures end as your node spins."""

    def __init__(self, node: Node, namespace: str = "") -> None:
        self._node = node
        prefix = f"{namespace.rstrip('/')}/" if namespace else ""
        self._status_topic = node.resolve_topic_name(f"{prefix}target_status")
        self._outcome_topic = outcome_topic(self._status_topic)
        self._requests: list[_Request] = []
        self._newest: _Request | None = None
        self._lock = RLock()
        self._last_stamp = 0
        self._found_at: float | None = None
        self._has_heard = False
        # A group of its own, so that one of your callbacks can await a move without blocking its answer.
        group = MutuallyExclusiveCallbackGroup()
        kinds = {"target": PointStamped, "target_line": PointStamped, "target_pose": PoseStamped}
        self._publishers = {
            topic: node.create_publisher(kind, prefix + topic, perishable_qos(depth=10))
            for topic, kind in kinds.items()
        }
        listen = partial(node.create_subscription, DiagnosticStatus, callback=self._on_status, callback_group=group)
        listen(topic=f"{prefix}target_status", qos_profile=status_qos())
        self._outcomes = listen(topic=self._outcome_topic, qos_profile=outcome_qos())
        node.create_timer(_POLL, self._poll, group, Clock(clock_type=ClockType.STEADY_TIME))

    def move_to(
        self,
        x: float,
        y: float,
        straight: bool = False,
        *,
        z: float = 0.0,
        orientation: Sequence[float] | None = None,
        frame_id: str = "",
        timeout: float = 30.0,
    ) -> Future:
        """Sends a target once the node is discovered, and gives a future of its `Outcome`.

        `straight` moves the hand in a straight line. `orientation` is a quaternion (x, y, z, w) for an arm of
        six joints or more. A timeout, in seconds, ends the wait; it does not stop the arm.
        """
        if not isinstance(straight, bool):
            raise Ik2linkError(f"straight must be True or False, not {straight!r}; give a height as z=")
        if straight and orientation is not None:
            raise Ik2linkError("a straight move keeps the hand's orientation; turn it with another move first")
        if orientation is None:
            topic, message = "target_line" if straight else "target", PointStamped()
            point = message.point
        else:
            topic, message = "target_pose", PoseStamped()
            point, turn = message.pose.position, message.pose.orientation
            turn.x, turn.y, turn.z, turn.w = inputs.joint_values("orientation", orientation, "xyzw")
        point.x, point.y, point.z = float(x), float(y), float(z)
        message.header.frame_id = frame_id
        future = Future(executor=self._node.executor)
        timeout = inputs.finite("timeout", timeout)
        with self._lock:
            coordinates = numbers_text(vector(point))
            self._newest = _Request(self._publishers[topic], message, coordinates, future, timeout, time.monotonic())
            self._requests.append(self._newest)
            self._send_waiting()
        return future

    def _poll(self) -> None:
        with self._lock:
            for request in list(self._requests):
                if time.monotonic() - request.since > request.timeout:
                    why = "no outcome, and the arm may still be moving," if request.stamp else "no ik_node found"
                    self._end(
                        request,
                        Outcome("timeout", "", f"{why} on {self._status_topic} in {request.timeout:g} s"),
                    )
            self._send_waiting()
            # Set after sending, so that the node has had one more poll's time to discover our publishers.
            self._found_at = (self._found_at or time.monotonic()) if self._is_connected() else None

    def _is_connected(self) -> bool:
        """Hearing from the node shows that it has discovered us too. An older node says nothing until it is asked."""
        if not self._node.count_publishers(self._status_topic):
            return False
        return self._has_heard or not self._node.count_publishers(self._outcome_topic)

    def _send_waiting(self) -> None:
        # Under simulated time an outcome that was kept from an earlier run can have the stamp of our next target.
        while any(not request.stamp for request in self._requests) and (status := take(self._outcomes)):
            self._on_status(status)
        self._requests = [request for request in self._requests if not request.future.cancelled()]
        for request in self._requests:
            if request.stamp:
                continue
            if self._found_at is None or not request.publisher.get_subscription_count():
                return
            # The stamp is how the answer is known, so no two are the same, even while the clock stands still.
            now = self._node.get_clock().now().nanoseconds
            self._last_stamp = self._last_stamp + 1 if 0 <= self._last_stamp - now < 1_000_000 else now
            set_time(request.message.header.stamp, self._last_stamp)
            request.stamp = stamp_text(self._last_stamp)
            request.publisher.publish(request.message)

    def _on_status(self, status: DiagnosticStatus) -> None:
        self._has_heard = True
        if status.message == "accepted":
            return
        values = values_of(status)
        if values.get("reason") == DUPLICATE_NODE and self._node.count_publishers(self._status_topic) > 1:
            return  # the node that has the arm answers too
        with self._lock:
            for request in list(self._requests):
                if (request.stamp, request.coordinates) != (values.get("stamp"), values.get("target")):
                    continue
                if values["reason"] == "no_feedback" and self._may_retry(request):
                    request.stamp = ""
                else:
                    self._end(request, Outcome(status.message, values["reason"], values["detail"]))

    def _may_retry(self, request: _Request) -> bool:
        """Only the newest target, so that none overtakes another; and only while an answer can come in time."""
        last_chance = min((self._found_at or 0.0) + _START_UP, request.since + request.timeout - 1.0)
        return request is self._newest and time.monotonic() < last_chance

    def _end(self, request: _Request, outcome: Outcome) -> None:
        self._requests = [other for other in self._requests if other is not request]
        if not request.future.cancelled():
            request.future.set_result(outcome)
