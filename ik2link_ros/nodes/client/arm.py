"""The verbs of `ArmClient`."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from geometry_msgs.msg import PointStamped, Pose, PoseStamped
from nav_msgs.msg import Path
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker

from ...control.frames import HAND
from ...solver import Ik2linkError, inputs
from ..quick_executor import take
from .boxes import Boxes
from .calls import Calls
from .link import Link, Outcome, Wait
from .targets import Targets

_POLL = 0.05
_UNTURNED = (0.0, 0.0, 0.0, 1.0)

Numbers = Sequence[float]


class ArmClient:
    """Talks to the `ik_node` in a namespace, by default that of your node.

    Each verb gives a future that always ends while your node spins: with an `Outcome`, but for `hand_pose`. A timeout
    is in seconds. Neither a timeout nor cancelling a future stops the arm; they only end the wait.
    """

    def __init__(self, node: Node, namespace: str = "", node_name: str = "ik_node") -> None:
        self._link = link = Link(node, namespace, node_name)
        self._targets = Targets(link, lambda: self._boxes.blocked_by() or self._calls.blocked_by(), self._on_node_start)
        self._boxes = Boxes(link, self._targets.send_waiting, self._restore_speed)
        self._calls = Calls(link, self._targets.send_waiting)
        self._speed: float | None = None
        self._hands: Any = None
        self._hand_waits: list[Wait] = []
        node.create_timer(_POLL, self._poll, link.group, Clock(clock_type=ClockType.STEADY_TIME))

    def move_to(
        self,
        x: float,
        y: float,
        straight: bool = False,
        *,
        z: float = 0.0,
        orientation: Numbers | None = None,
        frame_id: str = "",
        timeout: float = 30.0,
    ) -> Future:
        """`straight` moves the hand in a straight line. `orientation` is a quaternion (x, y, z, w)."""
        if not isinstance(straight, bool):
            raise Ik2linkError(f"straight must be True or False, not {straight!r}; give a height as z=")
        if straight and orientation is not None:
            raise Ik2linkError("a straight move keeps the hand's orientation; move_along can turn it on the way")
        topic = "target_line" if straight else "target" if orientation is None else "target_pose"
        return self._send(topic, _place((x, y, z), orientation, frame_id), timeout)

    def move_along(
        self, poses: Iterable[Any], *, orientation: Numbers | None = None, frame_id: str = "", timeout: float = 300.0
    ) -> Future:
        """Through points (x, y) or (x, y, z), at one `orientation`; or through `Pose` or `PoseStamped` messages."""
        path = Path(poses=[_path_pose(pose, orientation) for pose in poses])
        path.header.frame_id = frame_id
        return self._send("target_path", path, timeout)

    def move_joints(self, joints: Numbers | Mapping[str, float] | str, *, timeout: float = 30.0) -> Future:
        """To a value for each joint, from the base outward; to values by joint name; or to one of the `poses`."""
        if isinstance(joints, Mapping):
            message = JointState(name=list(joints), position=[float(value) for value in joints.values()])
            return self._send("target_joints", message, timeout)
        is_named = isinstance(joints, str)
        message, wait = JointState(position=[] if is_named else list(map(float, joints))), self._wait(timeout)

        def fill_in(response: Any) -> None:
            values = response.values
            if is_named and not (len(values) == 2 and values[1].double_array_value):
                return wait.end(Outcome("rejected", "invalid_target", f"the node has no parameter poses.{joints}"))
            message.name = values[0].string_array_value
            message.position = values[1].double_array_value if is_named else message.position

        with self._link.lock:
            names = ["joint_names", *[f"poses.{joints}"] * is_named]
            self._calls.call("get_parameters", GetParameters.Request(names=names), wait, fill_in)
            self._boxes.check()
            self._targets.send("target_joints", message, wait)
        return wait.future

    def can_reach(
        self,
        x: float,
        y: float,
        *,
        z: float = 0.0,
        orientation: Numbers | None = None,
        frame_id: str = "",
        timeout: float = 30.0,
    ) -> Future:
        """Whether `move_to` would be `accepted` now. Nothing moves."""
        topic = "check_target" if orientation is None else "check_target_pose"
        return self._send(topic, _place((x, y, z), orientation, frame_id), timeout)

    def cancel(self, *, timeout: float = 5.0) -> Future:
        """Brakes the arm and ends its move. To cancel that move's future does neither: it only ends the wait."""
        return self._trigger("cancel", timeout, Outcome("rejected", "cancelled", "cancelled before it was sent"))

    def stop(self, *, timeout: float = 5.0) -> Future:
        """As `cancel`, but targets are refused until `resume`."""
        return self._trigger("stop", timeout, Outcome("rejected", "stopped", "stopped before it was sent"))

    def resume(self, *, timeout: float = 5.0) -> Future:
        return self._trigger("resume", timeout)

    def set_speed(self, scale: float, *, timeout: float = 30.0) -> Future:
        """Sets `speed_scale`, for the moves after this."""
        scale, wait = inputs.finite("scale", scale), self._wait(timeout)

        def end(response: Any) -> None:
            (result,) = response.results
            self._speed = scale if result.successful else self._speed
            wait.end(Outcome("done" if result.successful else "rejected", "", result.reason))

        request = SetParameters.Request(parameters=[Parameter("speed_scale", value=scale).to_parameter_msg()])
        with self._link.lock:
            self._calls.call("set_parameters", request, wait, end)
        return wait.future

    def hand_pose(self, *, timeout: float = 30.0) -> Future:
        """A `PoseStamped` in the base frame, from the feedback; or None after the timeout."""
        with self._link.lock:
            topic = f"{self._link.prefix}hand_pose"
            self._hands = self._hands or self._link.subscribe(PoseStamped, topic, self._on_hand, QoSProfile(depth=1))
            take(self._hands)  # it is older than the question
            self._hand_waits.append(wait := self._wait(timeout))
        return wait.future

    def add_box(
        self,
        name: str,
        size: Numbers,
        position: Numbers,
        *,
        orientation: Numbers = _UNTURNED,
        frame_id: str = "",
        timeout: float = 30.0,
    ) -> Future:
        """An obstacle about a position, in place of any box of that name. It is `done` once the node has it."""
        pose = _place(inputs.joint_values("position", position, "xyz"), orientation, frame_id)
        marker = Marker(ns=name, type=Marker.CUBE, header=pose.header, pose=pose.pose)
        marker.scale.x, marker.scale.y, marker.scale.z = lengths = inputs.joint_values("size", size, "xyz")
        if min(lengths) < 0.0 or not any(lengths):
            raise Ik2linkError(f"size is {lengths}; it must be the box's three edges, in metres")
        return self._change(marker, timeout)

    def attach_box(
        self,
        name: str,
        size: Numbers,
        position: Numbers = (0.0, 0.0, 0.0),
        *,
        orientation: Numbers = _UNTURNED,
        timeout: float = 30.0,
    ) -> Future:
        """The same as a load, in the hand's frame."""
        return self.add_box(name, size, position, orientation=orientation, frame_id=HAND, timeout=timeout)

    def remove(self, name: str, *, timeout: float = 30.0) -> Future:
        return self._change(Marker(ns=name, action=Marker.DELETE), timeout)

    def _wait(self, timeout: float) -> Wait:
        return Wait(self._link.node, timeout)

    def _send(self, topic: str, message: Any, timeout: float) -> Future:
        with self._link.lock:
            self._boxes.check()
            self._targets.send(topic, message, wait := self._wait(timeout))
        return wait.future

    def _change(self, marker: Marker, timeout: float) -> Future:
        with self._link.lock:
            self._boxes.change(marker, wait := self._wait(timeout))
        return wait.future

    def _trigger(self, service: str, timeout: float, for_unsent: Outcome | None = None) -> Future:
        with self._link.lock:
            if for_unsent is not None:
                self._targets.drop_unsent(for_unsent)
            self._calls.call(service, Trigger.Request(), wait := self._wait(timeout), partial(_end_trigger, wait))
        return wait.future

    def _on_node_start(self) -> None:
        self._boxes.check()
        self._restore_speed()

    def _restore_speed(self) -> None:
        if self._speed is not None and not self._calls.awaits("set_parameters"):
            self.set_speed(self._speed)

    def _on_hand(self, pose: PoseStamped) -> None:
        waits, self._hand_waits = self._hand_waits, []
        for wait in waits:
            wait.end(pose)

    def _poll(self) -> None:
        with self._link.lock:
            self._targets.poll()
            self._boxes.poll()
            self._calls.poll()
            for wait in [wait for wait in self._hand_waits if wait.is_late]:
                self._hand_waits.remove(wait)
                wait.end(None)


def _end_trigger(wait: Wait, response: Trigger.Response) -> None:
    wait.end(Outcome("done" if response.success else "rejected", "", response.message))


def _place(position: Numbers, orientation: Numbers | None, frame_id: str) -> Any:
    message: Any
    if orientation is None:
        point = (message := PointStamped()).point
    else:
        point, turn = (message := PoseStamped()).pose.position, message.pose.orientation
        turn.x, turn.y, turn.z, turn.w = inputs.joint_values("orientation", orientation, "xyzw")
    point.x, point.y, point.z = map(float, position)
    message.header.frame_id = frame_id
    return message


def _path_pose(pose: Any, orientation: Numbers | None) -> PoseStamped:
    """With no orientation its quaternion is zero, which an arm that needs one refuses."""
    if isinstance(pose, Pose | PoseStamped):
        return pose if isinstance(pose, PoseStamped) else PoseStamped(pose=pose)
    if len(pose) not in (2, 3):
        raise Ik2linkError(f"a point of a path is (x, y) or (x, y, z), not {pose!r:.80}")
    return _place((*pose, 0.0)[:3], (0.0,) * 4 if orientation is None else orientation, "")
