"""What a URDF's <collision> elements hold."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from xml.etree.ElementTree import Element

import numpy as np

from ..solver import Ik2linkError
from ..solver.geometry import ORIGIN, Transform
from ..solver.sources.sizes import MOST_METRES, check_lengths
from ..solver.sources.urdf_numbers import numbers_of, origin_of
from .mesh_cover import cover
from .shapes import Block, Capsule, Solid

MOST_MESH_BYTES = 10_000_000


def collision_shapes(link: Element, folder: Path | None) -> list[Solid]:
    """In the link's frame. `folder` is the URDF's own."""
    what, solids = f"link {link.get('name')!r}", []
    for collision in link.findall("collision"):
        geometry = collision.find("geometry")
        if geometry is None or len(geometry) != 1:
            raise Ik2linkError(f"{what} has a <collision> that needs a <geometry> with one shape in it")
        solids += [solid.placed(origin_of(what, collision)) for solid in _solids(what, geometry, folder)]
    return solids


def _solids(what: str, geometry: Element, folder: Path | None) -> list[Solid]:
    shape = geometry[0]

    def lengths(attribute: str, count: int = 1) -> list[float]:
        found = numbers_of(what, geometry, shape.tag, attribute, [-1.0] * count)
        if min(found) < 0.0:
            raise Ik2linkError(f"{what} has a <{shape.tag}> whose {attribute} is missing or negative")
        check_lengths(f"the <{shape.tag}> of {what}", found)
        return found

    if shape.tag == "sphere":
        return [Capsule(ORIGIN, ORIGIN, *lengths("radius"))]
    if shape.tag == "box":
        x, y, z = lengths("size", 3)
        return [Block.box(Transform(), (x, y, z))]
    if shape.tag in ("cylinder", "capsule"):
        (radius,), (length,) = lengths("radius"), lengths("length")
        if shape.tag == "capsule":
            return [Capsule((0.0, 0.0, -0.5 * length), (0.0, 0.0, 0.5 * length), radius)]
        return [Block.cylinder(Transform(), (2.0 * radius, 2.0 * radius, length))]
    if shape.tag == "mesh":
        name, scale = shape.get("filename", ""), numbers_of(what, geometry, "mesh", "scale", [1.0] * 3)
        return [*cover(_triangles(f"the mesh {name!r:.300} of {what}", name, folder, scale))]
    raise Ik2linkError(f"{what} has a <{shape.tag}>; a body is made of spheres, boxes, cylinders and STL meshes")


def _triangles(what: str, name: str, folder: Path | None, scale: list[float]) -> np.ndarray:
    if not name.lower().endswith(".stl"):
        raise Ik2linkError(f"{what} is no STL file; convert it, or put a box or a cylinder in its place")
    places = list(_places(name, folder))
    if (path := next(filter(os.path.isfile, places), None)) is None:
        remedy = "source its package's workspace" if name.startswith("package://") else "check its path"
        raise Ik2linkError(f"{what} is not found; {remedy}")
    if path.stat().st_size > MOST_MESH_BYTES:
        raise Ik2linkError(f"{what} is larger than the limit of {MOST_MESH_BYTES / 1e6:g} MB; simplify it")
    try:
        from stl.mesh import Mesh
    except ImportError:
        raise Ik2linkError(f"{what} needs the numpy-stl package; install it") from None
    try:
        with TemporaryFile() as file:
            file.write(_whole(path.read_bytes()))
            file.seek(0)
            meshes = list(Mesh.from_multi_file(str(path), calculate_normals=False, fh=file, speedups=False))
        triangles: np.ndarray = np.concatenate([mesh.vectors for mesh in meshes]).astype(float) * scale
    except Exception as error:  # numpy-stl has no one type for a broken file
        raise Ik2linkError(f"{what} cannot be read as STL: {str(error)[:200]}") from None
    if not len(triangles) or not np.abs(triangles).max() <= MOST_METRES:
        raise Ik2linkError(f"{what} holds no triangles, or one that is NaN or past {MOST_METRES:g} m")
    return triangles


def _whole(stl: bytes) -> bytes:
    """numpy-stl takes what there is of a file that is cut short, and fails on one with padding at its end."""
    if len(stl) >= (size := 84 + 50 * int.from_bytes(stl[80:84], "little")):
        return stl[:size]
    if b"endsolid" not in stl[-1000:].lower():
        raise ValueError("it is cut short, or of another kind")
    return stl.removeprefix(BOM_UTF8).strip()


def _places(name: str, folder: Path | None) -> Iterator[Path]:
    """A package is looked for where ROS installs it, and then as a folder round the URDF."""
    if name.startswith("package://"):
        within = name.removeprefix("package://")
        prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
        yield from (Path(prefix, "share", within) for prefix in prefixes)
        yield from (parent / within for parent in (folder, *folder.parents)) if folder else ()
    elif (path := Path(name.removeprefix("file://"))).is_absolute():
        yield path
    elif folder:
        yield folder / path
