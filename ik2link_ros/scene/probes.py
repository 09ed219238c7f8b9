"""The body as spheres, so that NumPy can place it in many poses at once."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ..solver.geometry import Vector, along, minus
from .body import Body, Part
from .shapes import Block, Capsule

_MOST_ALONG, _MOST_ACROSS = 24, 8
"""Probes along a capsule, and along one edge of a block."""

_FINEST = 0.02
"""Metres between probes."""


class _Probe(NamedTuple):
    part: int
    anchors: list[tuple[int, Vector, float]]
    """Its centre is the sum of these points, each in the frame of a link, and weighted."""
    inner: float
    outer: float
    under_ceiling: bool = True


class Probes:
    """The spheres of the `inner` radii lie inside their parts, and those of the `outer` radii cover them."""

    def __init__(self, body: Body) -> None:
        self._links = body.links
        # Those that move come first.
        order = [*body.moving, *sorted({index for pair in body.pairs for index in pair} - set(body.moving))]
        probes = [probe for index in order for probe in _probes(index, body.parts[index])]
        self.part = np.array([probe.part for probe in probes], dtype=int)
        self.moving = int(np.isin(self.part, body.moving).sum())
        self.inner, self.outer = np.array([it.inner for it in probes]), np.array([it.outer for it in probes])
        self.under_ceiling = np.array([probe.under_ceiling for probe in probes[: self.moving]], dtype=bool)
        self._weights = np.zeros((len(probes), len(body.links), 4))
        for row, probe in zip(self._weights, probes):
            for link, point, weight in probe.anchors:
                row[link] += weight * np.array((*point, 1.0))

        of_part = {index: np.flatnonzero(self.part == index).tolist() for index in order}
        pairs = [pair for a, b in body.pairs for pair in product(of_part[a], of_part[b])]
        self.first, self.second = np.array(pairs, dtype=int).reshape(-1, 2).T
        """The two probes of each pair."""
        keys = [
            *self.part[: self.moving].tolist(),
            *zip(self.part[self.first].tolist(), self.part[self.second].tolist()),
        ]
        self.levers = np.array([body.levers[key] for key in keys]).reshape(-1, body.links.joint_count)
        """Of each moving probe, and then of each pair."""

    def centres(self, poses: np.ndarray) -> np.ndarray:
        """(3, probes, poses)."""
        return self._weights.reshape(len(self.part), -1) @ self._links.at_many(poses)


def _probes(index: int, part: Part) -> Iterator[_Probe]:
    solid = part.solid
    if isinstance(solid, Block):
        yield from _in_block(index, part.link, solid)
    elif solid.start == solid.end and not part.stretches:
        yield _Probe(index, [(part.link, solid.start, 1.0)], solid.radius, solid.radius)
    else:
        yield from _along_capsule(index, part, solid)


def _along_capsule(index: int, part: Part, capsule: Capsule) -> Iterator[_Probe]:
    length = part.longest or math.dist(capsule.start, capsule.end)
    steps = min(max(math.ceil(length / max(capsule.radius, _FINEST)), 1), _MOST_ALONG)
    outer = math.hypot(capsule.radius, 0.5 * length / steps)
    for k in range(steps + 1):
        anchors = [(part.link - part.stretches, capsule.start, 1.0 - k / steps), (part.link, capsule.end, k / steps)]
        yield _Probe(index, anchors, capsule.radius, outer, k == steps or not part.leads_to)


def _in_block(index: int, link: int, block: Block) -> Iterator[_Probe]:
    """One in each cell of a grid over the block's box."""
    half = along(block.half, (1.0, 1.0, 0.0), block.disc)
    size = max(2.0 * (min(half) + block.radius), 2.0 * max(half) / _MOST_ACROSS, _FINEST)
    size = min(size, max(2.0 * max(half) / 3, 4.0 * _FINEST))  # one sphere would be a poor cube
    counts = [max(math.ceil(2.0 * extent / size - 1e-9), 1) for extent in half]
    cell = tuple(2.0 * extent / count for extent, count in zip(half, counts))
    for place in product(*map(range, counts)):
        x, y, z = ((k + 0.5) * step for k, step in zip(place, cell))
        centre = block.pose.apply(minus((x, y, z), half))
        inner = -block.clearance(centre, centre, 0.0)
        yield _Probe(index, [(link, centre, 1.0)], inner, 0.5 * math.hypot(*cell) + block.radius)
