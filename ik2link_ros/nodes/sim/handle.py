"""The ball that a user drags in RViz, and its menu."""

import math
import time
from collections.abc import Callable

from interactive_markers import InteractiveMarkerServer
from rclpy.node import Node
from rclpy.qos import QoSProfile
from visualization_msgs.msg import InteractiveMarker, InteractiveMarkerFeedback, MenuEntry
from visualization_msgs.msg import InteractiveMarkerControl as Control

from ...solver.geometry import Transform, Vector, cross
from ...views.stage import Stage
from ...views.traces import ball
from ..messages import vector, xyzw
from .markers import marker, pose_message

_NAME = "target"
_MENU = {"elbow_up": "Elbow up", "elbow_down": "Elbow down", "any": "Closest"}
AXES: dict[str, Vector] = {"x": (1.0, 0.0, 0.0), "y": (0.0, 1.0, 0.0), "z": (0.0, 0.0, 1.0)}


class Handle:
    def __init__(self, node: Node, on_drag: Callable[[Transform], None], on_menu: Callable[[str], None]) -> None:
        # With the default depth of 1, a menu choice can be lost behind the release of the mouse.
        self._server = InteractiveMarkerServer(node, "target_range", feedback_sub_qos=QoSProfile(depth=20))
        self._on_drag, self._on_menu = on_drag, on_menu
        self._appearance: tuple[Stage, bool] | None = None
        self._pose, self._held_until = Transform(), 0.0

    @property
    def held(self) -> bool:
        """RViz keeps reporting while the mouse is down, so a release that was lost still ends this."""
        return time.monotonic() < self._held_until

    @property
    def red(self) -> bool:
        return self._appearance is not None and self._appearance[1]

    def show(self, stage: Stage, pose: Transform, refused: bool) -> None:
        """Tells RViz of a change, unless the ball is held: a new marker would end the drag."""
        if self.held:
            return
        if (stage, refused) != self._appearance:
            self._server.insert(_describe(stage, pose, refused), feedback_callback=self._on_feedback)
        elif _differ(pose, self._pose):
            self._server.setPose(_NAME, pose_message(pose))
        self._appearance, self._pose = (stage, refused), pose
        self._server.applyChanges()

    def close(self) -> None:
        self._server.shutdown()

    def _on_feedback(self, feedback: InteractiveMarkerFeedback) -> None:
        event = feedback.event_type
        holding = event == feedback.MOUSE_DOWN or (self.held and event not in (feedback.MOUSE_UP, feedback.MENU_SELECT))
        self._held_until = time.monotonic() + 2.0 if holding else 0.0
        if event == feedback.MENU_SELECT and 1 <= feedback.menu_entry_id <= len(_MENU):
            self._on_menu(list(_MENU)[feedback.menu_entry_id - 1])
        elif event == feedback.POSE_UPDATE:
            try:
                pose = Transform.from_quaternion(vector(feedback.pose.position), xyzw(feedback.pose.orientation))
            except ValueError:
                return
            if _differ(pose, self._pose):
                self._pose = pose
                self._on_drag(pose)


def _differ(a: Transform, b: Transform) -> bool:
    """By more than RViz's single floats do, which would take a ball that is only held off the rim."""
    return math.dist(a.matrix().flat, b.matrix().flat) > 1e-5


def _describe(stage: Stage, pose: Transform, refused: bool) -> InteractiveMarker:
    """Its stamp stays zero, so that RViz reports in its own frame, whatever the Fixed Frame is."""
    settings = stage.settings
    handle = InteractiveMarker(name=_NAME, pose=pose_message(pose), scale=0.28 * stage.size)
    handle.header.frame_id = settings.world_frame

    grip = control("drag", Control.MOVE_PLANE, stage.normal)
    grip.always_visible, grip.markers = True, [marker(ball(stage, refused))]
    handle.controls = [grip]
    for name, axis in AXES.items():
        if not settings.arm.plane:
            handle.controls.append(control(f"move_{name}", Control.MOVE_AXIS, axis))
        if settings.arm.takes_pose:
            handle.controls.append(control(f"turn_{name}", Control.ROTATE_AXIS, axis))

    if "elbow_up" in settings.arm.posture_words:
        posture = settings.rules.posture.text.split()
        handle.menu_entries = [
            MenuEntry(id=number, title=f"[{'x' if word in posture else ' '}] {title}")
            for number, (word, title) in enumerate(_MENU.items(), 1)
        ]
    return handle


def control(name: str, mode: int, axis: Vector) -> Control:
    """A control works along, about or across its own x axis, which here stays put as the ball turns."""
    y = Transform.z_onto(axis).rotate((1.0, 0.0, 0.0))
    columns = axis, y, cross(axis, y)
    turned = Transform(tuple(column[row] for row in range(3) for column in columns))
    orientation = pose_message(turned).orientation
    return Control(name=name, interaction_mode=mode, orientation_mode=Control.FIXED, orientation=orientation)
