"""Offering the generated URDF on `robot_description`, for as long as that topic is nobody else's."""

import time
from typing import Any

from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from ..arm_node import ArmNode
from ..messages import MODEL_TOPIC, latched_qos

_TOPIC = "robot_description"
_PERIOD = 0.2

_LISTEN = 1.0
"""Seconds to look for other publishers before the first message."""

_FRESH = 1.0
"""Seconds for which a new reader is sent the URDF, since it may not have discovered this end yet."""


class DescriptionRelay:
    """A controller manager that is given a URDF without its hardware does not start.

    So nothing is kept for whoever comes later. Each new reader is served afresh, once it is known not to be one.
    """

    def __init__(self, node: ArmNode) -> None:
        self._node, self._topic = node, node.resolve_topic_name(_TOPIC)
        self._description: String | None = None
        self._publisher: Any = None
        self._served: dict[bytes, float] = {}
        self._starts_at = time.monotonic() + _LISTEN
        node.create_subscription(String, MODEL_TOPIC, self._on_description, latched_qos())
        self._timer = node.steady_timer(_PERIOD, self._check_publishers)

    def _on_description(self, description: String) -> None:
        self._description, self._served = description, {}

    def _check_publishers(self) -> None:
        node, now = self._node, time.monotonic()
        readers = node.get_subscriptions_info_by_topic(self._topic)
        names = [reader.node_name for reader in readers]
        if node.count_publishers(self._topic) > bool(self._publisher) or "controller_manager" in names:
            self._stop_publishing()
        elif now >= self._starts_at and self._description and not any("UNKNOWN" in name for name in names):
            lifespan = Duration(nanoseconds=round(_PERIOD * 1e9 / 2))
            qos = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL, lifespan=lifespan)
            self._publisher = self._publisher or node.create_publisher(String, _TOPIC, qos)
            self._served = {key: self._served.get(key, now) for key in (bytes(it.endpoint_gid) for it in readers)}
            if any(now - since < _FRESH for since in self._served.values()):
                self._publisher.publish(self._description)

    def _stop_publishing(self) -> None:
        self._timer.cancel()
        if self._publisher:
            self._node.destroy_publisher(self._publisher)
        own = self._node.resolve_topic_name(MODEL_TOPIC)
        self._node.log.info(f"{self._topic} is the drivers', so the node's own model is only on {own}")
