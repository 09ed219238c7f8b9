"""Shapes, as RViz markers."""

from collections import Counter

from geometry_msgs.msg import Point, Pose, Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ...solver.geometry import Transform
from ...views.shapes import Shape
from ..messages import latched_qos, set_pose


def pose_message(pose: Transform) -> Pose:
    set_pose(message := Pose(), pose)
    return message


def marker(shape: Shape) -> Marker:
    return Marker(
        ns=shape.group,
        type=getattr(Marker, shape.kind),
        pose=pose_message(shape.pose),
        scale=Vector3(**dict(zip("xyz", shape.size))),
        color=ColorRGBA(**dict(zip("rgba", shape.colour))),
        points=[Point(x=x, y=y, z=z) for x, y, z in shape.points],
        text=shape.text,
    )


class Canvas:
    """A topic on which each message is the whole picture, so the last one serves an RViz that starts late."""

    def __init__(self, node: Node, topic: str, frame: str) -> None:
        self._publisher, self._frame = node.create_publisher(MarkerArray, topic, latched_qos()), frame
        self._shapes: dict[tuple[str, int], Shape] = {}
        self._markers: dict[tuple[str, int], Marker] = {}

    @property
    def watched(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def draw(self, shapes: list[Shape]) -> None:
        """Sends nothing if the picture is the same as before."""
        counts: Counter[str] = Counter()
        keyed = {}
        for shape in shapes:
            keyed[shape.group, counts[shape.group]] = shape
            counts[shape.group] += 1
        if keyed == self._shapes:
            return
        for key in (*self._shapes, *keyed):
            if keyed.get(key) != self._shapes.get(key):
                self._markers[key] = made = marker(keyed[key]) if key in keyed else Marker(action=Marker.DELETE)
                made.header.frame_id, (made.ns, made.id) = self._frame, key
        self._shapes = keyed
        self._publisher.publish(MarkerArray(markers=list(self._markers.values())))
