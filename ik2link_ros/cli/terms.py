"""An arm in the frame and the units that the user chose."""

import math
from argparse import Namespace
from collections.abc import Sequence

from ..control.settings import Settings
from ..solver import Ik2linkError
from ..solver.geometry import ORIGIN, Transform, Vector, X, Z, minus, unit
from ..solver.results import Joints
from .output import counted, tell
from .units import Units


class Terms:
    def __init__(self, settings: Settings, options: Namespace) -> None:
        self.settings, self.arm = settings, settings.arm
        self.units = Units.chosen(options.mm, options.degrees)
        self.joint_units = self.units.of_joints(self.arm)
        self.frame: str = options.frame
        self.frame_from_base = settings.world_from_base if self.frame == "world" else Transform()

    def joints(self, name: str, values: Sequence[float]) -> Joints:
        """Joint values as they were typed, in metres and radians."""
        if len(values) != len(self.joint_units):
            names = ", ".join(self.arm.joint_names)
            raise Ik2linkError(f"{name} has {counted(len(values), 'value')}; it needs one for each of {names}")
        if max(map(abs, values)) > 1e6:
            raise Ik2linkError(f"{name} holds {max(values, key=abs):g}; no joint goes that far")
        return tuple([unit.to_si(value) for unit, value in zip(self.joint_units, values)])

    def orientation(self, rpy: Sequence[float] | None) -> Sequence[float] | None:
        """The angles after --rpy in radians, if the arm can use them."""
        if rpy and not self.arm.takes_pose:
            why = "an arm of under six joints takes only a position, without --orientation full or axis"
            tell(f"ik2link: --rpy is not used: {why if self.settings.orientation == 'auto' else 'orientation is free'}")
            return None
        return rpy and self.units.read_rpy(rpy)

    def pointing_down(self) -> Vector:
        """The roll, pitch and yaw that point the hand down."""
        axis = tuple(round(part, 3) for part in self.arm.hand_axis)
        upright = Transform.swing(unit((axis[0], axis[1], axis[2])), Z)
        return (Transform.swing(X, minus(ORIGIN, Z)) if axis == X else Transform.about(X, math.pi) @ upright).rpy()

    def shown(self, q: Joints) -> list[float]:
        return [unit.from_si(value) for unit, value in zip(self.joint_units, q)]

    def arm_plane(self) -> tuple[int, float] | None:
        """The axis that a planar arm's plane stands square to, if there is one, and where it cuts that axis."""
        if (plane := self.arm.plane) is None:
            return None
        normal = self.frame_from_base.rotate(plane.normal)
        axis = max(range(3), key=lambda k: abs(normal[k]))
        # People write π/2 as 1.57, which leaves the arm well within its plane_tolerance.
        square = abs(normal[axis]) > math.cos(0.002)
        return (axis, self.frame_from_base.apply(plane.project(ORIGIN))[axis]) if square else None

    def usual_z(self) -> float | None:
        """The z of a target that gives none. Only an arm that moves in x and y has one."""
        axis, value = self.arm_plane() or (None, None)
        return value if axis == 2 else None
