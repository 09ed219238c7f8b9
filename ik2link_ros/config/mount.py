"""Where the arm is in the world: by the parameters, or else by its URDF."""

import math
from typing import NamedTuple

from ..control.frames import as_mount, disagree
from ..solver import Arm, Ik2linkError
from ..solver.axes import upward
from ..solver.geometry import Transform, dot
from .values import Values

_PLUMB = 0.01
"""Radians. A mount this near to level is level: people write π as 3.14."""


class Mount(NamedTuple):
    world_from_base: Transform
    is_set: bool
    urdf_placement: Transform | None = None
    """Where the URDF has the arm, if that is elsewhere."""

    def warnings(self, world_frame: str) -> list[str]:
        if self.urdf_placement is None:
            return []
        why = "the mount that is set says otherwise" if self.is_set else "using that would move the arm in its room"
        return [
            f"the URDF places the arm in '{world_frame}', but {why}, so targets in that frame are refused. "
            f"If the room is measured as in the URDF, set {as_mount(self.urdf_placement, Transform())}"
        ]


def read_mount(values: Values, model: Arm) -> Mount:
    world_from_mount = Transform.from_rpy(values.get("mount.xyz"), values.get("mount.rpy", model.upright_rpy))
    mount = Mount(
        world_from_mount @ model.mount_from_base, not values.given.keys().isdisjoint(("mount.xyz", "mount.rpy"))
    )
    bolted = model.description.bolted if "urdf" in values.given else {}
    worlds = [pose.inverse() for link, pose in bolted.items() if link.lstrip("/") == values.get("world_frame")]
    # Many makers hang their arm on a `world` at its own origin, which says nothing of any room.
    if not worlds or not disagree(worlds[0], Transform()):
        return mount
    if mount.is_set or "ceiling_height" in values.given or values.blanks("<name>"):
        return mount._replace(urdf_placement=worlds[0] if disagree(worlds[0], mount.world_from_base) else None)
    values.in_effect |= {"mount.xyz": worlds[0].translation, "mount.rpy": worlds[0].rpy()}
    return Mount(worlds[0], False)


def pitch_in_base(model: Arm, world_from_base: Transform, pitch: float) -> float:
    """The arm's own pitch, for its hand to point `pitch` above the world's horizontal."""
    x, y, z = up = world_from_base.inverse().rotate((0.0, 0.0, 1.0))
    if model.plane and model.pitch_weights:
        if math.hypot(x, y) < _PLUMB:
            return pitch  # a planar arm that lies flat is always level, and its pitch is a heading
        if abs(z) < _PLUMB:
            # Of the two horizontals in the plane, forward is the one nearer to the base frame's x.
            bearing = math.atan2(y, x)
            return bearing - math.pi / 2 + pitch if y > -_PLUMB else bearing + math.pi / 2 - pitch
    elif abs(upright := dot(up, upward(model.chain))) > math.cos(_PLUMB):
        return pitch if upright > 0.0 else -pitch
    raise Ik2linkError("mount.rpy tilts the arm, so that it cannot hold a pitch to the ground; mount it plumb")
