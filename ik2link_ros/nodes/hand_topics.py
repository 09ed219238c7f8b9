"""`hand_pose` and `planned_path`: where the hand is, and where it is to go. Each costs only while something listens."""

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.qos import QoSProfile
from std_msgs.msg import Header

from ..control.controller import Controller
from ..motion.curves import spaced
from ..planning.request import Plan
from ..solver.results import Joints, Refusal
from .arm_node import ArmNode
from .messages import set_pose
from .timers import OnDemandTimer

_MOST_POSES = 48
_HAND_RATE = 50.0


class HandTopics:
    def __init__(self, node: ArmNode, controller: Controller) -> None:
        self._node, self._controller = node, controller
        self._hands = node.publisher(PoseStamped, "hand_pose", QoSProfile(depth=1))
        self._paths = node.publisher(Path, "planned_path", QoSProfile(depth=1))
        self._timer = OnDemandTimer(lambda: node.steady_timer(1.0 / _HAND_RATE, self._show_hand))
        self._shown: Plan | None = None
        self._listeners = 0

    def watch(self) -> None:
        if self._hands.get_subscription_count():
            self._timer.start()
        plan, before, self._listeners = self._controller.plan, self._listeners, self._paths.get_subscription_count()
        if self._listeners and (plan is not self._shown or (plan and self._listeners > before)):
            self._show_path(plan)

    def _show_hand(self) -> None:
        if not self._hands.get_subscription_count():
            self._timer.stop()
        elif not isinstance(q := self._controller.state.position(), Refusal):
            self._hands.publish(self._pose(self._header(), q))

    def _show_path(self, plan: Plan | None) -> None:
        """It is empty once the move has ended."""
        self._shown, header, path = plan, self._header(), []
        if plan:
            path = plan.trajectory.raw.path() if plan.trajectory else self._controller.executor.way_ahead()
        count = min(_MOST_POSES + len(path) // 4, 4 * _MOST_POSES)
        self._paths.publish(Path(header=header, poses=[self._pose(header, q) for q in spaced(path, count)]))

    def _header(self) -> Header:
        return Header(frame_id=self._controller.settings.base_frame, stamp=self._node.get_clock().now().to_msg())

    def _pose(self, header: Header, q: Joints) -> PoseStamped:
        message = PoseStamped(header=header)
        set_pose(message.pose, self._controller.settings.arm.chain.skeleton(q).hand)
        return message
