import math

import pytest
from geometry_msgs.msg import Point, PointStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from visualization_msgs.msg import Marker, MarkerArray

from scripts.processes import ROOT

from graph import Told

LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def shown(arrays, group):
    return [m for array in arrays[-1:] for m in array.markers if m.ns == group and m.action == Marker.ADD]


def rim(arrays):
    return max((point.x for marker in shown(arrays, "reach") for point in marker.points), default=0)


def test_the_picture_follows_clicks_refusals_and_parameters(graph):
    config = "--params-file", ROOT / "config/range.yaml"
    graph.start("target_range", *config)
    graph.start_arm(*config)
    room, live = (graph.listen(MarkerArray, f"target_range/{name}", LATCHED) for name in ("room", "live"))
    graph.until(lambda: rim(room) == pytest.approx(0.65) and shown(live, "meter"))
    assert {marker.header.frame_id for marker in room[-1].markers + live[-1].markers} == {"world"}

    # RViz reports the surface that was clicked, which here is 3 cm off the arm's plane.
    click = PointStamped(point=Point(x=0.3, y=-0.03, z=1.5))
    click.header.frame_id = "world"
    # A click is lost until the two nodes have discovered each other, which the probe cannot see.
    mouse = graph.publisher(PointStamped, "clicked_point")
    clicking = graph.node.create_timer(0.2, lambda: mouse.publish(click))
    graph.until(lambda: "reached" in [Told(status).outcome for status in graph.statuses])
    clicking.cancel()
    graph.until(lambda: shown(live, "trail") and shown(live, "ghosts") and shown(live, "meter")[0].color.g > 0.8)
    hand = shown(live, "ghosts")[0].points[-1]
    assert math.dist((hand.x, hand.y, hand.z), (0.3, 0, 1.5)) < 0.02

    graph.ask(0.7, 0)
    graph.until(lambda: "out_of_reach" in [marker.text for marker in shown(live, "reason")])
    assert shown(live, "meter")[0].color.g < 0.2
    graph.outcome(graph.aim(0.3, -0.2))
    graph.until(lambda: not shown(live, "reason"))
    assert any(marker.ns == "reason" and marker.action == Marker.DELETE for marker in live[-1].markers)

    assert len(room) == 1
    graph.until(lambda: graph.set("l1", 0.3).successful)
    graph.until(lambda: rim(room) == pytest.approx(0.55))
