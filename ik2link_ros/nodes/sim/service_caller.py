"""A service call that waits for its server, and in which only the newest request counts."""

import time
from collections.abc import Callable
from typing import Any

from ..arm_node import ArmNode

_PATIENCE = 2.0
"""Seconds after which a request is sent again: an answer can be lost while two nodes discover each other."""


class ServiceCaller:
    def __init__(self, node: ArmNode, kind: type, service: str, on_response: Callable[[Any], None]) -> None:
        self._client, self._on_response = node.create_client(kind, service), on_response
        self._request: Any = None
        self._future: Any = None
        self._sent_at = 0.0
        self._timer = node.steady_timer(0.1, self._try)

    def send(self, request: Any) -> None:
        self._request, self._sent_at = request, -_PATIENCE
        self._timer.reset()
        self._try()

    def _try(self) -> None:
        if self._request is None:
            self._timer.cancel()
        elif time.monotonic() - self._sent_at >= _PATIENCE and self._client.service_is_ready():
            if self._future is not None:
                self._client.remove_pending_request(self._future)
            self._future, self._sent_at = self._client.call_async(self._request), time.monotonic()
            self._future.add_done_callback(self._on_done)

    def _on_done(self, future: Any) -> None:
        if future is self._future and self._sent_at > 0.0:
            self._request = self._future = None
            self._on_response(future.result())
