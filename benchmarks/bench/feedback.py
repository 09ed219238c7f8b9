"""The node's processor time under fast feedback, beside a bare subscriber's."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState

from ik2link_ros.solver import make_arm
from scripts.processes import Process, node_command

from .table import Row

RATE, SECONDS = 500, 10


def rows() -> Iterator[Row]:
    """Both nodes hear the same messages. The drivers creep, so that a move lasts for the whole measurement."""
    names = make_arm("gp7").joint_names
    with ExitStack() as stack:
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(rclpy.shutdown)
        commands = node_command("ik_node", "/", arm="gp7"), [sys.executable, "-m", f"{__package__}.echo_node"]
        processes = [Process(stack, command, 120) for command in commands]
        node, statuses = rclpy.create_node("drivers"), list[DiagnosticStatus]()
        node.create_subscription(JointState, "joint_commands", lambda _: None, 1)
        node.create_subscription(DiagnosticStatus, "target_status", statuses.append, 10)
        feedback, targets = (
            node.create_publisher(JointState, topic, 10) for topic in ("joint_states", "target_joints")
        )
        for process in processes:
            process.await_ready()
        state = JointState(name=names, position=[0.0] * 6, velocity=[0.0] * 6, effort=[0.0] * 6)

        def load(seconds: float, speed: float = 0.0) -> list[float]:
            """Each node's processor time a second."""
            start, before = time.perf_counter(), [process.processor_time() for process in processes]
            for count in range(round(seconds * RATE)):
                time.sleep(max(start + count / RATE - time.perf_counter(), 0.0))
                state.position[0] += speed / RATE
                feedback.publish(state)
            return [(process.processor_time() - then) / seconds for process, then in zip(processes, before)]

        load(3)
        assert feedback.get_subscription_count() == 2, "a node does not hear the feedback"
        at_rest = load(SECONDS)
        targets.publish(JointState(name=names[:1], position=[0.2 * SECONDS]))
        moving = load(SECONDS, speed=0.1)
        for _ in range(5):
            rclpy.spin_once(node, timeout_sec=0.1)
        assert [status.message for status in statuses] == ["accepted"], "the move was not under way"
    for when, (ours, theirs) in ("at rest", at_rest), ("in a move", moving):
        yield Row(f"a second of {RATE} Hz feedback from a GP7, {when}", ours, "bare subscriber", theirs, 0.6)
