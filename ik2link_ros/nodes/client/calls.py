"""The part of `ArmClient` that calls the node's services."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.task import Future
from std_srvs.srv import Trigger

from .link import Link, Wait

_SERVICES = {
    **dict.fromkeys(("stop", "resume", "cancel"), Trigger),
    "set_parameters": SetParameters,
    "get_parameters": GetParameters,
}

_HARMLESS_TWICE = ("stop", "set_parameters", "get_parameters")
_AGAIN = 1.0
"""Seconds. DDS loses a call to a node that has just died, or that has not discovered the caller yet."""


@dataclass
class _Call:
    service: str
    request: Any
    wait: Wait
    on_response: Callable[[Any], None]
    sent: Future | None = None
    sent_at: float = 0.0


class Calls:
    def __init__(self, link: Link, on_done: Callable[[], None]) -> None:
        self._link, self._on_done = link, on_done
        self._clients = {
            name: link.node.create_client(kind, f"{link.ik_node}/{name}", callback_group=link.group)
            for name, kind in _SERVICES.items()
        }
        self._calls: list[_Call] = []

    def blocked_by(self) -> str:
        """A target must not overtake a call that came before it."""
        return f"no answer from {self._clients[self._calls[0].service].srv_name}" if self._calls else ""

    def awaits(self, service: str) -> bool:
        return any(call.service == service for call in self._calls)

    def call(self, service: str, request: Any, wait: Wait, on_response: Callable[[Any], None]) -> None:
        self._calls.append(_Call(service, request, wait, on_response))
        self.poll()

    def poll(self) -> None:
        for call in list(self._calls):
            client = self._clients[call.service]
            if call.wait.is_late:
                call.wait.time_out(f"no answer from {client.srv_name}")
            again = call.service in _HARMLESS_TWICE and time.monotonic() - call.sent_at > _AGAIN
            if call.sent is not None and (again or call.wait.is_over):
                client.remove_pending_request(call.sent)
                call.sent = None
            if call.wait.is_over:
                self._calls.remove(call)
            elif call.sent is None and client.service_is_ready():
                call.sent, call.sent_at = client.call_async(call.request), time.monotonic()
                call.sent.add_done_callback(partial(self._on_response, call))

    def _on_response(self, call: _Call, response: Future) -> None:
        with self._link.lock:
            if call in self._calls and not response.cancelled():
                self._calls.remove(call)
                call.on_response(response.result())
                self._on_done()
