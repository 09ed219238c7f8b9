"""The obstacles of a room, in the world frame. Each gives its clearance from a part of the arm."""

from typing import NamedTuple

from ..solver.geometry import Transform, Vector, along, minus
from .box import Box
from .shapes import Block, Capsule, Solid, clearance, top


class Ceiling(NamedTuple):
    height: float

    @property
    def label(self) -> str:
        return "the ceiling"

    def clearance(self, solid: Solid) -> float:
        return self.height - top(solid)


class KeepOut(NamedTuple):
    name: str
    low: Vector
    high: Vector

    @property
    def label(self) -> str:
        return f"keep-out '{self.name}'"

    @property
    def block(self) -> Block:
        size = minus(self.high, self.low)
        return Block.box(Transform(translation=along(self.low, size, 0.5)), size)

    def clearance(self, solid: Solid) -> float:
        if isinstance(solid, Capsule):
            return Box(self.low, self.high).clearance(*solid)
        return clearance(solid, self.block)


class SceneObject(NamedTuple):
    """What `~/obstacles` puts in the room; or in the hand, and then in the hand's frame."""

    label: str
    block: Block

    def clearance(self, solid: Solid) -> float:
        return clearance(solid, self.block)


Obstacle = Ceiling | KeepOut | SceneObject
