"""`planned_path`: where the hand is to go. It is empty once the move has ended."""

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.qos import QoSProfile

from ..control.controller import Controller
from ..motion.curves import spaced
from ..planning.request import Plan
from .arm_node import ArmNode
from .messages import set_pose

_MOST_POSES = 48


class PlannedPath:
    def __init__(self, node: ArmNode, controller: Controller) -> None:
        self._node, self._controller = node, controller
        self._publisher = node.publisher(Path, "planned_path", QoSProfile(depth=1))
        self._shown: Plan | None = None

    def show(self) -> None:
        plan, settings = self._controller.plan, self._controller.settings
        if plan is self._shown or not self._publisher.get_subscription_count():
            return
        self._shown, message = plan, Path()
        message.header.frame_id, message.header.stamp = settings.world_frame, self._node.get_clock().now().to_msg()
        if plan:
            path = plan.trajectory.path() if plan.trajectory else self._controller.executor.way_ahead()
            for q in spaced(path, _MOST_POSES):
                message.poses.append(PoseStamped(header=message.header))
                set_pose(message.poses[-1].pose, settings.world_from_base @ settings.arm.chain.skeleton(q).hand)
        self._publisher.publish(message)
