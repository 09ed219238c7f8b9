"""What the launch files share: their arguments, and how each program is started."""

import atexit
import tempfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import evaluate_condition_expression
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from ..config.configuration import Configuration
from ..config.sources import values_for
from ..views.camera import Camera
from ..views.stage import Stage
from ..views.urdf import robot_description
from .main import split_arguments

PACKAGE = "ik2link_ros"

TOPICS = ("target", "target_pose", "target_line", "joint_states", "joint_commands", "target_status")

_PARAMETERS = {
    "l1": "The first link's length in metres, in place of the config's.",
    "l2": "The second link's length in metres, in place of the config's.",
    "use_sim_time": "true to follow /clock, in place of the config's choice.",
}


def describe(
    actions: Callable[["Cell"], list[Action]], config: str, namespace: str, switch: DeclareLaunchArgument
) -> LaunchDescription:
    """A launch that has the common arguments, with these defaults, and one of its own."""
    default_config = str(_shipped(config))
    return LaunchDescription(
        [
            DeclareLaunchArgument("config", default_value=default_config, description="The parameter file."),
            DeclareLaunchArgument("namespace", default_value=namespace, description="Of the nodes and their topics."),
            switch,
            *(DeclareLaunchArgument(name, default_value="", description=text) for name, text in _PARAMETERS.items()),
            *(DeclareLaunchArgument(topic, default_value=topic, description="Remaps that topic.") for topic in TOPICS),
            OpaqueFunction(function=lambda context: actions(Cell(context))),
        ]
    )


class Cell:
    """The arguments of one launch, and the programs that it can start. When one of them ends, the launch does."""

    def __init__(self, context: LaunchContext) -> None:
        self._context, arguments = context, context.launch_configurations
        self._namespace = arguments["namespace"] or None
        # A launch file that includes this one may have pushed a namespace of its own.
        outer = "" if arguments["namespace"].startswith("/") else arguments.get("ros_namespace", "")
        self._full_namespace = "".join(f"/{part}" for part in f"{outer}/{arguments['namespace']}".split("/") if part)
        self._remappings = [(topic, arguments[topic]) for topic in TOPICS if arguments[topic] != topic]

        # The nodes read the file themselves. launch_ros would pass over a missing one with only a warning.
        config = arguments["config"]
        if not Path(config).exists() and Path(config).name == config and _shipped(config).is_file():
            config = str(_shipped(config))
        self._parameters = ["--params-file", config]
        for name in _PARAMETERS:
            self._parameters += ["-p", f"{name}:={arguments[name]}"] if arguments[name] else []

    def wants(self, switch: str) -> bool:
        return bool(evaluate_condition_expression(self._context, [LaunchConfiguration(switch)]))

    def keep_tf_apart(self) -> None:
        """Puts tf and the diagnostics in the namespace too, out of the way of a real arm's."""
        self._remappings += [(f"/{topic}", topic) for topic in ("tf", "tf_static", "diagnostics")]

    def node(self, executable: str) -> Node:
        """One of this package's nodes."""
        return self._start(PACKAGE, executable, ros_arguments=self._parameters)

    def model(self) -> list[Action]:
        """The arm's URDF and tf."""
        description = ParameterValue(robot_description(self._stage.settings), value_type=str)
        parameters = {"robot_description": description, "publish_frequency": 60.0, **self._clock}
        publisher = self._start("robot_state_publisher", "robot_state_publisher", parameters=[parameters])
        return [publisher, self.node("arm_model")]

    def rviz(self) -> Node:
        folder = tempfile.TemporaryDirectory(prefix="ik2link_")
        atexit.register(folder.cleanup)
        path = Path(folder.name, "target_range.rviz")
        path.write_text(Camera(self._stage).aimed(_shipped("range.rviz").read_text()))
        return self._start("rviz2", "rviz2", arguments=["-d", str(path)], parameters=[self._clock])

    @cached_property
    def _values(self) -> dict[str, Any]:
        _, sources = split_arguments("ik_node", ["--ros-args", *self._parameters])
        return values_for([f"{self._full_namespace}/ik_node"], sources)[0]

    @cached_property
    def _stage(self) -> Stage:
        return Stage(Configuration(self._values).settings)

    @property
    def _clock(self) -> dict[str, bool]:
        return {"use_sim_time": self._values.get("use_sim_time") is True}

    def _start(self, package: str, executable: str, **options: Any) -> Node:
        return Node(
            package=package,
            executable=executable,
            namespace=self._namespace,
            remappings=self._remappings,
            output="screen",
            on_exit=_end_launch,
            **options,
        )


def _shipped(name: str) -> Path:
    return Path(get_package_share_directory(PACKAGE), "config", name)


def _end_launch(event: Any, context: LaunchContext) -> Action | None:
    if context.is_shutdown:
        return None
    if event.returncode:
        # Only an exception makes `ros2 launch` itself exit with an error.
        raise RuntimeError(f"{event.process_name} failed; its error is above")
    return Shutdown(reason=f"{event.process_name} ended")
