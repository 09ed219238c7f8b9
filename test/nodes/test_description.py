"""With `arm: urdf` and no `urdf`, the node takes the robot's own description."""

import signal

from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import String

import arms
from graph import joints
from rig import near

NAMES = ("turn", "rear", "fore_motor")
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def assert_it_commands_the_driven_joints(graph):
    commands = graph.listen(JointState, "joint_commands")
    graph.report(joints(0, 0, 0, 0, names=(*NAMES, "level")))
    graph.await_feedback()
    graph.await_driver()
    assert graph.ask(0.3, 0.1, 0.2, frame_id="base_link").outcome == "accepted"
    command = graph.until(lambda: commands)[0]
    assert tuple(command.name) == NAMES
    assert arms.arm("palletiser").forward(command.position)[:3, 3] == near(0.3, 0.1, 0.2)


def test_from_the_parameter(graph):
    description = f"robot_description:={arms.PALLETISER}"
    graph.start("ik_node", "-p", description, arm="urdf", tip_link="tip")
    assert_it_commands_the_driven_joints(graph)


def test_from_a_topic_that_comes_later(graph):
    node = graph.spawn("ik_node", arm="urdf", tip_link="tip")
    graph.until(lambda: "waiting for the arm's URDF" in node.output)
    graph.publisher(String, "robot_description", LATCHED).publish(String(data=arms.PALLETISER))
    graph.until(lambda: "ready" in node.output)
    assert_it_commands_the_driven_joints(graph)


def test_a_topic_that_holds_no_urdf_is_one_line_of_error(graph):
    node = graph.spawn("ik_node", arm="urdf")
    graph.publisher(String, "robot_description", LATCHED).publish(String(data="/etc/arm.urdf"))
    graph.until(lambda: node.poll() is not None)
    assert node.poll() == 2 and "which is no URDF" in node.output and "Traceback" not in node.output


def test_a_signal_ends_the_wait(graph):
    node = graph.spawn("ik_node", arm="urdf")
    graph.until(lambda: "waiting" in node.output)
    node.send_signal(signal.SIGINT)
    graph.until(lambda: node.poll() is not None)
    assert node.poll() == 0 and "Traceback" not in node.output
