"""What every node of the package has: the arm's parameters, and topics whose QoS a user can change."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rcl_interfaces.srv import SetParameters, SetParametersAtomically
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile

from ..config.configuration import Configuration
from ..config.parameters import find
from ..config.sources import Source, values_for
from ..config.values import lacks_urdf
from ..control.targets import LONGEST_DETAIL, shortened
from ..solver import Ik2linkError
from .log import Log
from .qos_overrides import QosOverrides

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks

IK_NODE = "ik_node"


class ArmNode(Node):
    """Reads the parameters meant for itself, or for the `ik_node` of its namespace."""

    executor_class: type = SingleThreadedExecutor

    def __init__(self, name: str, sources: Sequence[Source]) -> None:
        super().__init__(name)
        self.log = Log(self)
        own_name = f"{self.get_namespace().rstrip('/')}/{self.get_name()}"
        self.ik_node_name = own_name if name == IK_NODE else self.resolve_topic_name(IK_NODE, only_expand=True)
        given, self.source_warnings = values_for([self.ik_node_name, own_name], sources)
        if lacks_urdf(given):
            from .description import await_description

            given["urdf"] = await_description(self)
        self.configuration = Configuration(given)
        self._qos = QosOverrides(self, given)
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        if not isinstance(use_sim_time := given.get("use_sim_time", False), bool):
            raise Ik2linkError(f"use_sim_time is {use_sim_time!r}; it must be true or false")
        for service in self.services:
            if service.srv_type in (SetParameters, SetParametersAtomically):
                service.callback = partial(_set_if_well_formed, service.callback)
        if use_sim_time:
            self.set_parameters([Parameter("use_sim_time", value=True)])

    def finish(self) -> None:
        """Called once at the end, while messages can still be sent."""

    def steady_timer(self, period: float, callback: Callable[[], None]) -> Any:
        """A timer that runs on when simulated time stands still."""
        return self.create_timer(period, callback, clock=self._steady_clock)

    def publisher(self, kind: type, topic: str, qos: QoSProfile) -> Any:
        """Without rclpy's watch for a QoS that does not fit, which slows every message. The other side logs that."""
        events = PublisherEventCallbacks(use_default_callbacks=False)
        options = self._qos.options(topic, "publisher")
        return self.create_publisher(kind, topic, qos, event_callbacks=events, qos_overriding_options=options)

    def subscribe(
        self, kind: type, topic: str, callback: Callable[[Any], object], qos: QoSProfile, raw: bool = False
    ) -> Any:
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        options = self._qos.options(topic, "subscription")
        return self.create_subscription(
            kind, topic, callback, qos, raw=raw, event_callbacks=events, qos_overriding_options=options
        )

    def serve_parameters(self, apply: Callable[[Configuration, list[str]], None]) -> None:
        """Declares every parameter, and hands good changes to `apply`, which may raise to refuse them."""
        if others := self._qos.unused():
            self.source_warnings.append(f"passed by, as meant for other nodes: {', '.join(others)}")
        for name, value in self.configuration.in_effect.items():
            parameter = find(name)
            assert parameter is not None
            descriptor = ParameterDescriptor(
                description=parameter.description + (f" Unit: {parameter.unit}." if parameter.unit else ""),
                additional_constraints=str(parameter.kind),
                read_only=not parameter.live,
                dynamic_typing=True,  # or ROS would refuse a whole number for a float
            )
            self.declare_parameter(name, list(value) if isinstance(value, tuple) else value, descriptor)

        def on_set(parameters: list[Parameter]) -> SetParametersResult:
            changes = {parameter.name: parameter.value for parameter in parameters}
            try:
                if "use_sim_time" in changes:
                    raise Ik2linkError("use_sim_time is read-only; set it at start")
                if unset := [name for name, value in changes.items() if value in (None, "", [])]:
                    raise Ik2linkError(f"{unset[0]} needs a value")
                configuration = self.configuration.changed(changes)
                apply(configuration, list(changes))
            except Ik2linkError as error:
                return SetParametersResult(successful=False, reason=shortened(str(error), LONGEST_DETAIL))
            self.configuration = configuration
            return SetParametersResult(successful=True)

        self.add_on_set_parameters_callback(on_set)


def _set_if_well_formed(serve: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
    """rclpy's own service raises on a value that it cannot convert, which would end the node."""
    try:
        for parameter in request.parameters:
            Parameter.from_parameter_msg(parameter)
    except (TypeError, ValueError) as error:
        refusal = SetParametersResult(successful=False, reason=f"{shortened(parameter.name)}: {error}")
        if isinstance(response, SetParameters.Response):
            response.results = [refusal] * len(request.parameters)
        else:
            response.result = refusal
        return response
    return serve(request, response)
