"""How the node reads its topics. It mostly runs in this process here, so that a test decides when it has a turn."""

import math
import os
import struct
import time
from contextlib import ExitStack

import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point, PointStamped
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import serialize_message
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState

from ik2link_ros.config.sources import read_assignment
from ik2link_ros.nodes.cdr import joint_state
from ik2link_ros.nodes.ik_node import IkNode
from ik2link_ros.nodes.target_messages import from_point

from graph import LINKS, PATIENCE, joints

FLOATS = st.floats(allow_nan=False)
FRAMES = st.text(st.characters(min_codepoint=1, blacklist_categories=["Cs"]))


@given(st.tuples(FLOATS, FLOATS, FLOATS), FRAMES, st.integers(-(2**31), 2**31 - 1), st.integers(0, 2**32 - 1))
def test_a_point_is_read_as_ros_wrote_it(position, frame, seconds, nanos):
    message = PointStamped(point=Point(**dict(zip("xyz", position))))
    message.header.frame_id, message.header.stamp.sec, message.header.stamp.nanosec = frame, seconds, nanos
    assert from_point(serialize_message(message))[:3] == (position, frame, seconds * 10**9 + nanos)


def test_a_point_from_a_big_endian_host():
    cdr = bytes(4) + struct.pack(">iII6s6x3d", 7, 8, 6, b"world", 0.3, 0.1, -2.0)
    assert from_point(cdr)[:3] == ((0.3, 0.1, -2.0), "world", 7_000_000_008)


def test_bytes_that_are_no_point_are_refused(graph):
    commands = graph.listen(JointState, "joint_commands")
    graph.start_arm(**LINKS)
    whole = serialize_message(PointStamped(point=Point(x=0.3, y=0.1)))
    assert all(math.isnan(from_point(cdr).position[0]) for cdr in (b"", whole[:-1], b"\0\7" + whole[2:]))
    graph.publisher(PointStamped, "target").publish(whole[:-8])
    assert graph.outcome("0.000000000").reason == "invalid_target" and not commands


@given(FRAMES, st.lists(FRAMES), st.lists(FLOATS), st.lists(FLOATS, max_size=2))
def test_feedback_is_read_as_ros_wrote_it(frame, names, positions, velocities):
    message = JointState(name=names, position=positions, velocity=velocities)
    message.header.frame_id = frame
    assert joint_state(serialize_message(message)) == (names, tuple(positions))


def test_feedback_from_a_big_endian_host():
    cdr = bytes(4) + struct.pack(">iII1s3xII6s2xI4xdII", 7, 8, 1, b"", 1, 6, b"elbow", 1, -2.0, 0, 0)
    assert joint_state(cdr) == (["elbow"], (-2.0,))


def test_broken_feedback_gives_no_position():
    whole = serialize_message(joints(0.3, 0.1))
    end = whole.index(struct.pack("d", 0.1)) + 8
    endless = whole[:20] + b"\xff" * 4 + whole[24:]
    for cdr in (*(whole[:length] for length in range(end)), b"\0\7" + whole[2:], endless):
        assert joint_state(cdr) == ([], ())


@pytest.fixture
def node():
    with ExitStack() as stack:
        namespace = ["--ros-args", "-r", f"__ns:=/reading_{os.getpid()}"]
        rclpy.init(args=namespace, signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(rclpy.shutdown)
        node = IkNode([read_assignment(f"{name}:={value}") for name, value in LINKS.items()])
        stack.callback(node.destroy_node)
        executor = node.executor_class()
        executor.add_node(node)
        yield node


def first_answer(node, answers):
    deadline = time.monotonic() + PATIENCE
    while not answers:
        assert time.monotonic() < deadline
        node.executor.spin_once(0.1)
    return answers.pop(0)


@pytest.mark.parametrize("elbow", [-1.0, 1.0])
def test_a_target_is_decided_on_the_newest_of_the_partial_messages_that_wait(node, elbow):
    commands = []
    node.create_subscription(JointState, "joint_commands", commands.append, 10)
    shoulders, elbows = (node.create_publisher(JointState, "joint_states", 10) for _ in range(2))
    targets = node.create_publisher(PointStamped, "target", 10)

    # Within one process, a message is in its reader's queue when `publish` returns.
    for value in (-elbow, -elbow, -elbow, elbow):
        elbows.publish(joints(value, names=["elbow"]))
        shoulders.publish(joints(0.3, names=["shoulder"]))
    targets.publish(PointStamped(point=Point(x=0.3, y=0.1)))
    assert first_answer(node, commands).position[1] == pytest.approx(elbow * 2.2300, abs=1e-4)


def test_work_that_comes_and_goes_leaves_nothing_behind_in_rclpy(node):
    answers, counts = [], set()
    node.create_subscription(DiagnosticStatus, "check_status", answers.append, 10)
    questions = node.create_publisher(PointStamped, "check_target", 10)
    for _ in range(5):
        questions.publish(PointStamped())
        first_answer(node, answers)
        counts.add(len(node.default_callback_group.entities))
    assert len(counts) == 1


def test_a_subscription_that_comes_while_the_node_runs_is_heard(node):
    heard = []
    node.executor.spin_once(0.0)
    node.executor._events_due = math.inf  # or rclpy would hear it, in its own turn
    node.create_subscription(PointStamped, "late", heard.append, 10)
    node.create_publisher(PointStamped, "late", 10).publish(PointStamped(point=Point(x=0.3)))
    assert first_answer(node, heard).point.x == 0.3
