"""An executor for `ik_node`, whose messages would spend more time in rclpy's own than in their callbacks."""

import time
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


class QuickExecutor(SingleThreadedExecutor):
    """Calls the callbacks of one node directly. rclpy gets a turn each second, to log any QoS that does not fit.

    It waits as `rclpy.wait_for_message` does. Callbacks must be plain functions, and may destroy nothing.
    """

    _sizes: tuple[int, ...] = ()
    _events_due = 0.0

    def spin_once(self, timeout_sec: float | None = None) -> None:
        (node,) = self.get_nodes()
        subscriptions, guards, timers, clients, services = (
            list(entities) for entities in (node.subscriptions, node.guards, node.timers, node.clients, node.services)
        )
        if (sizes := (len(subscriptions), len(guards), len(timers), len(clients), len(services), 0)) != self._sizes:
            self._sizes, self._wait_set = sizes, rclpy_implementation.WaitSet(*sizes, self.context.handle)
        wait_set = self._wait_set
        wait_set.clear_entities()
        places = [wait_set.add_subscription(subscription.handle) for subscription in subscriptions]
        for guard in guards:
            wait_set.add_guard_condition(guard.handle)
        for timer in timers:
            wait_set.add_timer(timer.handle)
        for client in clients:
            wait_set.add_client(client.handle)
        for service in services:
            wait_set.add_service(service.handle)
        wait_set.wait(-1 if timeout_sec is None else round(timeout_sec * 1e9))

        for timer in timers:
            if timer.handle.is_timer_ready():
                timer.handle.call_timer()
                timer.callback()
        for place, client in enumerate(clients):
            if wait_set.is_ready("client", place):
                header, response = client.handle.take_response(client.srv_type.Response)
                if header is not None:
                    with suppress(KeyError):  # a second server has answered too
                        client.get_pending_request(header.request_id.sequence_number).set_result(response)
        for place, subscription in zip(places, subscriptions):
            if wait_set.is_ready("subscription", place) and (message := take(subscription)) is not None:
                subscription.callback(message)
        for place, guard in enumerate(guards):
            if wait_set.is_ready("guard_condition", place):
                guard.callback()
        if wait_set.get_ready_entities("service"):
            for service in services:
                request, header = service.handle.service_take_request(service.srv_type.Request)
                if header is not None:
                    _respond(service, header, service.callback(request, service.srv_type.Response()))
        if time.monotonic() > self._events_due:
            self._events_due = time.monotonic() + 1.0
            super().spin_once(0.0)
