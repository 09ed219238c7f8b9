"""The arm as it is checked: its parts, and which of them must keep clear of one another."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from itertools import combinations, product
from typing import TYPE_CHECKING, NamedTuple

from ..solver.chain import Bounds, Chain
from ..solver.geometry import ORIGIN, Transform, Vector
from .links import Links
from .obstacles import SceneObject
from .shapes import Capsule, Solid, clearance

if TYPE_CHECKING:
    from .probes import Probes

MARGIN = 0.001
"""Metres. A part may not come nearer than this to anything; one that is nearer already may only keep or gain room."""

_TRIAL_POSES = 200
"""Two pieces that touch in so many random poses are taken to touch in all."""


class Part(NamedTuple):
    """A solid in the frame of a link. Parts of one `label` are one piece, such as a URDF's link."""

    label: str
    link: int
    solid: Solid
    leads_to: str = ""
    """Set for a bone of the skeleton: what is at its end. Only that end counts against the ceiling."""
    longest: float = 0.0
    """Set for a bone that ends on a slide: how long it can get."""
    is_load: bool = False

    @property
    def stretches(self) -> bool:
        """If so, the start of its capsule is in the frame of the link before."""
        return self.longest > 0.0

    def placed(self, frames: Sequence[Transform]) -> Solid:
        solid = self.solid
        if self.stretches and isinstance(solid, Capsule):
            return Capsule(frames[self.link - 1].apply(solid.start), frames[self.link].apply(solid.end), solid.radius)
        return solid.placed(frames[self.link])


Excused = Iterable[tuple[str, str]]
"""The labels of pieces that may touch."""


class Body:
    """`excused` is None where the arm is not checked against itself."""

    def __init__(
        self, chain: Chain, links: Links, bounds: Bounds, parts: Sequence[Part], excused: Excused | None
    ) -> None:
        self.links, self._bounds = links, bounds
        self.hand_link, self.link_from_hand = len(chain.moving), chain.links[-1]
        self.parts: list[Part] = []
        self.moving: list[int] = []
        """The parts that a joint can move through the room."""
        self.pairs: list[tuple[int, int]] = []
        """The parts that are checked against each other."""
        self.levers: dict[int | tuple[int, int], list[float]] = {}
        """For a moving part, and for a pair: the most that a unit of each joint's move changes its clearance."""
        self._excused = None if excused is None else set(map(frozenset, excused))
        self._add(parts)

    def carrying(self, loads: Sequence[SceneObject]) -> Body:
        body = copy(self)
        body.parts, body.moving, body.pairs = self.parts[:], self.moving[:], self.pairs[:]
        body.levers = dict(self.levers)
        vars(body).pop("probes", None)
        solids = (load.block.placed(self.link_from_hand) for load in loads)
        body._add([Part(load.label, self.hand_link, solid, is_load=True) for load, solid in zip(loads, solids)])
        return body

    @cached_property
    def probes(self) -> Probes:
        from .probes import Probes

        return Probes(self)

    def _add(self, parts: Sequence[Part]) -> None:
        first = len(self.parts)
        self.parts += parts
        for index, part in enumerate(parts, first):
            if max(levers := self._levers(part)) > 1e-9:
                self.moving.append(index)
                self.levers[index] = levers
        if self._excused is None:
            return
        new = range(first, len(self.parts))
        pieces: dict[frozenset[str], list[tuple[int, int]]] = {}
        for a, b in (*product(range(first), new), *combinations(new, 2)):
            one, other = self.parts[a], self.parts[b]
            if (labels := frozenset((one.label, other.label))) not in self._excused and len(labels) == 2:
                levers = [u + v for u, v in zip(self._levers(one, other), self._levers(other, one))]
                if max(levers) > 1e-9:
                    self.levers[a, b] = levers
                    pieces.setdefault(labels, []).append((a, b))
        always = self._always_touching(list(pieces.values()))
        self.pairs += [pair for pairs in pieces.values() if pairs not in always for pair in pairs]

    def _levers(self, part: Part, other: Part | None = None) -> list[float]:
        seen_from = other.link - other.stretches if other else 0
        points = part.solid.corners()
        if not part.stretches:
            return self.links.levers(part.link, points, seen_from)
        ends = (
            self.links.levers(part.link - 1, points[:1], seen_from),
            self.links.levers(part.link, points[1:], seen_from),
        )
        return list(map(max, *ends))

    def _always_touching(self, pieces: list[list[tuple[int, int]]]) -> list[list[tuple[int, int]]]:
        generator = random.Random(0)
        for _ in range(_TRIAL_POSES):
            if not pieces:
                break
            frames = self.links.at(tuple(generator.uniform(*within_a_turn(ends)) for ends in self._bounds))
            needed = {index for pairs in pieces for pair in pairs for index in pair}
            solids = {index: self.parts[index].placed(frames) for index in needed}
            pieces = [pairs for pairs in pieces if any(clearance(solids[a], solids[b]) < MARGIN for a, b in pairs)]
        return pieces


def within_a_turn(bounds: tuple[float, float]) -> tuple[float, float]:
    lower = bounds[0] if math.isfinite(bounds[0]) else min(bounds[1] - math.tau, -math.pi)
    return lower, bounds[1] if math.isfinite(bounds[1]) else lower + math.tau


def skeleton(chain: Chain, links: Links, foot: Vector, radius: float) -> list[Part]:
    """A capsule from the `foot` of the base to the first joint, from each joint to the next, and on to the tip."""
    parts = []
    for link, (joint, end) in enumerate(zip([*chain.moving, None], chain.offsets())):
        start, to_frame = foot if link == 0 else ORIGIN, links.frame_from_link[link]
        name = joint.name if joint else "the tip"
        if joint and joint.sliding:
            capsule = Capsule(to_frame.apply(start), ORIGIN, radius)
            # A first slide is a rail, which belongs to the room.
            longest = math.dist(start, end) + links.strokes[link + 1]
            parts += [Part(f"the link to {name}", link + 1, capsule, name, longest)] * (link > 0)
        elif end != start:
            label = f"the link to {name}" if link else "the base"
            parts.append(Part(label, link, Capsule(start, end, radius).placed(to_frame), name))
    if parts and chain.tool.translation == ORIGIN:
        parts[-1] = parts[-1]._replace(label="the link to the hand", leads_to="the hand")
    return parts


def tool(chain: Chain, links: Links, radius: float) -> list[Part]:
    """The capsule from the tip to the hand, if the two differ."""
    link = len(chain.moving)
    capsule = Capsule(chain.last_from_tip.translation, chain.last_from_hand.translation, radius)
    return [Part("the tool", link, capsule.placed(links.frame_from_link[link]))] * (chain.tool.translation != ORIGIN)
