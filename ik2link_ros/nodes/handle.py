"""The ball that a user drags in RViz, and its menu."""

import math
from collections.abc import Callable

from interactive_markers import InteractiveMarkerServer
from rclpy.node import Node
from rclpy.qos import QoSProfile
from visualization_msgs.msg import InteractiveMarker, InteractiveMarkerFeedback, MenuEntry
from visualization_msgs.msg import InteractiveMarkerControl as Control

from ..solver.geometry import Transform, Vector, cross
from ..views.shapes import GREEN, RED, Shape, faded
from ..views.stage import Stage
from ..views.urdf import thickness
from .markers import marker, pose_message
from .messages import vector, xyzw

_NAME = "target"
_MENU = {"elbow_up": "Elbow up", "elbow_down": "Elbow down", "any": "Closest"}
_AXES: dict[str, Vector] = {"x": (1.0, 0.0, 0.0), "y": (0.0, 1.0, 0.0), "z": (0.0, 0.0, 1.0)}


class Handle:
    def __init__(self, node: Node, on_drag: Callable[[Transform], None], on_menu: Callable[[str], None]) -> None:
        # With the default depth of 1, a menu choice can be lost behind the release of the mouse.
        self._server = InteractiveMarkerServer(node, "target_range", feedback_sub_qos=QoSProfile(depth=20))
        self._on_drag, self._on_menu = on_drag, on_menu
        self._look: tuple[Stage, bool] | None = None
        self._pose = Transform()

    def show(self, stage: Stage, pose: Transform, refused: bool) -> None:
        """Tells RViz only of a change: a new marker in mid-drag makes it flicker."""
        if (stage, refused) != self._look:
            self._server.insert(_describe(stage, pose, refused), feedback_callback=self._on_feedback)
        elif pose != self._pose:
            self._server.setPose(_NAME, pose_message(pose))
        self._look, self._pose = (stage, refused), pose
        self._server.applyChanges()

    def close(self) -> None:
        self._server.shutdown()

    def _on_feedback(self, feedback: InteractiveMarkerFeedback) -> None:
        if feedback.event_type == feedback.MENU_SELECT and 1 <= feedback.menu_entry_id <= len(_MENU):
            self._on_menu(list(_MENU)[feedback.menu_entry_id - 1])
        elif feedback.event_type == feedback.POSE_UPDATE:
            try:
                pose = Transform.from_quaternion(vector(feedback.pose.position), xyzw(feedback.pose.orientation))
            except ValueError:
                return
            # RViz also reports a ball that is only held, rounded to single floats: off the rim, if it was on it.
            if math.dist(pose.matrix().flat, self._pose.matrix().flat) > 1e-5:
                self._pose = pose
                self._on_drag(pose)


def _describe(stage: Stage, pose: Transform, refused: bool) -> InteractiveMarker:
    """Its stamp stays zero, so that RViz reports in its own frame, whatever the Fixed Frame is."""
    settings = stage.settings
    handle = InteractiveMarker(name=_NAME, pose=pose_message(pose), scale=0.28 * stage.size)
    handle.header.frame_id = settings.world_frame

    # The ball is larger than the hand, or the hand would take the click.
    ball = _control("drag", Control.MOVE_PLANE, stage.normal)
    diameter = 4.4 * thickness(settings)
    ball.always_visible = True
    ball.markers = [marker(Shape("", "SPHERE", faded(RED if refused else GREEN, 0.75), (diameter,) * 3))]
    handle.controls = [ball]
    for name, axis in _AXES.items():
        if not settings.arm.plane:
            handle.controls.append(_control(f"move_{name}", Control.MOVE_AXIS, axis))
        if settings.arm.takes_pose:
            handle.controls.append(_control(f"turn_{name}", Control.ROTATE_AXIS, axis))

    if "elbow_up" in settings.arm.posture_words:
        wish = settings.rules.wish.text.split()
        handle.menu_entries = [
            MenuEntry(id=number, title=f"[{'x' if word in wish else ' '}] {title}")
            for number, (word, title) in enumerate(_MENU.items(), 1)
        ]
    return handle


def _control(name: str, mode: int, axis: Vector) -> Control:
    """A control works along, about or across its own x axis, which here stays put as the ball turns."""
    y = Transform.z_onto(axis).rotate((1.0, 0.0, 0.0))
    columns = axis, y, cross(axis, y)
    turned = Transform(tuple(column[row] for row in range(3) for column in columns))
    orientation = pose_message(turned).orientation
    return Control(name=name, interaction_mode=mode, orientation_mode=Control.FIXED, orientation=orientation)
