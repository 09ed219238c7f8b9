"""The part of `ArmClient` that sends targets and questions, and knows each one's answer by its stamp."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus

from .. import messages
from ..quick_executor import take
from ..target_messages import QUESTIONS, TARGETS
from .link import Link, Outcome, Wait

_START_UP = 5.0
"""Seconds after the node is found, in which it may still be finding its drivers."""

_ASK_AGAIN = 2.0
"""Seconds. A question moves nothing, so one whose answer may be lost is sent again."""


@dataclass(eq=False)
class _Request:
    topic: str
    message: Any
    wait: Wait
    stamp: str = ""
    """Empty until it is sent."""
    coordinates: str = ""
    sent_at: float = 0.0


class Targets:
    """Nothing is sent while `blocked_by` gives a reason. `on_node_start` is called when a node starts, or is found."""

    def __init__(self, link: Link, blocked_by: Callable[[], str], on_node_start: Callable[[], None]) -> None:
        self._node, self._blocked_by, self._on_node_start = link.node, blocked_by, on_node_start
        self._status_topic = link.node.resolve_topic_name(f"{link.prefix}target_status")
        self._outcome_topic = messages.outcome_topic(self._status_topic)
        self._requests: list[_Request] = []
        self._newest: _Request | None = None
        self._last_stamp = 0
        self._found_at: float | None = None
        self._has_heard = False
        self._publishers = {
            topic: link.node.create_publisher(kind, link.prefix + topic, messages.perishable_qos(depth=100))
            for topic, (kind, *_) in (TARGETS | QUESTIONS).items()
        }
        listen = partial(link.subscribe, DiagnosticStatus)
        listen(f"{link.prefix}target_status", self._on_status, messages.status_qos())
        listen(f"{link.prefix}check_status", partial(self._match, is_answer=True), messages.status_qos())
        self._outcomes = listen(self._outcome_topic, self._on_status, messages.outcome_qos())

    def send(self, topic: str, message: Any, wait: Wait) -> None:
        self._requests.append(_Request(topic, message, wait))
        self._newest = self._newest if topic in QUESTIONS else self._requests[-1]
        self.send_waiting()

    def drop_unsent(self, outcome: Outcome) -> None:
        self._newest = None
        for request in list(self._requests):
            if not request.stamp and request.topic in TARGETS:
                request.wait.end(outcome)

    def poll(self) -> None:
        now = time.monotonic()
        for request in list(self._requests):
            if request.wait.is_late:
                request.wait.time_out(self._why_late(request))
        asked = next((it for it in self._requests if it.topic in QUESTIONS and it.stamp), None)
        if asked and now - asked.sent_at > _ASK_AGAIN:
            asked.sent_at = now
            self._publishers[asked.topic].publish(asked.message)
        self.send_waiting()
        # Set after sending, so that the node has had one more poll's time to discover our publishers.
        self._found_at = (self._found_at or now) if self._is_connected() else None

    def send_waiting(self) -> None:
        # Under simulated time an outcome that was kept from an earlier run can have the stamp of our next target.
        while any(not request.stamp for request in self._requests) and (status := take(self._outcomes)):
            self._on_status(status)
        self._requests = [request for request in self._requests if not request.wait.is_over]
        for request in self._requests:
            if request.stamp:
                continue
            publisher = self._publishers[request.topic]
            if self._found_at is None or self._blocked_by() or not publisher.get_subscription_count():
                return
            if request.topic == "target_joints" and not self._is_taken_by_the_node(publisher.topic_name):
                return
            self._last_stamp = messages.next_stamp(self._last_stamp, self._node.get_clock().now().nanoseconds)
            messages.set_time(request.message.header.stamp, self._last_stamp)
            request.stamp, request.sent_at = messages.stamp_text(self._last_stamp), time.monotonic()
            request.coordinates = messages.target_text((TARGETS | QUESTIONS)[request.topic].target(request.message))
            publisher.publish(request.message)

    def _is_taken_by_the_node(self, topic: str) -> bool:
        """Drivers may have their commands on a topic of this name, and would follow a joint target unchecked."""
        ends = (
            self._node.get_subscriptions_info_by_topic(topic),
            self._node.get_publishers_info_by_topic(self._status_topic),
        )
        takers, arms = (
            {(it.node_namespace, it.node_name) for it in end if "UNKNOWN" not in it.node_name} for end in ends
        )
        return not takers.isdisjoint(arms)

    def _why_late(self, request: _Request) -> str:
        if request.stamp and request.topic in QUESTIONS:
            return "no answer to the question"
        if request.stamp:
            return f"no outcome, and the arm may still be moving, on {self._status_topic}"
        return (self._blocked_by() if self._found_at else "") or f"no ik_node found on {self._status_topic}"

    def _is_connected(self) -> bool:
        """Hearing from the node shows that it has discovered us too. An older node says nothing until it is asked."""
        if not self._node.count_publishers(self._status_topic):
            return False
        return self._has_heard or not self._node.count_publishers(self._outcome_topic)

    def _on_status(self, status: DiagnosticStatus) -> None:
        self._has_heard = True
        if not status.message:
            self._found_at = self._found_at and time.monotonic()
            self._on_node_start()
        elif status.message != "accepted":
            self._match(status)

    def _match(self, status: DiagnosticStatus, is_answer: bool = False) -> None:
        values = messages.values_of(status)
        if values.get("reason") == messages.DUPLICATE_NODE and self._node.count_publishers(self._status_topic) > 1:
            return  # the node that has the arm answers too
        key = values.get("stamp"), values.get("target"), is_answer
        for request in [it for it in self._requests if (it.stamp, it.coordinates, it.topic in QUESTIONS) == key]:
            if values["reason"] == "no_feedback" and self._may_retry(request):
                request.stamp = ""
            else:
                request.wait.end(Outcome(status.message, values["reason"], values["detail"]))

    def _may_retry(self, request: _Request) -> bool:
        """Only the newest target, so that none overtakes another; and only while an answer can come in time."""
        last_chance = min((self._found_at or 0.0) + _START_UP, request.wait.since + request.wait.timeout - 1.0)
        return (request is self._newest or request.topic in QUESTIONS) and time.monotonic() < last_chance
