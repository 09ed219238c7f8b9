"""Keeping up with the parameters of the `ik_node` next door, as they change while it runs."""

from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterEvent
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import qos_profile_parameter_events

from ...config.parameters import LIVE
from ...solver import Ik2linkError
from ..arm_node import ArmNode
from .service_caller import ServiceCaller


class ParameterMirror:
    """Keeps `node.configuration` like the ik_node's, and calls back after each change."""

    def __init__(self, node: ArmNode, on_change: Callable[[], None]) -> None:
        self._node, self._on_change = node, on_change
        self._fetch = ServiceCaller(node, GetParameters, f"{node.ik_node_name}/get_parameters", self._on_values)
        node.create_subscription(ParameterEvent, "/parameter_events", self._on_event, qos_profile_parameter_events)
        self._fetch.send(GetParameters.Request(names=LIVE))

    def _on_event(self, event: ParameterEvent) -> None:
        if event.node == self._node.ik_node_name:
            self._fetch.send(GetParameters.Request(names=LIVE))

    def _on_values(self, response: Any) -> None:
        configuration = self._node.configuration
        values = zip(LIVE, map(parameter_value_to_python, response.values))
        changes = {name: value for name, value in values if value is not None}
        try:
            changed = configuration.changed(changes)
        except Ik2linkError as error:
            self._node.get_logger().error(f"{self._node.ik_node_name} has another arm than this node: {error}")
            return
        if changed.in_effect != configuration.in_effect:
            self._node.configuration = changed
            self._on_change()
