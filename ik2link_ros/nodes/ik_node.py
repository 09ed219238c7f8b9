"""`ik_node`: a target in, the closest joint command out."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from ..config.sources import Source
from ..control.controller import IDLE_PERIOD, WATCH_PERIOD, Controller
from ..control.pending import SLICE
from ..control.ports import FrameTree
from ..control.questions import MOST_QUESTIONS
from ..control.targets import Status, Target
from ..planning.planner import preload
from ..solver import Ik2linkError, Refusal
from .arm_node import IK_NODE, ArmNode
from .cdr import joint_state
from .claim import Claim
from .drivers import make_drivers
from .hand_topics import HandTopics
from .messages import feedback_qos, target_qos
from .quick_executor import QuickExecutor, take
from .reports import Reports
from .room_topics import RoomTopics
from .services import Services
from .target_messages import QUESTIONS, TARGETS
from .timers import OnDemandTimer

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
        preload(settings)
        self._controller = Controller(settings, clocks, self._drivers, self._publish_status, self._frame_tree())

        # Of messages that wait together, these are taken in order: targets come after what bears on them.
        if not settings.open_loop:
            self._feedback = self.subscribe(JointState, "joint_states", self._on_joint_state, feedback_qos(), raw=True)
        self._room = RoomTopics(self, self._controller, self._start_timers)
        self.subscribe(Float64, "~/speed_override", self._on_override, QoSProfile(depth=1))
        for name, (kind, read, raw) in TARGETS.items():
            if (topic := self.resolve_topic_name(name)) in (self._drivers.command_topic, self._drivers.feedback_topic):
                self.source_warnings.append(f"{topic} is the drivers' topic, so no targets are taken on it; remap one")
            else:
                self.subscribe(kind, name, partial(self._on_target, read), target_qos(), raw)
        for name, (kind, read, raw) in QUESTIONS.items():
            self.subscribe(kind, name, partial(self._on_question, read), QoSProfile(depth=MOST_QUESTIONS), raw)
        self._triggers = Services(self, self._controller, self._start_timers)
        self.serve_parameters(lambda new, changed: self._controller.reconfigure(new.settings, changed))

        self._hand_topics = HandTopics(self, self._controller)
        self._claim = Claim(self, self._drivers.command_topic, self._on_duplicate)

        self._watch_timer = self.steady_timer(IDLE_PERIOD, self._on_watch)
        self._tick_timer = OnDemandTimer(lambda: self.create_timer(1.0 / settings.rate, self._on_tick))
        self._work_timer = OnDemandTimer(lambda: self.steady_timer(SLICE, self._on_work))
        self._watching = self._has_warned = False
        self._diagnose_at = time.monotonic() + 1.0

        self._reports.announce()
        for warning in (*self.source_warnings, *self.configuration.warnings()):
            self.log.warning(warning)
        self.log.info(
            f"ready: {settings.arm.family} ({', '.join(settings.arm.joint_names)}); "
            f"targets on {self.resolve_topic_name('target')}, {settings.output} on {self._drivers.command_topic}"
            + ("; stopped until ~/resume" if settings.start_stopped else "")
        )

    def finish(self) -> None:
        """Brings a moving arm to rest, by the steady clock, since simulated time may have ended already."""
        controller, self._triggers.ending = self._controller, True
        self._clocks.run_by_steady_clock()
        self._tick_timer.stop()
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

    def _on_joint_state(self, cdr: bytes) -> None:
        messages = [joint_state(cdr)]
        # The executor hands over one message a turn, and what comes after it in this turn must see the newest.
        while len(messages) < _MOST_AT_ONCE and (queued := take(self._feedback)):
            messages.append(joint_state(queued))
        self._controller.on_joint_states(messages)
        if self._controller.planning or (self._controller.executor.streaming and not self._tick_timer.running):
            self._start_timers()

    def _on_target(self, read: Callable[[Any], Target], message: Any) -> None:
        self._controller.on_target(read(message))
        self._start_timers()

    def _on_question(self, read: Callable[[Any], Target], message: Any) -> None:
        self._controller.questions.ask(read(message), self._reports.answer)
        self._start_timers()

    def _on_override(self, message: Float64) -> None:
        if message.data > 1.0 and not self._has_warned:
            self._has_warned = True
            self.log.warning(f"~/speed_override of {message.data:g} is passed by; it takes 0 to 1")
        self._controller.on_override(message.data)
        self._start_timers()

    def _publish_status(self, status: Status) -> None:
        self._reports.publish(status)
        self._triggers.on_status(status)

    def _on_duplicate(self, duplicate: Refusal | None) -> None:
        self._controller.on_duplicate(duplicate)
        self.log.warning(duplicate.detail if duplicate else "the other ik_node has gone; this one takes targets now")

    def _on_watch(self) -> None:
        self._controller.watch()
        self._claim.watch()
        self._room.show()
        self._hand_topics.watch()
        if (now := time.monotonic()) >= self._diagnose_at:
            self._diagnose_at = max(self._diagnose_at, now - 0.5) + 1.0
            self._reports.diagnose(
                self._controller, "" if self._drivers.listening() else self._drivers.why_not_listening()
            )
        if self._watching and not self._controller.busy:
            self._watching, self._watch_timer.timer_period_ns = False, round(IDLE_PERIOD * 1e9)
        self._start_timers()

    def _on_tick(self) -> None:
        self._controller.tick()
        if not self._controller.executor.streaming:
            self._tick_timer.stop()

    def _on_work(self) -> None:
        self._controller.work()
        self._start_timers()
        if not (self._controller.planning or self._controller.questions):
            self._work_timer.stop()

    def _start_timers(self) -> None:
        controller = self._controller
        if not self._watching and controller.busy:
            self._watching, self._watch_timer.timer_period_ns = True, round(WATCH_PERIOD * 1e9)
            self._watch_timer.reset()
        if controller.executor.streaming and not self._triggers.ending:
            self._tick_timer.start()
        if controller.planning or controller.questions:
            self._work_timer.start()
