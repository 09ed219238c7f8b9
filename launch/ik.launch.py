"""On the robot: `ros2 launch ik2link_ros ik.launch.py l1:=0.4 l2:=0.25`."""

from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument

from ik2link_ros.nodes.launching import Cell, describe


def programs(cell: Cell) -> list[Action]:
    return [cell.node("ik_node"), *(cell.model() if cell.wants("model") else [])]


def generate_launch_description() -> LaunchDescription:
    model = DeclareLaunchArgument("model", default_value="false", description="Also publish the URDF and tf.")
    return describe(programs, config="arm.yaml", namespace="", switch=model)
