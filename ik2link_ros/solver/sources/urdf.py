"""A chain from a URDF. Only its joints are read, so missing meshes do not matter."""

from dataclasses import replace
from typing import Any

from ..chain import Chain, Joint, Mimic
from ..description import Description
from ..errors import Ik2linkError
from ..geometry import Transform
from .sizes import MOST_JOINTS, check_joint_count, check_lengths
from .urdf_doubts import doubts
from .urdf_joints import read_joint, read_mimic, read_origin
from .urdf_tree import Edge, Tree
from .urdf_xml import folder_of, read_robot


def urdf_chain(tool: Transform, urdf: Any, base_link: Any = None, tip_link: Any = None) -> tuple[Chain, Description]:
    """The moving joints from base to tip, with the fixed ones folded into them."""
    tree = Tree(read_robot(urdf))
    base, to_base, to_tip = tree.way(base_link, tip_link)
    check_joint_count("the chain from base_link to tip_link", sum(not edge.fixed for edge in to_tip))
    place = Transform()
    for edge in to_base:
        place = read_origin(edge).inverse() @ place
    moving: list[Joint] = []
    for edge in to_tip:
        place = place @ read_origin(edge)
        if edge.fixed:
            continue
        if not edge.name or edge.name in (joint.name for joint in moving):
            raise Ik2linkError(f"the joint to link {edge.child!r} needs a name of its own, not {edge.name!r}")
        moving.append(replace(read_joint(edge, place), mimic=driver_of(edge, tree)))
        place = Transform()

    elsewhere = {joint.mimic.joint for joint in moving if joint.mimic} - {joint.name for joint in moving}
    chain = Chain(moving, place, tool, [read_joint(tree.joints[name], Transform()) for name in sorted(elsewhere)])
    check_lengths("the stroke of a mimic joint", chain.strokes())
    bolted = _bolted(tree, base)
    names = (base, *(link for link in bolted if "base" in link.lower() and link != base))
    doubted = doubts(chain, to_tip, chosen=not tip_link)
    return chain, Description(names, bolted, frozenset(tree.joints), doubted, tree, folder_of(urdf))


def driver_of(edge: Edge, tree: Tree) -> Mimic | None:
    """How a joint follows the driven one, through any mimics between them."""
    found = read_mimic(edge)
    for _ in range(MOST_JOINTS):
        if found is None:
            return None
        if (followed := tree.joints.get(found.joint)) is None or followed.fixed:
            raise Ik2linkError(f"joint {edge.name!r} is a mimic of {found.joint!r}, and no moving joint has that name")
        if (onward := read_mimic(followed)) is None:
            return found
        name, multiplier, offset = onward
        found = Mimic(name, found.multiplier * multiplier, found.multiplier * offset + found.offset)
    raise Ik2linkError(f"joint {edge.name!r} is a mimic, and the joints that it follows go round in a loop")


def _bolted(tree: Tree, base: str) -> dict[str, Transform]:
    """`base_from_link` for the links that fixed joints join to the base. A fault off the chain loses only its link."""
    places = {base: Transform()}
    for known, edge in tree.bolted_from(base):
        try:
            origin = read_origin(edge)
        except Ik2linkError:
            continue
        if known in places:
            link, step = (edge.child, origin) if known == edge.parent else (edge.parent, origin.inverse())
            places[link] = places[known] @ step
    return places
