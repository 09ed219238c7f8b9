"""From each kind of message to a `Target`."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PointStamped, PoseStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import JointState

from ..control.inbox import MOST_POSES
from ..control.targets import Target
from .messages import nanoseconds, vector, xyzw


def from_point(message: PointStamped) -> Target:
    return Target(vector(message.point), message.header.frame_id, nanoseconds(message.header.stamp))


def from_line(message: PointStamped) -> Target:
    return from_point(message)._replace(straight=True)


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


TARGETS: dict[str, tuple[type, Callable[[Any], Target]]] = {
    "target": (PointStamped, from_point),
    "target_pose": (PoseStamped, from_pose),
    "target_line": (PointStamped, from_line),
    "target_path": (Path, from_path),
    "target_joints": (JointState, from_joints),
}
"""Each topic's type, and how it is read."""

QUESTIONS = {f"check_{topic}": TARGETS[topic] for topic in ("target", "target_pose")}
