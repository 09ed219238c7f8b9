"""A box that a user drags into the arm's way. It becomes an obstacle when it is first moved."""

from interactive_markers import InteractiveMarkerServer
from rclpy.qos import QoSProfile
from visualization_msgs.msg import InteractiveMarker, InteractiveMarkerFeedback, MarkerArray
from visualization_msgs.msg import InteractiveMarkerControl as Control

from ...solver.geometry import Transform
from ...views.shapes import ORANGE, Shape
from ...views.stage import Stage
from ..arm_node import ArmNode
from .handle import AXES, control
from .markers import marker, pose_message

_NAME = "box"


class DragBox:
    def __init__(self, node: ArmNode, stage: Stage) -> None:
        self._publisher = node.create_publisher(MarkerArray, f"{node.ik_node_name}/obstacles", 10)
        self._server = InteractiveMarkerServer(node, "target_range_box", feedback_sub_qos=QoSProfile(depth=20))
        edge, home = 0.16 * stage.size, Transform(translation=stage.at(1.3, -0.9))
        self._obstacle = marker(Shape(_NAME, "CUBE", ORANGE, (edge,) * 3))
        self._obstacle.header.frame_id = stage.settings.world_frame

        handle = InteractiveMarker(name=_NAME, pose=pose_message(home), scale=1.6 * edge, header=self._obstacle.header)
        grip = control("drag", Control.MOVE_PLANE, stage.normal)
        # It is larger than the obstacle, which would otherwise take the click.
        grip.always_visible, grip.markers = True, [marker(Shape(_NAME, "CUBE", ORANGE, (1.03 * edge,) * 3))]
        arrows = [control(f"move_{name}", Control.MOVE_AXIS, axis) for name, axis in AXES.items()]
        handle.controls = [grip] if stage.settings.arm.plane else [grip, *arrows]
        self._server.insert(handle, feedback_callback=self._on_feedback)
        self._server.applyChanges()

    def close(self) -> None:
        self._server.shutdown()

    def _on_feedback(self, feedback: InteractiveMarkerFeedback) -> None:
        if feedback.event_type == feedback.POSE_UPDATE:
            self._obstacle.pose = feedback.pose
            self._publisher.publish(MarkerArray(markers=[self._obstacle]))
            self._server.applyChanges()
