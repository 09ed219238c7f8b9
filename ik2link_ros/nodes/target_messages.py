"""From each kind of message to a `Target`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from geometry_msgs.msg import PointStamped, PoseStamped
from nav_msgs.msg import Path
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState

from ..control.inbox import MOST_POSES
from ..control.targets import Target
from .cdr import point_stamped
from .messages import nanoseconds, vector, xyzw


def from_point(cdr: bytes) -> Target:
    return Target(*point_stamped(cdr))


def from_line(cdr: bytes) -> Target:
    return from_point(cdr)._replace(straight=True)


def from_pose(message: PoseStamped) -> Target:
    header, pose = message.header, message.pose
    return Target(vector(pose.position), header.frame_id, nanoseconds(header.stamp), xyzw(pose.orientation))


def from_joints(message: JointState) -> Target:
    return Target(tuple(message.position), stamp=nanoseconds(message.header.stamp), names=tuple(message.name))


def from_path(message: Path) -> Target:
    """One pose past the limit is enough to refuse it."""
    end = vector(message.poses[-1].pose.position) if message.poses else (0.0, 0.0, 0.0)
    poses = tuple(map(from_pose, message.poses[: MOST_POSES + 1]))
    return Target(end, message.header.frame_id, nanoseconds(message.header.stamp), straight=True, poses=poses)


class Reader(NamedTuple):
    kind: type
    read: Callable[[Any], Target]
    raw: bool = False
    """Whether `read` takes the serialised message."""

    def target(self, message: Any) -> Target:
        return self.read(serialize_message(message) if self.raw else message)


TARGETS = {
    "target": Reader(PointStamped, from_point, raw=True),
    "target_pose": Reader(PoseStamped, from_pose),
    "target_line": Reader(PointStamped, from_line, raw=True),
    "target_path": Reader(Path, from_path),
    "target_joints": Reader(JointState, from_joints),
}

QUESTIONS = {f"check_{topic}": TARGETS[topic] for topic in ("target", "target_pose")}
