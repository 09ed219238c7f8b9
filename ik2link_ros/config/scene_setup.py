"""From parameters to the arm's body, and the room that stands still."""

from ..scene.body import Body, skeleton, tool
from ..scene.links import Links, branches_of
from ..scene.obstacles import KeepOut
from ..solver import Arm, Ik2linkError
from ..solver.chain import Bounds
from ..solver.geometry import Transform
from .parameters import MOST_KEEP_OUTS
from .values import Values


def read_body(values: Values, model: Arm, arm: Arm, bounds: Bounds, world_from_base: Transform) -> Body | None:
    """`model` is in the URDF's terms, and `arm` in the drivers'."""
    chain, radius, srdf = arm.chain, values.get("link_radius"), values.get("srdf")
    checks_itself = values.get("self_collision", values.get("detours"))
    excused: list[tuple[str, str]] = []
    try:
        if values.get("body") == "urdf":
            from ..scene.urdf_body import UrdfBody, read_srdf

            terms = [[values.get(f"calibration.{name}.{it}") for it in ("sign", "offset")] for name in arm.joint_names]
            couplings = [(index, sign, -sign * offset) for index, (sign, offset) in enumerate(terms)]
            found = UrdfBody(model, branches_of(chain), couplings)
            links = Links(found.branches, bounds, world_from_base)
            parts = [part._replace(solid=part.solid.placed(links.frame_from_link[part.link])) for part in found.parts]
            excused = found.neighbours + (read_srdf(srdf, model) if srdf else [])
        else:
            links = Links(branches_of(chain), bounds, world_from_base)
            parts = skeleton(chain, links, arm.mount_from_base.inverse().translation, radius)
    except Ik2linkError as error:
        values.problems.append(str(error))
        return None
    if srdf and not (checks_itself and values.get("body") == "urdf"):
        values.warnings.append("srdf is set, but it counts only with body: urdf and self_collision")
    parts += tool(chain, links, values.get("tool.radius", radius))
    return Body(chain, links, bounds, parts, excused if checks_itself else None)


def read_keep_outs(values: Values) -> list[KeepOut]:
    names = dict.fromkeys(values.blanks("keep_out.<name>").values())
    if len(names) > MOST_KEEP_OUTS:
        values.problems.append(f"there are {len(names)} keep-outs, and the limit is {MOST_KEEP_OUTS}; merge some")
        return []
    boxes = []
    for name in names:
        corners = f"keep_out.{name}.min", f"keep_out.{name}.max"
        low, high = map(values.get, corners)
        if low is None or high is None:
            if values.faulty.isdisjoint(corners):
                values.problems.append(f"keep_out.{name} needs both a min and a max")
        elif upturned := [f"{axis} ({a:g} > {b:g})" for axis, a, b in zip("xyz", low, high) if a > b]:
            values.problems.append(f"keep_out.{name}.min is above its max in {', '.join(upturned)}")
        else:
            boxes.append(KeepOut(name, low, high))
    return boxes
