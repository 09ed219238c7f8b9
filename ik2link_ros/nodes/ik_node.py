"""`ik_node`: a target in, the closest joint command out."""

import time
from collections.abc import Sequence
from importlib.util import find_spec

from geometry_msgs.msg import Point, PointStamped, PoseStamped, Quaternion
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from ..config.sources import Source
from ..control.controller import WATCH_PERIOD, Controller
from ..control.movers import PacedMover
from ..control.ports import FrameTree
from ..control.targets import Target
from ..solver import Ik2linkError
from .arm_node import IK_NODE, ArmNode
from .drivers import RosDrivers
from .messages import feedback_qos, nanoseconds, target_qos, vector, xyzw
from .reports import Reports


class _Clocks:
    def __init__(self, node: Node) -> None:
        clock = node.get_clock()
        self.steady = time.monotonic
        # Without simulated time the ROS clock is the system's, which is far cheaper to read directly.
        self.ros = (lambda: clock.now().nanoseconds) if node.get_parameter("use_sim_time").value else time.time_ns


class IkNode(ArmNode):
    def __init__(self, sources: Sequence[Source]) -> None:
        super().__init__(IK_NODE, sources)
        settings, clocks = self.configuration.settings, _Clocks(self)
        self._drivers, self._reports = RosDrivers(self, clocks.ros), Reports(self)
        if self._drivers.command_topic == self._drivers.feedback_topic:
            raise Ik2linkError(
                f"joint_commands and joint_states are both {self._drivers.command_topic}, "
                "so a command would be read back as the truth; remap one"
            )
        self._controller = Controller(settings, clocks, self._drivers, self._reports.tell, self._frame_tree())

        # Of messages that wait together, rclpy takes these in order: feedback before a target that needs it.
        if not settings.open_loop:
            self.subscribe(JointState, "joint_states", self._on_feedback, feedback_qos())
        self.subscribe(PointStamped, "target", self._on_point, target_qos())
        self.subscribe(PoseStamped, "target_pose", self._on_pose, target_qos())
        self.subscribe(PointStamped, "target_line", self._on_line, target_qos())
        self.create_service(Trigger, "~/stop", self._on_stop)
        self.create_service(Trigger, "~/resume", self._on_resume)
        self.serve_parameters(lambda new, changed: self._controller.reconfigure(new.settings, changed))

        self.steady_timer(1.0, lambda: self._reports.diagnose(self._controller, self._drivers.listening()))
        # These two run only while there is work for them.
        self._watch_timer = self.steady_timer(WATCH_PERIOD, self._on_watch)
        self._tick_timer = self.create_timer(1.0 / settings.rate, self._on_tick) if settings.paced else None
        self._watching = self._ticking = True

        self._reports.greet_clients()
        for warning in (*self.source_warnings, *self.configuration.warnings()):
            self.get_logger().warning(warning)
        self.get_logger().info(
            f"ready: {settings.arm.family} ({', '.join(settings.arm.joint_names)}); "
            f"targets on {self.resolve_topic_name('target')}, {settings.output} on {self._drivers.command_topic}"
            + ("; stopped until ~/resume" if settings.start_stopped else "")
        )

    def finish(self) -> None:
        """Brings a moving arm to rest, by the steady clock, since simulated time may have ended already."""
        controller, mover = self._controller, self._controller.mover
        if controller.busy:
            controller.stop("the node's shutdown")
        if isinstance(mover, PacedMover) and controller.settings.output != "trajectory":
            due = time.monotonic()
            while mover.under_way:
                due = max(due + 1.0 / controller.settings.rate, time.monotonic())
                time.sleep(max(0.0, due - time.monotonic()))
                mover.step()
        self._drivers.flush()
        self._reports.flush()

    def _frame_tree(self) -> FrameTree | None:
        if find_spec("tf2_ros") is None:
            return None
        from .frame_tree import TfTree

        return TfTree(self)

    def _on_feedback(self, message: JointState) -> None:
        self._controller.hear(message.name, message.position)

    def _on_point(self, message: PointStamped) -> None:
        self._take(message.header, message.point)

    def _on_line(self, message: PointStamped) -> None:
        self._take(message.header, message.point, straight=True)

    def _on_pose(self, message: PoseStamped) -> None:
        self._take(message.header, message.pose.position, message.pose.orientation)

    def _take(self, header: Header, point: Point, turn: Quaternion | None = None, straight: bool = False) -> None:
        orientation = None if turn is None else xyzw(turn)
        self._controller.take(Target(vector(point), header.frame_id, nanoseconds(header.stamp), orientation, straight))
        self._start_timers()

    def _on_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        failure = self._controller.stop("~/stop")
        response.success = failure is None
        response.message = failure.detail if failure else "stopping; targets are refused until ~/resume"
        self.get_logger().warning(f"~/stop: {response.message}", throttle_duration_sec=1.0)
        return response

    def _on_resume(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._controller.resume()
        response.success, response.message = True, "taking targets; nothing moves until the next one"
        return response

    def _on_watch(self) -> None:
        self._controller.watch()
        self._start_timers()
        if not self._controller.busy:
            self._watching = False
            self._watch_timer.cancel()

    def _on_tick(self) -> None:
        self._controller.tick()
        if self._tick_timer and not self._controller.pacing:
            self._ticking = False
            self._tick_timer.cancel()

    def _start_timers(self) -> None:
        if not self._watching and self._controller.busy:
            self._watching = True
            self._watch_timer.reset()
        if self._tick_timer and not self._ticking and self._controller.pacing:
            self._ticking = True
            self._tick_timer.reset()
