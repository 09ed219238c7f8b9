"""On the robot: `ros2 launch ik2link_ros ik.launch.py l1:=0.4 l2:=0.25`."""

from launch import LaunchDescription

from ik2link_ros.nodes.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(lambda cell: [cell.node("ik_node")], config="arm.yaml", namespace="")
