import math

import pytest
from geometry_msgs.msg import Point, Pose, Vector3
from nav_msgs.msg import Path
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker, MarkerArray

from ik2link_ros.nodes import ArmClient
from ik2link_ros.nodes.messages import latched_qos

from graph import LINKS, joints

CELL = {**LINKS, "output": "stream", "detours": True, "link_radius": 0.02, "initial_positions": [-1.0, 0.3]}


def cube(name, x, frame="arm_base", **fields):
    marker = Marker(ns=name, pose=Pose(position=Point(x=x)), scale=Vector3(x=0.1, y=0.1, z=0.1))
    marker.type, marker.header.frame_id = Marker.CUBE, frame
    for field, value in fields.items():
        setattr(marker, field, value)
    return marker


def mark(graph, *markers):
    graph.publisher(MarkerArray, "ik_node/obstacles").publish(MarkerArray(markers=markers))


def listed(scenes):
    return [(it.ns, it.header.frame_id) for scene in scenes[-1:] for it in scene.markers if it.action == Marker.ADD]


def test_obstacles_loads_and_the_way_round_them(graph):
    graph.start("target_range", **CELL)
    graph.start_arm(**CELL)
    paths, states = graph.listen(Path, "planned_path"), graph.listen(JointState, "joint_states")
    mark(graph, cube("box", 0.6), cube("book", 0.0, "hand"))
    scenes = graph.listen(MarkerArray, "ik_node/scene", latched_qos())
    graph.until(lambda: listed(scenes) == [("box", "world"), ("book", "hand")])
    live, body = (graph.listen(MarkerArray, f"target_range/{name}") for name in ("live", "body"))
    # A refusal in the picture shows that all three nodes have found one another.
    graph.until(lambda: graph.ask(9, 0) and any(it.ns == "reason" for array in live for it in array.markers))

    stamp = graph.send(joints(1.0, names=["shoulder"]), "target_joints")
    told = graph.outcome(stamp)
    assert (told.outcome, told.joint_names) == ("reached", "shoulder") and "by a detour" in told.detail
    # The status may overtake messages on other topics.
    graph.until(lambda: list(states[-1].position) == pytest.approx([1.0, 0.3], abs=0.05))
    graph.until(lambda: paths and not paths[-1].poses)
    points = [(it.pose.position.x, it.pose.position.y) for it in paths[-2].poses]
    assert min(math.dist(point, (0.6, 0)) for point in points) > 0.1
    assert points[-1] == pytest.approx(
        (0.4 * math.cos(1) + 0.25 * math.cos(1.3), 0.4 * math.sin(1) + 0.25 * math.sin(1.3))
    )
    graph.until(lambda: any(it.ns == "way" and it.points for array in live for it in array.markers))
    graph.until(lambda: body and {it.type for it in body[-1].markers} == {Marker.SPHERE, Marker.CYLINDER})

    mark(graph, cube("box", 0.6, type=Marker.MESH_RESOURCE))
    assert "obstacle 'box/0' is a marker of type 10" in graph.until(lambda: failure_to_resume(graph))
    assert graph.ask(0.3, 0.3).reason == "stopped"
    mark(graph, Marker(action=Marker.DELETEALL))
    graph.until(lambda: listed(scenes) == [("book", "hand")])
    assert graph.trigger("resume").success


def failure_to_resume(graph):
    response = graph.trigger("resume")
    return not response.success and response.message


def test_commands_that_go_out_on_target_joints_are_not_taken_for_targets(graph):
    node, _ = graph.start_arm("-r", "joint_commands:=target_joints", **LINKS)
    graph.await_driver()
    before = len(graph.statuses)
    assert graph.outcome(graph.aim(0.1, -0.6)).outcome == "reached"
    assert len(graph.statuses) == before + 2 and "no targets are taken on it" in node.output
    commands = graph.listen(JointState, "target_joints")
    future = ArmClient(graph.node).move_joints({"shoulder": 1.0, "elbow": 1.0}, timeout=2)
    graph.until(future.done)
    assert future.result().outcome == "timeout" and not commands
