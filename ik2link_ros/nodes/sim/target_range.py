"""`target_range`: the RViz side. A target to drag, the elbow menu, the singularity meter, and the room."""

import math
import time
from collections import deque
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped, PoseStamped
from nav_msgs.msg import Path
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from ...config.sources import Source
from ...control.feedback import Feedback
from ...control.markers import ADD, Marker, read_marker
from ...scene.shapes import Block
from ...solver.geometry import Transform, Vector
from ...solver.posture import SIDE
from ...solver.results import Joints, Refusal
from ...views import overlay, room, traces
from ...views.body import body
from ...views.camera import Camera
from ...views.shapes import Shape
from ...views.stage import Stage
from ..arm_node import ArmNode
from ..messages import feedback_qos, latched_qos, perishable_qos, set_time, stamp_text, status_qos, values_of, vector
from ..room_topics import read_message
from .markers import Canvas, pose_message
from .parameter_mirror import ParameterMirror
from .service_caller import ServiceCaller

_FRAME_RATE = 30.0

_BEHIND = 0.01
"""How far the slice of a solid reach lies behind the ball, in units of its size, so that the handles take clicks."""


class TargetRange(ArmNode):
    def __init__(self, sources: Sequence[Source]) -> None:
        super().__init__("target_range", sources)
        settings = self.configuration.settings
        self._room, self._live, self._body = (
            Canvas(self, f"target_range/{name}", settings.world_frame) for name in ("room", "live", "body")
        )
        self._feedback = Feedback(settings.arm.joint_names, "joint_states", math.inf)
        self._trail = traces.Trail()
        self._target: Transform | None = None
        """Where the ball is, in the world. It starts on the hand."""
        self._refusal: Refusal | None = None
        self._way: list[Vector] = []
        self._obstacles: list[Marker] = []
        self._dragged = self._turned = False
        self._own_stamps: deque[str] = deque(maxlen=100)
        self._on_configuration()
        ParameterMirror(self, self._on_configuration)

        self._points = self.create_publisher(PointStamped, "target", perishable_qos(depth=10))
        self._poses = self.create_publisher(PoseStamped, "target_pose", perishable_qos(depth=10))
        self._set_posture = ServiceCaller(
            self, SetParameters, f"{self.ik_node_name}/set_parameters", self._on_posture_set
        )
        self.create_subscription(JointState, "joint_states", self._on_joint_state, feedback_qos())
        self.create_subscription(DiagnosticStatus, "target_status", self._on_status, status_qos())
        self.create_subscription(PointStamped, "clicked_point", self._on_click, 10)
        self.create_subscription(Path, "planned_path", self._on_path, 1)
        self.create_subscription(MarkerArray, f"{self.ik_node_name}/scene", self._on_scene, latched_qos())
        self._handle = self._box = None
        if find_spec("interactive_markers"):
            from .drag_box import DragBox
            from .handle import Handle

            self._handle, self._box = Handle(self, self._on_drag, self._on_menu), DragBox(self, self._stage)
        else:
            self.get_logger().warning("interactive_markers is not installed, so there is no target to drag")
        self.steady_timer(1.0 / _FRAME_RATE, self._on_frame)
        self.get_logger().info(f"ready: drag the ball in RViz, or publish targets on {self._points.topic_name}")

    def finish(self) -> None:
        if self._handle and self._box:
            self._handle.close()
            self._box.close()

    def _on_configuration(self) -> None:
        self._stage = Stage(self.configuration.settings)
        self._camera = Camera(self._stage)
        self._ghosts: tuple[Joints, list[Shape]] = (), []
        self._room.draw(room.room(self._stage) + overlay.hint(self._camera))

    def _on_joint_state(self, message: JointState) -> None:
        self._feedback.update(message.name, message.position, 0.0)

    def _on_path(self, path: Path) -> None:
        self._way = [self._stage.settings.world_from_base.apply(vector(pose.pose.position)) for pose in path.poses]

    def _on_scene(self, scene: MarkerArray) -> None:
        self._obstacles = [it for it in map(read_message, scene.markers) if it.action == ADD and not it.is_load]

    def _named(self, refusal: Refusal) -> list[Block]:
        """The obstacles that it speaks of."""
        settings = self._stage.settings
        objects = (read_marker(it, settings, None) for it in self._obstacles if it.label in refusal.detail)
        named = [it.block for it in settings.scene.keep_outs if it.label in refusal.detail]
        return named + [scene_object.block for scene_object in objects if not isinstance(scene_object, str)]

    def _position(self) -> Joints | None:
        return None if self._feedback.silence(0.0) else self._feedback.latest

    def _on_frame(self) -> None:
        stage, q = self._stage, self._position()
        if q is None:
            return
        arm, hand = stage.settings.arm, stage.hand(q)
        self._target = self._target or hand
        # Under six joints the hand must turn with the base, so a ball that is only moved sends a point.
        if self._dragged:
            self._send(self._target, turn=arm.takes_pose and (len(q) >= 6 or self._turned))
        elif arm.takes_pose and len(q) < 6 and not (self._handle and self._handle.held):
            self._target = self._target._replace(rotation=hand.rotation)
        if q != self._ghosts[0]:
            self._ghosts = q, traces.ghosts(stage, q)
        shapes = self._ghosts[1] + overlay.meter(self._camera, arm.dexterity_at(q), self._refusal)
        shapes += self._trail.extend(stage, hand.translation, time.monotonic()) + traces.way(stage, self._way)
        if not arm.plane:
            shapes += room.reach(stage, round(stage.place_of(self._target.translation)[2] - _BEHIND, 3))
        if self._refusal:
            shapes += overlay.reason(self._camera, self._target.translation, self._refusal, self._named(self._refusal))
        if self._handle:
            refused = self._refusal is not None
            self._handle.show(stage, self._target, refused)
            if self._handle.red != refused:
                # A ball that is held cannot change its colour, so another covers it until it is let go.
                shapes.append(traces.ball(stage, refused, self._target.translation, swell=1.25))
        self._live.draw(shapes)
        if self._body.watched:
            self._body.draw(body(stage, q))

    def _on_drag(self, pose: Transform) -> None:
        """RViz reports every move of the mouse. The newest goes out with the next frame."""
        if self._target and all(map(math.isfinite, pose.translation)):
            self._turned |= math.dist(pose.rotation, self._target.rotation) > 1e-5
            self._target, self._dragged = pose._replace(translation=self._in_plane(pose.translation)), True

    def _on_click(self, click: PointStamped) -> None:
        if (point := self._in_world(vector(click.point), click.header.frame_id)) is None:
            self._points.publish(click)  # the ik_node has tf, or says why not
        elif (q := self._position()) and self._target:
            (x, y, z), depth = self._stage.place_of(point), self._stage.place_of(self._target.translation)[2]
            point = self._stage.at(x, y, depth) if abs(z - depth) < 3 * _BEHIND else point
            self._target = self._stage.hand(q)._replace(translation=self._in_plane(point))
            self._send(self._target, turn=False)

    def _on_menu(self, posture: str) -> None:
        """An arm with a turning base stays on its side of it, so that only the elbow flips."""
        if (q := self._position()) and posture != "any":
            posture = " ".join(
                [*(word for word in self._stage.settings.arm.posture_at(q).split() if word in SIDE), posture]
            )
        self._set_posture.send(
            SetParameters.Request(parameters=[Parameter("posture", value=posture).to_parameter_msg()])
        )

    def _on_posture_set(self, response: Any) -> None:
        if not response.results[0].successful:
            self._refusal = Refusal("posture", response.results[0].reason)
        elif q := self._position():
            if self._refusal or self._target is None:
                self._target = self._stage.hand(q)
            self._dragged = True

    def _on_status(self, status: DiagnosticStatus) -> None:
        values = values_of(status)
        if status.message in ("accepted", "rejected", "aborted"):
            self._refusal = Refusal(values["reason"], values["detail"]) if values["reason"] else None
        if values["stamp"] in self._own_stamps or self._dragged or not (q := self._position()):
            return
        # Another node's target: the ball goes there too.
        point = None
        if "joint_names" not in values:
            x, y, z = map(float, values["target"].split(","))
            point = self._in_world((x, y, z), values["frame_id"])
        if status.message != "superseded" and point:
            self._target = self._stage.hand(q)._replace(translation=point)
        elif status.message == "reached":
            self._target = self._stage.hand(q)

    def _send(self, pose: Transform, turn: bool) -> None:
        self._dragged = self._turned = False
        message = pose_message(pose)
        target = PoseStamped(pose=message) if turn else PointStamped(point=message.position)
        stamp = self.get_clock().now().nanoseconds
        set_time(target.header.stamp, stamp)
        target.header.frame_id = self._stage.settings.world_frame
        self._own_stamps.append(stamp_text(stamp))
        (self._poses if turn else self._points).publish(target)

    def _in_world(self, point: Vector, frame: str) -> Vector | None:
        """None for a point in a frame that only tf knows, or one far out of the picture."""
        settings = self._stage.settings
        if base_from_frame := settings.own_frames.get(frame or settings.base_frame):
            point = (settings.world_from_base @ base_from_frame).apply(point)
        elif frame != settings.world_frame:
            return None
        return point if math.hypot(*self._stage.place_of(point)) < 5.0 else None

    def _in_plane(self, point: Vector) -> Vector:
        """A click lands on the surface of what is drawn, a little off a planar arm's plane."""
        return self._stage.at(*self._stage.place_of(point)[:2]) if self._stage.settings.arm.plane else point
