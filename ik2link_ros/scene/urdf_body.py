"""The arm's body from its URDF: each link's collision shapes, on the chain or off it."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from ..solver import Arm, Ik2linkError
from ..solver.chain import Joint, Mimic
from ..solver.geometry import Transform
from ..solver.sources.sizes import MOST_URDF_BYTES
from ..solver.sources.urdf import driver_of
from ..solver.sources.urdf_joints import read_joint, read_origin
from ..solver.sources.urdf_tree import Edge, Tree
from ..solver.sources.urdf_xml import parse_xml
from ..solver.text_files import read_text
from .body import Part, within_a_turn
from .links import WORLD, Branch, Coupling
from .shapes import Solid
from .urdf_shapes import collision_shapes

MOST_PARTS = 400

_MOST_COPIES = 6
_FINE_ENOUGH = 0.01
"""Metres between two copies of a finger."""


class _Place(NamedTuple):
    """Where a URDF's link is: on a link of the body, after some joints that the node does not drive."""

    link: int
    link_from_start: Transform
    loose: tuple[Edge, ...] = ()
    neighbour: str = ""
    """The nearest link toward the base that has a shape."""


class UrdfBody:
    """`couplings` give each of the model's joints from its driver's value. Parts are in the URDF's own link frames."""

    def __init__(self, model: Arm, chain_branches: Sequence[Branch], couplings: Sequence[Coupling]) -> None:
        description = model.description
        if description.tree is None:
            raise Ik2linkError("body is 'urdf', but this arm does not come from a URDF; use 'skeleton'")
        self._tree = tree = description.tree
        self._on_chain = {joint.name: link for link, joint in enumerate(model.chain.moving, 1)}
        self._couplings = dict(zip(model.joint_names, couplings))
        self.branches = list(chain_branches)
        self.parts: list[Part] = []
        self.neighbours: list[tuple[str, str]] = []

        root = tree.bolted_to(description.base_names[0])
        root = root if root in description.bolted else description.base_names[0]
        queue = [(root, _Place(WORLD, description.bolted[root]))]
        for name, place in queue:
            if solids := collision_shapes(tree.links[name], description.folder):
                self._add(_label(name), solids, place)
                place = place._replace(neighbour=_label(name))
            queue += [(edge.child, onward) for edge in tree.below[name] if (onward := self._across(edge, place))]
        if all(part.link == WORLD for part in self.parts):
            raise Ik2linkError("body is 'urdf', but no moving link has a <collision>; add some, or use 'skeleton'")

    def _across(self, edge: Edge, place: _Place) -> _Place | None:
        """None for what neither the arm carries nor stands still, such as a wheel or a second arm."""
        if place.loose:
            return place._replace(loose=(*place.loose, edge))
        origin = place.link_from_start @ read_origin(edge)
        if edge.fixed:
            return place._replace(link_from_start=origin)
        if edge.name in self._on_chain:
            return place._replace(link=self._on_chain[edge.name], link_from_start=Transform())
        driver, multiplier, offset = _driver(edge, self._tree)
        if driver not in self._couplings:
            return None if place.link == WORLD else place._replace(loose=(edge,))
        index, sign, shift = self._couplings[driver]
        coupling = (index, multiplier * sign, multiplier * shift + offset)
        self.branches.append(Branch(place.link, read_joint(edge, origin), coupling))
        return place._replace(link=len(self.branches), link_from_start=Transform())

    def _add(self, label: str, solids: list[Solid], place: _Place) -> None:
        for solid in solids:
            copies = _swept_copies(solid, place.loose, self._tree)
            self.parts += [Part(label, place.link, copy.placed(place.link_from_start)) for copy in copies]
            if len(self.parts) > MOST_PARTS:
                raise Ik2linkError(f"with {label}, the URDF's body passes the limit of {MOST_PARTS} shapes; merge some")
        self.neighbours += [(place.neighbour, label)] * bool(place.neighbour)


def read_srdf(path: str, model: Arm) -> list[tuple[str, str]]:
    """The pairs that may touch."""
    robot = parse_xml(read_text(path, MOST_URDF_BYTES), path)
    if robot.tag != "robot" or robot.find("link") is not None:
        raise Ik2linkError(f"{path} is no SRDF, which is a <robot> with <disable_collisions> and no <link>")
    if any(element.tag.startswith("xacro:") for element in robot):
        raise Ik2linkError(f"{path} is unexpanded xacro; expand it, and set srdf to the result")
    pairs = [(pair.get("link1", ""), pair.get("link2", "")) for pair in robot.findall("disable_collisions")]
    links = model.description.tree.links if model.description.tree else {}
    if pairs and not any(one in links and other in links for one, other in pairs):
        raise Ik2linkError(f"{path} is for another robot: it names links such as {pairs[0][0]!r:.80}, not the URDF's")
    return [(_label(one), _label(other)) for one, other in pairs]


def _label(link: str) -> str:
    return f"link '{link}'"


def _driver(edge: Edge, tree: Tree) -> Mimic:
    return driver_of(edge, tree) or Mimic(edge.name, 1.0, 0.0)


def _swept_copies(solid: Solid, loose: Sequence[Edge], tree: Tree) -> Iterator[Solid]:
    """Copies, widened until they hold the solid at any values of joints such as a gripper's fingers."""
    joints = [(read_origin(edge), None if edge.fixed else read_joint(edge, Transform())) for edge in loose]
    drivers = {edge.name: _driver(edge, tree) for edge in loose if not edge.fixed}
    ranges = {name: _range(read_joint(tree.joints[name], Transform())) for name, _, _ in drivers.values()}
    travel, reach = dict.fromkeys(ranges, 0.0), max(math.hypot(*corner) for corner in solid.corners())
    for origin, joint in reversed(joints):
        if joint:
            name, multiplier, offset = drivers[joint.name]
            lower, upper = ranges[name]
            travel[name] += abs(multiplier) * (upper - lower) * (1.0 if joint.sliding else reach)
            reach += max(abs(multiplier * end + offset) for end in ranges[name]) * joint.sliding
        reach += math.hypot(*origin.translation)

    most = int(_MOST_COPIES ** (1 / max(len(ranges), 1)))
    counts = {name: min(max(math.ceil(travel[name] / _FINE_ENOUGH), 1), most) for name in ranges}
    widened = solid._replace(radius=solid.radius + sum(0.5 * travel[name] / counts[name] for name in ranges))
    for steps in product(*map(range, counts.values())):
        values = {name: a + (b - a) * (k + 0.5) / counts[name] for (name, (a, b)), k in zip(ranges.items(), steps)}
        pose = Transform()
        for origin, joint in joints:
            pose @= origin
            if joint:
                name, multiplier, offset = drivers[joint.name]
                pose @= joint.motion(multiplier * values[name] + offset)
        yield widened.placed(pose)


def _range(joint: Joint) -> tuple[float, float]:
    return within_a_turn((joint.lower, joint.upper))
