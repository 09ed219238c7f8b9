"""What the launch files share: their arguments, and how each node is started."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

PACKAGE = "ik2link_ros"

TOPICS = ("target", "target_pose", "target_line", "joint_states", "joint_commands", "target_status")

_PARAMETERS = {
    "l1": "The first link's length in metres, in place of the config's.",
    "l2": "The second link's length in metres, in place of the config's.",
    "use_sim_time": "true to follow /clock, in place of the config's choice.",
}


def describe(actions: Callable[["Cell"], list[Action]], config: str, namespace: str) -> LaunchDescription:
    """A launch with the common arguments, with these defaults, that starts the given actions."""
    share = Path(get_package_share_directory(PACKAGE))
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "config", default_value=str(share / "config" / config), description="Parameter file."
            ),
            DeclareLaunchArgument("namespace", default_value=namespace, description="Of the nodes and their topics."),
            *(DeclareLaunchArgument(name, default_value="", description=text) for name, text in _PARAMETERS.items()),
            *(DeclareLaunchArgument(topic, default_value=topic, description="Remaps that topic.") for topic in TOPICS),
            OpaqueFunction(function=lambda context: actions(Cell(context))),
        ]
    )


class Cell:
    """The arguments of one launch."""

    def __init__(self, context: LaunchContext) -> None:
        self._arguments = arguments = dict(context.launch_configurations)
        # The nodes read the file themselves. launch_ros would pass over a missing one with only a warning.
        self._parameters = ["--params-file", arguments["config"]]
        for name in _PARAMETERS:
            self._parameters += ["-p", f"{name}:={arguments[name]}"] if arguments[name] else []
        self.remappings = [(topic, arguments[topic]) for topic in TOPICS if arguments[topic] != topic]

    def node(self, executable: str) -> Node:
        """One of this package's nodes. When it ends, the launch does."""
        return Node(
            package=PACKAGE,
            executable=executable,
            namespace=self._arguments["namespace"] or None,
            ros_arguments=self._parameters,
            remappings=self.remappings,
            output="screen",
            on_exit=_end_launch,
        )


def _end_launch(event: Any, context: LaunchContext) -> Action | None:
    if context.is_shutdown:
        return None
    if event.returncode:
        # Only an exception makes `ros2 launch` itself exit with an error.
        raise RuntimeError(f"{event.process_name} failed; its error is above")
    return Shutdown(reason=f"{event.process_name} ended")
