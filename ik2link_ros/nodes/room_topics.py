"""`~/obstacles` in, and `~/scene` out."""

from collections.abc import Callable

from rclpy.qos import QoSProfile
from visualization_msgs.msg import Marker as MarkerMessage
from visualization_msgs.msg import MarkerArray

from ..control.controller import Controller
from ..control.frames import HAND
from ..control.markers import Marker
from ..control.room import Placed
from ..control.targets import shortened
from .arm_node import ArmNode
from .messages import latched_qos, nanoseconds, set_pose, vector, xyzw

_OBSTACLE, _LOAD = (0.85, 0.55, 0.35, 0.8), (0.75, 0.45, 0.95, 1.0)


class RoomTopics:
    def __init__(self, node: ArmNode, controller: Controller, on_change: Callable[[], None]) -> None:
        self._node, self._controller, self._on_change = node, controller, on_change
        self._publisher = node.publisher(MarkerArray, "~/scene", latched_qos())
        node.subscribe(MarkerArray, "~/obstacles", self._on_obstacles, QoSProfile(depth=100))
        self._messages: dict[Placed, MarkerMessage] = {}
        self._publish()

    def show(self) -> None:
        """Publishes the scene if it has changed."""
        if self._controller.settings.scene is not self._shown:
            self._publish()

    def _on_obstacles(self, message: MarkerArray) -> None:
        fault = self._controller.room.fault
        self._controller.on_obstacles(map(read_message, message.markers))
        self._on_change()
        if self._controller.room.fault not in ("", fault):
            self._node.log.warning(f"stopped: {self._controller.room.fault}; replace or delete it, and call ~/resume")
        self._publish()

    def _publish(self) -> None:
        self._shown = self._controller.settings.scene
        placed = (it._replace(marker=it.marker._replace(stamp=0), expires=0.0) for it in self._controller.room.placed)
        self._messages = {it: self._messages.get(it) or self._message(it) for it in placed}
        clear = MarkerMessage(action=MarkerMessage.DELETEALL, id=-1, text=self._controller.room.fault)
        clear.header.frame_id = self._controller.settings.world_frame
        self._publisher.publish(MarkerArray(markers=[clear, *self._messages.values()]))

    def _message(self, placed: Placed) -> MarkerMessage:
        marker = placed.marker
        message = MarkerMessage(
            ns=marker.ns, id=marker.id, type=marker.type, frame_locked=marker.is_load, text=marker.text
        )
        message.header.frame_id = HAND if marker.is_load else self._controller.settings.world_frame
        set_pose(message.pose, placed.scene_object.block.pose)
        message.scale.x, message.scale.y, message.scale.z = marker.scale
        message.color.r, message.color.g, message.color.b, message.color.a = _LOAD if marker.is_load else _OBSTACLE
        return message


def read_message(it: MarkerMessage) -> Marker:
    what = it.ns, it.id, it.action, it.type, it.header.frame_id
    place = vector(it.pose.position), vector(it.scale), xyzw(it.pose.orientation)
    return Marker(
        *what, *place, nanoseconds(it.header.stamp), nanoseconds(it.lifetime), it.frame_locked, shortened(it.text)
    )
