"""The launch files with ros2_control, beside a user's own drivers, and inside a user's own launch."""

import signal

import pytest
import yaml
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ik2link_ros.config.configuration import Configuration
from ik2link_ros.nodes.messages import MODEL_TOPIC, latched_qos
from ik2link_ros.views import ros2_control
from ik2link_ros.views.urdf import robot_description

import arms
from graph import LINKS
from manager import ControllerManager

pytest.importorskip("launch_ros")
pytest.importorskip("controller_manager_msgs")

PARENT = """
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.substitutions import PathJoinSubstitution
from launch_ros.actions import SetParameter
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

def generate_launch_description():
    return LaunchDescription([
        SetParameter("robot_description", ParameterValue({urdf!r}, value_type=str)),
        SetParameter("robot_description_semantic", ParameterValue("<robot/>", value_type=str)),
        SetParameter("qos_overrides./tf.publisher.depth", 50),
        SetParameter("qos_overrides./tf_static.subscription.depth", 5),
        SetParameter("use_sim_time", True),
        IncludeLaunchDescription(PathJoinSubstitution([FindPackageShare("ik2link_ros"), "launch", "ik.launch.py"])),
    ])
"""


def parameter_of(graph, node, name):
    return graph.call(GetParameters, f"{node}/get_parameters", GetParameters.Request(names=[name])).values[0]


@pytest.mark.parametrize(
    ("arguments", "target"),
    [
        ((), (0.3, 0.1, 0)),
        (("output:=goal",), (0.3, 0.1, 0)),
        (("config:=level_wrist.yaml", "output:=trajectory"), (0.4, 0.1, 0.3)),
        (("config:=gp7_motoros2.yaml",), (0.4, 0.1, 0.2)),
    ],
    ids=["stream", "goal", "level_wrist", "gp7_motoros2"],
)
def test_one_launch_brings_an_arm_up_on_ros2_control(graph, launch, arguments, target):
    process = launch("ros2_control.launch.py", "rviz:=false", *arguments)
    graph.until(lambda: "spawner-2]: process has finished cleanly" in process.output or process.poll() is not None, 90)
    graph.await_feedback()
    assert graph.outcome(graph.aim(*target)).outcome == "reached"
    assert graph.node.count_publishers("/tf") == graph.node.count_publishers("/diagnostics") == 0
    process.send_signal(signal.SIGINT)
    assert process.wait() == 0 and "Traceback" not in process.output and not process.group_lives()


def test_the_simulated_driver_serves_the_action(graph):
    given = {**LINKS, "output": "action"}
    node, _ = graph.start_arm(**given)
    graph.await_driver()
    first = graph.ask(0.3, 0.1).stamp
    assert graph.outcome(graph.aim(0.1, -0.6)).outcome == "reached" and graph.outcome(first).outcome == "superseded"
    node.close()
    graph.start("ik_node", **given, **{"action.preempt": False})
    graph.await_feedback()
    states = graph.listen(JointState, "joint_states")
    graph.until(lambda: graph.trigger("resume") and graph.ask(0.3, 0.1) and states and any(states[-1].velocity))
    assert graph.outcome(graph.aim(0.1, -0.6)).outcome == "reached"


def test_a_server_under_another_name_is_offered(graph):
    graph.spawn("sim_driver", "-r", "follow_joint_trajectory:=arm/follow", **LINKS, output="action")
    graph.start("ik_node", **LINKS, output="action")
    graph.await_feedback()
    remedy = f"remap follow_joint_trajectory to {graph.namespace}/arm/follow"
    graph.until(lambda: remedy in graph.outcome(graph.aim(0.3, 0.1)).detail)


@pytest.mark.parametrize("first", ["ours", "theirs"])
def test_the_model_leaves_the_drivers_description_alone(graph, launch, tmp_path, first):
    from ament_index_python import get_package_prefix

    settings = Configuration({**LINKS, "output": "action"}).settings
    theirs, heard = robot_description(settings, ros2_control=True), graph.listen(String, MODEL_TOPIC, latched_qos())
    (tmp_path / "theirs.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": {"robot_description": theirs}}}))
    program = f"{get_package_prefix('robot_state_publisher')}/lib/robot_state_publisher/robot_state_publisher"
    publisher = program, "--ros-args", "--params-file", tmp_path / "theirs.yaml", "-r", f"__ns:={graph.namespace}"
    if first == "theirs":
        graph.run(*publisher)
    process = launch("ik.launch.py", "model:=true", "output:=action", ":=".join(ros2_control.REMAPPINGS["action"]))
    graph.until(lambda: "ready" in process.output)
    assert graph.set("l1", 0.5).successful
    graph.until(lambda: heard and 'xyz="0.5 0.0 0.0"' in heard[-1].data)
    if first == "ours":
        shown = graph.listen(String, "robot_description", latched_qos())
        graph.until(lambda: len(shown) >= 3 and shown[-1] == heard[-1])
        graph.run(*publisher)

    controllers = yaml.safe_load(ros2_control.controllers(settings))
    manager = ControllerManager(graph, tmp_path, settings.arm.joint_names, None, controllers)
    assert manager.process.output.count("Received robot description") == 1
    assert graph.set("l1", 0.45).successful
    graph.until(lambda: 'xyz="0.45 0.0 0.0"' in heard[-1].data)
    assert parameter_of(graph, "robot_state_publisher", "robot_description").string_value == theirs
    graph.await_feedback()
    graph.await_driver()
    assert graph.outcome(graph.aim(0.1, -0.65)).outcome == "reached"


@pytest.mark.parametrize("arm", [LINKS, {"arm": "urdf"}], ids=["two links", "urdf"])
def test_what_a_parent_launch_hands_to_every_node(graph, launch, tmp_path, arm):
    (tmp_path / "parent.launch.py").write_text(PARENT.format(urdf=arms.desk()))
    (tmp_path / "arm.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": arm}}))
    process = launch(tmp_path / "parent.launch.py", "config:=arm.yaml", "model:=true")
    graph.until(lambda: "ready" in process.output or process.poll() is not None)
    assert ("(pan, lift" if "arm" in arm else "(shoulder, elbow)") in process.output
    for node in "ik_node", "arm_model", "arm_model_publisher":
        assert parameter_of(graph, node, "use_sim_time").bool_value
    assert "ik2link_arm" in parameter_of(graph, "arm_model_publisher", "robot_description").string_value
