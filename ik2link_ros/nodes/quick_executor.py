"""An executor for `ik_node`, whose messages would spend more time in rclpy's own than in their callbacks."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.task import Future


def take(subscription: Any) -> Any:
    """The next message that waits on a subscription, or None."""
    with subscription.handle:
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    return taken and taken[0]


def _respond(service: Any, header: Any, response: Any) -> None:
    if not isinstance(response, Future):
        service.send_response(response, header)
    elif response.done():
        service.send_response(response.result(), header)
    else:
        response.add_done_callback(lambda done: service.send_response(done.result(), header))


class QuickOnly(ReentrantCallbackGroup):
    """Keeps rclpy off a client, whose future would wait for its next turn; or off a service that gives a future."""

    def can_execute(self, entity: Any) -> bool:
        return False


class _Entities:
    """A node's subscriptions, guards, timers, clients and services, and a wait set that fits them."""

    def __init__(self, node: Any) -> None:
        self.timers = list(node.timers)
        kinds = {
            "subscription": list(node.subscriptions),
            "guard_condition": list(node.guards),
            "timer": self.timers,
            "client": list(node.clients),
            "service": list(node.services),
        }
        self._wait_set = rclpy_implementation.WaitSet(*map(len, kinds.values()), 0, node.context.handle)
        self._additions = [(getattr(self._wait_set, f"add_{kind}"), it.handle) for kind in kinds for it in kinds[kind]]
        self._by_pointer = {it.handle.pointer: it for entities in kinds.values() for it in entities}

    def wait(self, nanoseconds: int) -> None:
        self._wait_set.clear_entities()
        for add, handle in self._additions:
            add(handle)
        self._wait_set.wait(nanoseconds)

    def ready(self, kind: str) -> Iterator[Any]:
        """In the order that they were made."""
        return map(self._by_pointer.__getitem__, self._wait_set.get_ready_entities(kind))


class QuickExecutor(SingleThreadedExecutor):
    """Calls the callbacks of one node directly. rclpy gets a turn each second, to log any QoS that does not fit.

    It waits as `rclpy.wait_for_message` does. Callbacks must be plain functions, and may destroy nothing.
    """

    _entities: _Entities | None = None
    _events_due = 0.0

    def wake(self) -> None:
        """A node calls this whenever it gains or loses an entity."""
        self._entities = None
        super().wake()

    def spin_once(self, timeout_sec: float | None = None) -> None:
        entities = self._entities = self._entities or _Entities(*self.get_nodes())
        entities.wait(-1 if timeout_sec is None else round(timeout_sec * 1e9))
        for timer in entities.timers:
            if timer.handle.is_timer_ready():
                timer.handle.call_timer()
                timer.callback()
        for client in entities.ready("client"):
            header, response = client.handle.take_response(client.srv_type.Response)
            if header is not None:
                with suppress(KeyError):  # a second server has answered too
                    client.get_pending_request(header.request_id.sequence_number).set_result(response)
        for subscription in entities.ready("subscription"):
            if (message := take(subscription)) is not None:
                subscription.callback(message)
        for guard in entities.ready("guard_condition"):
            guard.callback()
        for service in entities.ready("service"):
            request, header = service.handle.service_take_request(service.srv_type.Request)
            if header is not None:
                _respond(service, header, service.callback(request, service.srv_type.Response()))
        if time.monotonic() > self._events_due:
            self._events_due = time.monotonic() + 1.0
            super().spin_once(0.0)
