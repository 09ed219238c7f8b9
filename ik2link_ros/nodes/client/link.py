"""What the parts of `ArmClient` share: the user's node, the arm's names, and futures that always end."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import RLock
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.task import Future

from ...solver import inputs


@dataclass(frozen=True)
class Outcome:
    """What became of a request. It is true only if that went as asked."""

    outcome: str
    """Of a move: `reached`, `rejected`, `superseded`, `aborted` or `timeout`. A question may be `accepted`, and
    anything else `done`."""
    reason: str = ""
    detail: str = ""

    def __bool__(self) -> bool:
        return self.outcome in ("reached", "accepted", "done")

    def __str__(self) -> str:
        return ": ".join(part for part in (self.outcome, self.reason, "" if self else self.detail) if part)


class Wait:
    """A future, and how long it may take."""

    def __init__(self, node: Node, timeout: float) -> None:
        self.future, self.timeout = Future(executor=node.executor), inputs.finite("timeout", timeout)
        self.since = time.monotonic()

    @property
    def is_over(self) -> bool:
        return bool(self.future.done() or self.future.cancelled())

    @property
    def is_late(self) -> bool:
        return time.monotonic() - self.since > self.timeout

    def end(self, result: object) -> None:
        if not self.is_over:
            self.future.set_result(result)

    def time_out(self, why: str) -> None:
        self.end(Outcome("timeout", "", f"{why} in {self.timeout:g} s"))


class Link:
    def __init__(self, node: Node, namespace: str, node_name: str) -> None:
        self.node, self.lock = node, RLock()
        self.prefix = f"{namespace.rstrip('/')}/" if namespace else ""
        self.ik_node = node_name if node_name.startswith("/") else self.prefix + node_name
        # A group of its own, so that one of the user's callbacks can await a move without blocking its answer.
        self.group = MutuallyExclusiveCallbackGroup()

    def subscribe(self, kind: type, topic: str, callback: Callable[[Any], None], qos: QoSProfile) -> Any:
        def locked(message: Any) -> None:
            with self.lock:
                callback(message)

        return self.node.create_subscription(kind, topic, locked, qos, callback_group=self.group)
