"""The body as it is checked."""

from ..scene.shapes import Block
from ..solver.geometry import Transform
from ..solver.results import Joints
from .shapes import YELLOW, Shape, faded
from .stage import Stage

_COLOUR = faded(YELLOW, 0.45)


def body(stage: Stage, q: Joints) -> list[Shape]:
    checked, shapes = stage.settings.scene.body, []
    frames = checked.links.at(q)
    for solid in (part.placed(frames) for part in checked.parts):
        block = solid.block()
        x, y, z = (2.0 * half for half in block.half)
        # A line of no thickness, or one inside the arm's model, could not be seen.
        rim = 2.0 * block.radius + 0.004 * stage.size
        if isinstance(solid, Block):
            size = (x + 2.0 * block.disc + rim, y + 2.0 * block.disc + rim, z + rim)
            shapes.append(Shape("body", "CYLINDER" if block.disc else "CUBE", _COLOUR, size, block.pose))
        else:
            shapes += [Shape("body", "CYLINDER", _COLOUR, (rim, rim, z), block.pose)] * (z > 0.0)
            ends = dict.fromkeys(solid.corners())
            shapes += [Shape("body", "SPHERE", _COLOUR, (rim,) * 3, Transform(translation=end)) for end in ends]
    return shapes
