"""`ik_node`: a target in, the closest joint command out."""

import time
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from geometry_msgs.msg import Point, PointStamped, PoseStamped, Quaternion
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from ..config.sources import Source
from ..control.controller import IDLE_PERIOD, WATCH_PERIOD, Controller
from ..control.ports import FrameTree
from ..control.targets import Target
from ..solver import Ik2linkError, Refusal
from .arm_node import IK_NODE, ArmNode
from .claim import Claim
from .drivers import make_drivers
from .messages import feedback_qos, nanoseconds, target_qos, vector, xyzw
from .planned_path import PlannedPath
from .quick_executor import QuickExecutor, take
from .reports import Reports
from .room_topics import RoomTopics

_MOST_AT_ONCE = 50

_LAST_WATCH = 1.0
"""Seconds for which the node stays at its shutdown, to see that a stop has arrived."""


class _Clocks:
    def __init__(self, node: Node) -> None:
        clock = node.get_clock()
        self.steady, self.cpu = time.monotonic, time.thread_time
        # Without simulated time the ROS clock is the system's, which is far cheaper to read directly.
        self.ros = (lambda: clock.now().nanoseconds) if node.get_parameter("use_sim_time").value else time.time_ns

    def run_by_steady_clock(self) -> None:
        offset = self.ros() - time.monotonic_ns()
        self.ros = lambda: offset + time.monotonic_ns()


class IkNode(ArmNode):
    executor_class = QuickExecutor

    def __init__(self, sources: Sequence[Source]) -> None:
        super().__init__(IK_NODE, sources)
        settings, clocks = self.configuration.settings, _Clocks(self)
        self._clocks = clocks
        self._drivers, self._reports = make_drivers(self, clocks.ros), Reports(self)
        if self._drivers.command_topic == self._drivers.feedback_topic:
            raise Ik2linkError(
                f"joint_commands and joint_states are both {self._drivers.command_topic}, "
                "so a command would be read back as the truth; remap one"
            )
        self._controller = Controller(settings, clocks, self._drivers, self._reports.tell, self._frame_tree())

        # Of messages that wait together, these are taken in order: feedback and obstacles before a target.
        if not settings.open_loop:
            self._feedback = self.subscribe(JointState, "joint_states", self._on_joint_state, feedback_qos())
        self._room = RoomTopics(self, self._controller, self._start_timers)
        self.subscribe(PointStamped, "target", self._on_point, target_qos())
        self.subscribe(PoseStamped, "target_pose", self._on_pose, target_qos())
        self.subscribe(PointStamped, "target_line", self._on_line, target_qos())
        if (topic := self.resolve_topic_name("target_joints")) in (
            self._drivers.command_topic,
            self._drivers.feedback_topic,
        ):
            self.source_warnings.append(f"{topic} is the drivers' topic, so no joint targets are taken; remap one")
        else:
            self.subscribe(JointState, "target_joints", self._on_joints, target_qos())
        self.create_service(Trigger, "~/stop", self._on_stop)
        self.create_service(Trigger, "~/resume", self._on_resume)
        self.serve_parameters(lambda new, changed: self._controller.reconfigure(new.settings, changed))

        self._planned_path = PlannedPath(self, self._controller)
        self._claim = Claim(self, self._drivers.command_topic, self._on_rival)

        self._watch_timer = self.steady_timer(IDLE_PERIOD, self._on_watch)
        self._tick_timer: Any = None
        self._work_timer: Any = None
        self._watching = self._ticking = self._ending = False
        self._diagnose_at = time.monotonic() + 1.0

        self._reports.greet_clients()
        for warning in (*self.source_warnings, *self.configuration.warnings()):
            self.log.warning(warning)
        self.log.info(
            f"ready: {settings.arm.family} ({', '.join(settings.arm.joint_names)}); "
            f"targets on {self.resolve_topic_name('target')}, {settings.output} on {self._drivers.command_topic}"
            + ("; stopped until ~/resume" if settings.start_stopped else "")
        )

    def finish(self) -> None:
        """Brings a moving arm to rest, by the steady clock, since simulated time may have ended already."""
        controller, self._ending = self._controller, True
        self._clocks.run_by_steady_clock()
        if self._tick_timer:
            self._tick_timer.cancel()
        if controller.busy:
            controller.stop("the node's shutdown")
        due = time.monotonic()
        patience = due + _LAST_WATCH
        while controller.executor.streaming or (controller.busy and time.monotonic() < patience):
            due = max(due + 1.0 / controller.settings.rate, time.monotonic())
            while self.executor and (left := due - time.monotonic()) > 0.0:
                self.executor.spin_once(left)
            controller.tick()
        self._drivers.flush()
        self._reports.flush()

    def _frame_tree(self) -> FrameTree | None:
        if find_spec("tf2_ros") is None:
            return None
        from .frame_tree import TfTree

        return TfTree(self)

    def _on_joint_state(self, message: JointState) -> None:
        messages = [(message.name, message.position)]
        # The executor hands over one message a turn, so after a long callback a moving arm would seem to be behind.
        while self._controller.moving and len(messages) < _MOST_AT_ONCE and (queued := take(self._feedback)):
            messages.append((queued.name, queued.position))
        self._controller.on_joint_states(messages)
        if self._controller.planning:
            self._start_timers()

    def _on_point(self, message: PointStamped) -> None:
        self._take(message.header, message.point)

    def _on_line(self, message: PointStamped) -> None:
        self._take(message.header, message.point, straight=True)

    def _on_pose(self, message: PoseStamped) -> None:
        self._take(message.header, message.pose.position, message.pose.orientation)

    def _on_joints(self, message: JointState) -> None:
        stamp = nanoseconds(message.header.stamp)
        self._controller.on_target(Target(tuple(message.position), stamp=stamp, names=tuple(message.name)))
        self._start_timers()

    def _take(self, header: Header, point: Point, turn: Quaternion | None = None, straight: bool = False) -> None:
        orientation = None if turn is None else xyzw(turn)
        target = Target(vector(point), header.frame_id, nanoseconds(header.stamp), orientation, straight)
        self._controller.on_target(target)
        self._start_timers()

    def _on_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        was_stopped, failure = self._controller.stopped_by == "~/stop", self._controller.stop("~/stop")
        response.success = failure is None
        response.message = failure.detail if failure else "stopping; targets are refused until ~/resume"
        self._start_timers()
        if not was_stopped:
            self.log.warning(f"~/stop: {response.message}")
        return response

    def _on_resume(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        hindrance = "the node is shutting down" if self._ending else self._controller.resume()
        response.success = not hindrance
        response.message = hindrance or "taking targets; nothing moves until the next one"
        return response

    def _on_rival(self, rival: Refusal | None) -> None:
        self._controller.on_rival(rival)
        self.log.warning(rival.detail if rival else "the other ik_node has gone; this one takes targets now")

    def _on_watch(self) -> None:
        self._controller.watch()
        self._claim.watch()
        self._room.show()
        self._planned_path.show()
        if (now := time.monotonic()) >= self._diagnose_at:
            self._diagnose_at = max(self._diagnose_at, now - 0.5) + 1.0
            self._reports.diagnose(self._controller, "" if self._drivers.listening() else self._drivers.why_unheard())
        if self._watching and not self._controller.busy:
            self._watching, self._watch_timer.timer_period_ns = False, round(IDLE_PERIOD * 1e9)
        self._start_timers()

    def _on_tick(self) -> None:
        self._controller.tick()
        if not self._controller.executor.streaming:
            self._ticking = False
            self._tick_timer.cancel()

    def _on_work(self) -> None:
        self._controller.work()
        self._start_timers()
        if not self._controller.planning:
            self.destroy_timer(self._work_timer)
            self._work_timer = None

    def _start_timers(self) -> None:
        """A timer costs every message some time, so each is made when it is first needed."""
        controller = self._controller
        if not self._watching and controller.busy:
            self._watching, self._watch_timer.timer_period_ns = True, round(WATCH_PERIOD * 1e9)
            self._watch_timer.reset()
        if not self._ticking and controller.executor.streaming and not self._ending:
            self._ticking = True
            self._tick_timer = self._tick_timer or self.create_timer(1.0 / controller.settings.rate, self._on_tick)
            self._tick_timer.reset()
        if not self._work_timer and controller.planning:
            self._work_timer = self.steady_timer(0.001, self._on_work)
