"""Keeping every link clear of the room, along the whole of a path."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, Protocol

from ..solver.chain import Bounds, Chain
from ..solver.checkpoints import checkpoint
from ..solver.geometry import ORIGIN, Transform, Vector
from ..solver.results import Joints, Quantity, Refusal
from .obstacles import Box, Ceiling

MARGIN = 0.001
"""Metres. A link may not come nearer than this; one that is nearer already may only keep or gain room."""

_NOISE = 1e-9


class Segment(Protocol):
    """A part of a path through joint space, for s from 0 to 1."""

    @property
    def start(self) -> Joints: ...

    @property
    def end(self) -> Joints: ...

    def at(self, s: float) -> Joints: ...

    def steepest(self) -> list[float]:
        """For each joint, the most that it moves for a unit of s."""


class _Gap(NamedTuple):
    """A link and an obstacle, and the clearance between them at both ends of a part of the path."""

    link: int
    obstacle: Box | Ceiling
    before: float
    after: float


class Scene:
    """The ceiling and the keep-outs about one arm. Link k runs from point k − 1 of its outline to point k."""

    def __init__(
        self,
        chain: Chain,
        bounds: Bounds,
        world_from_base: Transform,
        ceiling_height: float | None = None,
        boxes: Sequence[Box] = (),
        link_radius: float = 0.0,
        tool_radius: float = 0.0,
    ) -> None:
        self.ceiling_height, self.boxes, self.link_radius = ceiling_height, tuple(boxes), link_radius
        self.tool_radius, self._chain = tool_radius, chain.placed(world_from_base)
        # An arm may be found a little past its limits, so the strokes are taken generously.
        self._levers = chain.levers([(lower - 0.05, upper + 0.05) for lower, upper in bounds])
        sliding = [*(joint.sliding for joint in chain.moving), False, False]
        extents = [slides or offset != ORIGIN for slides, offset in zip(sliding, chain.offsets())]
        self._links = [k for k, extent in enumerate(extents) if k and extent and max(self._levers[k]) > _NOISE]
        self._radii = [*[link_radius] * (len(chain.moving) + 1), tool_radius]
        ceiling = [] if ceiling_height is None else [Ceiling(ceiling_height)]
        self._obstacles: list[Box | Ceiling] = [*ceiling, *boxes]

    def __bool__(self) -> bool:
        """Whether there is anything in the room."""
        return bool(self._obstacles)

    def shoulder(self) -> Vector:
        """Where the first moving link starts, in the world."""
        return self._points((0.0,) * len(self._chain.joints))[min(self._links, default=1) - 1]

    def refuse_pose(self, q: Joints) -> Refusal | None:
        """Why the arm may not be at q, wherever it comes from."""
        points = self._points(q)
        for link in self._links:
            for obstacle in self._obstacles:
                if (clearance := obstacle.clearance(points[link - 1], points[link], self._radii[link])) < MARGIN:
                    return self._keep_out(_Gap(link, obstacle, MARGIN, clearance))
        return None

    def refuse_path(self, path: Sequence[Segment]) -> Refusal | None:
        """`keep_out` if the path ends where the arm may not be; `path_blocked` if it passes such a place."""
        if not self._obstacles or not path:
            return None
        start, end = self._points(path[0].start), self._points(path[-1].end)
        gaps = []
        for link in self._links:
            checkpoint()
            radius = self._radii[link]
            for obstacle in self._obstacles:
                before = obstacle.clearance(start[link - 1], start[link], radius)
                after = obstacle.clearance(end[link - 1], end[link], radius)
                gaps.append(_Gap(link, obstacle, before, after))
                if _worsens(before, after):
                    return self._keep_out(gaps[-1])
        if gap := self._sweep(path, gaps):
            return self._refusal("path_blocked", "on the way there", gap, "send a target that leads round it first")
        return None

    def _sweep(self, path: Sequence[Segment], gaps: list[_Gap]) -> _Gap | None:
        """Halves the path until, on each part, no link can travel far enough to use up its clearance.

        So nothing slips between two samples, however thin it is.
        """
        slopes = [curve.steepest() for curve in path]
        odometers = {
            link: list(
                accumulate((sum(map(float.__mul__, self._levers[link], slope)) for slope in slopes), initial=0.0)
            )
            for link in self._links
        }
        parts = [(0.0, float(len(path)), gaps)]
        while parts:
            low, high, gaps = parts.pop()
            travel = {link: _read(marks, high) - _read(marks, low) for link, marks in odometers.items()}
            gaps = [gap for gap in gaps if travel[gap.link] > max(MARGIN, gap.before + gap.after)]
            if not gaps:
                continue
            checkpoint()
            middle = 0.5 * (low + high)
            points = self._points(path[int(middle)].at(middle % 1.0))
            first, second = [], []
            for link, obstacle, before, after in gaps:
                clearance = obstacle.clearance(points[link - 1], points[link], self._radii[link])
                first.append(_Gap(link, obstacle, before, clearance))
                second.append(_Gap(link, obstacle, clearance, after))
                if _worsens(before, clearance):
                    return first[-1]
                if _worsens(clearance, after):
                    return second[-1]
            parts += [(middle, high, second), (low, middle, first)]
        return None

    def _points(self, q: Joints) -> list[Vector]:
        return self._chain.outline(q)

    def _keep_out(self, gap: _Gap) -> Refusal:
        return self._refusal("keep_out", "at the target", gap, "pick a target clear of it")

    def _refusal(self, reason: str, when: str, gap: _Gap, remedy: str) -> Refusal:
        ends = [*(joint.name for joint in self._chain.moving), "the tip", "the tool"]
        is_tool = gap.link == len(ends) - 1
        part = "the hand" if gap.link == self._links[-1] and not is_tool else ends[gap.link]
        if isinstance(gap.obstacle, Box) and not is_tool:
            part = f"the link to {part}"
        if gap.after > 0.0:
            where = f"within {MARGIN * 1000:g} mm of {{obstacle}}"
        else:
            where = "{depth:.3f} {depth.unit} into {obstacle}" + ", deeper than before" * (gap.before < 0.0)
        template = f"{when} {{part}} would be {where}; {remedy}"
        return Refusal.of(reason, template, part=part, depth=Quantity(abs(gap.after)), obstacle=gap.obstacle.label)


def _worsens(before: float, after: float) -> bool:
    return after < MARGIN and after < before - _NOISE


def _read(marks: list[float], where: float) -> float:
    """An odometer between its marks, of which there is one at each end of each curve."""
    index = min(int(where), len(marks) - 2)
    return marks[index] + (where - index) * (marks[index + 1] - marks[index])
