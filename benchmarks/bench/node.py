"""From target to command over DDS, and the node's memory, beside a node that only echoes."""

import math
import random
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState

from scripts.processes import Process, node_command

from .table import Row

PERIOD = 0.01
ROUNDS = 60
TARGETS_A_ROUND = 50


class Caller:
    """Plays both a user's node and drivers that arrive at once."""

    def __init__(self, namespace: str) -> None:
        self.node = rclpy.create_node("caller", namespace=namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._targets = self.node.create_publisher(PointStamped, "target", 10)
        self._feedback = self.node.create_publisher(JointState, "joint_states", 10)
        self.node.create_subscription(JointState, "joint_commands", self._on_command, 10)
        self.node.create_subscription(DiagnosticStatus, "target_status", lambda _: None, 100)
        self._state = JointState(name=["shoulder", "elbow"], position=[-1.0, 1.0])
        self._answered_at: float | None = None

    def cycle(self, x: float, y: float, feedback_phase: float) -> tuple[float, list[float]] | None:
        """One period: a target at its start, feedback somewhere in it. Gives the round trip, and the command."""
        target = PointStamped()
        target.point.x, target.point.y, self._answered_at = x, y, None
        start = time.perf_counter()
        self._targets.publish(target)
        self._spin_until(start + feedback_phase * PERIOD)
        self._feedback.publish(self._state)
        self._spin_until(start + PERIOD)
        while self._answered_at is None and time.perf_counter() < start + 0.5:
            self._executor.spin_once(0.01)
        return None if self._answered_at is None else (self._answered_at - start, list(self._state.position))

    def _spin_until(self, deadline: float) -> None:
        while (left := deadline - time.perf_counter()) > 0.0:
            self._executor.spin_once(left)

    def _on_command(self, command: JointState) -> None:
        self._answered_at = time.perf_counter()
        self._state.position = command.position


def rows() -> Iterator[Row]:
    rng = random.Random(0)
    with ExitStack() as stack:
        echo = [sys.executable, "-m", f"{__package__}.echo_node", "--ros-args", "-r", "__ns:=/peer"]
        processes = [
            Process(stack, command, 300) for command in (node_command("ik_node", "/ours", l1=0.4, l2=0.25), echo)
        ]
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(rclpy.shutdown)
        callers = Caller("/ours"), Caller("/peer")
        for process, caller in zip(processes, callers):
            process.await_ready()
            assert any(caller.cycle(0.3, 0.1, 0.5) for _ in range(40)), "a node never answered"

        trips: tuple[list[float], list[float]] = [], []
        for _ in range(ROUNDS):
            for caller, record in zip(callers, trips):
                for count in range(-2, TARGETS_A_ROUND):  # the first two wake the node from its rest
                    r, bearing = rng.uniform(0.16, 0.64), rng.uniform(-math.pi, math.pi)
                    x, y = r * math.cos(bearing), r * math.sin(bearing)
                    answer = caller.cycle(x, y, rng.random())
                    assert answer or count < 0, "a target got no command"
                    if answer and count >= 0:
                        a, b = answer[1]
                        hand = 0.4 * math.cos(a) + 0.25 * math.cos(a + b), 0.4 * math.sin(a) + 0.25 * math.sin(a + b)
                        assert math.dist(hand if caller is callers[0] else (a, b), (x, y)) < 1e-9, "a command is wrong"
                        record.append(answer[0])

        peer, note = "bare echo node", f"{len(trips[0])} targets each"
        for name, percentile, aim in ("median", 50, 1.15), ("99th percentile", 99, 1.5):
            ours, theirs = (float(np.percentile(record, percentile)) for record in trips)
            yield Row(f"target to command, {name}", ours, peer, theirs, aim, note)
        yield Row("resident memory", processes[0].megabytes(), peer, processes[1].megabytes(), 1.25, unit="MB")
