"""The peer of the node: a bare rclpy node that takes the same feedback, and echoes each target as a command."""

import contextlib

import rclpy
from geometry_msgs.msg import PointStamped
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

rclpy.init()
node = rclpy.create_node("echo")
commands = node.create_publisher(JointState, "joint_commands", 10)
latest: dict[str, float] = {}


def echo(target: PointStamped) -> None:
    commands.publish(JointState(header=target.header, name=list(latest), position=[target.point.x, target.point.y]))


def on_joint_state(state: JointState) -> None:
    latest.update(zip(state.name, state.position))


node.create_subscription(JointState, "joint_states", on_joint_state, qos_profile_sensor_data)
node.create_subscription(PointStamped, "target", echo, 10)
print("ready", flush=True)
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
