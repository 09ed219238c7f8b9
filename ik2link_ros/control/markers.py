"""From a marker as it was sent to an obstacle or a load."""

import math
from typing import NamedTuple

from ..scene.obstacles import SceneObject
from ..scene.shapes import Block
from ..solver.geometry import Transform, Vector
from ..solver.results import Refusal
from .frames import HAND, locate
from .ports import FrameTree
from .settings import Settings
from .targets import Target, shortened

# As visualization_msgs/Marker has them.
ADD, DELETE, DELETE_ALL = 0, 2, 3
CUBE, SPHERE, CYLINDER = 1, 2, 3
NOTES = (0, 9, 12)
"""Arrows and text."""

_BLOCKS = {CUBE: Block.box, SPHERE: Block.sphere, CYLINDER: Block.cylinder}
_MOST_METRES = 1e6
_TF_LAG = 100_000_000
"""Nanoseconds that a marker may be ahead of the latest transform of its frame."""

Key = tuple[str, int]


class Marker(NamedTuple):
    """As it was received: nothing in it is trusted yet."""

    ns: str
    id: int = 0
    action: int = ADD
    type: int = CUBE
    frame_id: str = ""
    position: Vector = (0.0, 0.0, 0.0)
    scale: Vector = (0.0, 0.0, 0.0)
    orientation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)
    stamp: int = 0
    lifetime: int = 0
    """Nanoseconds; 0 is for ever."""
    frame_locked: bool = False
    text: str = ""

    @property
    def key(self) -> Key:
        return self.ns, self.id

    @property
    def is_load(self) -> bool:
        return self.frame_id.lstrip("/") == HAND

    @property
    def label(self) -> str:
        return f"{'load' if self.is_load else 'obstacle'} '{shortened(self.ns, 100)}/{self.id}'"


def read_marker(marker: Marker, settings: Settings, tree: FrameTree | None) -> SceneObject | str:
    """An obstacle in the world, or a load in the hand's frame; or else what is wrong, to go after its label."""
    if marker.action != ADD:
        return f"has the action {marker.action}, which is none of ADD, DELETE and DELETEALL"
    if marker.type not in _BLOCKS:
        return f"is a marker of type {marker.type}, and only cubes, spheres and cylinders are understood"
    for name, numbers in ("position", marker.position), ("orientation", marker.orientation), ("scale", marker.scale):
        if not all(abs(number) <= _MOST_METRES for number in numbers):
            return f"has the {name} {numbers}; each number must be finite, and at most {_MOST_METRES:g}"
    if min(marker.scale) < 0.0 or not any(marker.scale):
        return f"has the scale {marker.scale}; that is its size, in metres"
    # RViz takes a quaternion of any length, and one of zeros for no turn.
    length = math.hypot(*marker.orientation)
    turn = [part / length for part in marker.orientation] if length > 1e-9 else (0.0, 0.0, 0.0, 1.0)
    pose = Transform.from_quaternion(marker.position, turn)
    if not marker.is_load:
        if isinstance(frame := _world_from_frame(marker, settings, tree), Refusal):
            return f"cannot be placed: {frame.detail}"
        pose = frame @ pose
        if not all(abs(number) <= 2 * _MOST_METRES for number in (*pose.rotation, *pose.translation)):
            return f"cannot be placed: tf puts it at {pose.translation}"
    return SceneObject(marker.label, _BLOCKS[marker.type](pose, marker.scale))


def _world_from_frame(marker: Marker, settings: Settings, tree: FrameTree | None) -> Transform | Refusal:
    frame = marker.frame_id.lstrip("/")
    if frame in ("", settings.base_frame):
        return settings.world_from_base
    place = Target(marker.position, frame, 0 if marker.frame_locked else marker.stamp)
    found = locate(place, settings, tree, Transform)
    if isinstance(found, Refusal) and place.stamp:
        latest = locate(place._replace(stamp=0), settings, tree, Transform)
        found = latest if not isinstance(latest, Refusal) and 0 <= place.stamp - latest[1] <= _TF_LAG else found
    if isinstance(found, Refusal):
        return found
    return Transform() if frame == settings.world_frame else settings.world_from_base @ found[0]
