"""Rough clearances for many poses at once. They guide a search, and spare the swept check the distant pairs."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..solver.checkpoints import checkpoint
from .body import MARGIN, Body
from .obstacles import Ceiling, Obstacle
from .sweep import Pair, Segment

_STEP = 0.06
"""Metres that a part can travel between two poses that are screened, if `_MOST_POSES` are enough for that."""

_MOST_POSES = 2000

_CACHED = 16_000
"""So many distances at a time stay in the processor's cache, and on one of its cores."""


class Screen:
    """It has a row for each moving probe against the room, and then one for each pair of probes."""

    def __init__(self, body: Body, obstacles: Sequence[Obstacle], with_self: bool) -> None:
        self._probes = probes = body.probes
        self._ceiling = next((it for it in obstacles if isinstance(it, Ceiling)), None)
        # Those with a disc come last.
        self._solids = sorted((it for it in obstacles if not isinstance(it, Ceiling)), key=lambda it: it.block.disc > 0)
        blocks = [obstacle.block for obstacle in self._solids]
        inverses = [block.pose.inverse() for block in blocks]
        self._turns = np.array([it.rotation for it in inverses]).reshape(-1, 3, 3).transpose(1, 0, 2).reshape(-1, 3)
        self._shifts = np.array([it.translation for it in inverses]).T.reshape(-1, 1)
        self._halves = np.array([block.half for block in blocks]).T.reshape(-1, 1)
        self._discs = np.array([block.disc for block in blocks if block.disc])[:, None]
        self._radii = np.array([block.radius for block in blocks])[:, None]

        self.room_rows = rows = probes.moving
        self._first, self._second = (probes.first, probes.second) if with_self else (probes.first[:0],) * 2
        self.radii, outer = (
            np.concatenate([radii[:rows], radii[self._first] + radii[self._second]])
            for radii in (probes.inner, probes.outer)
        )
        self.slack = outer - self.radii
        """How much less than its row a true clearance may be."""
        self.levers = probes.levers[: len(self.slack)]
        self._chunk = max(4, 4 * _CACHED // max(len(self.slack) + rows * len(blocks), 1))

    def gaps(self, poses: np.ndarray) -> np.ndarray:
        """(rows, poses): the clearance of the inner spheres. One whose centre is inside counts as on the face."""
        gaps = np.empty((len(self.slack), len(poses)))
        for start in range(0, len(poses), self._chunk):
            checkpoint()
            chunk = slice(start, start + self._chunk)
            self._measure(self._probes.centres(poses[chunk]), gaps[:, chunk])
        gaps -= self.radii[:, None]
        return gaps

    def suspects(self, path: Sequence[Segment]) -> list[Pair]:
        """The pairs that may come within the margin somewhere on a path, the likeliest first."""
        poses, steps = _sampled(path, self.levers.max(axis=0, initial=0.0))
        found: dict[Pair, float] = {}
        for start in range(0, len(poses), 256):
            for pair, gap in self._suspects(poses[start : start + 256], steps[start : start + 256]):
                found[pair] = min(gap, found.get(pair, math.inf))
        return sorted(found, key=found.__getitem__)

    def _suspects(self, poses: np.ndarray, steps: np.ndarray) -> Iterator[tuple[Pair, float]]:
        """`steps` is how far each joint may be from each pose, on the stretch that the pose stands for."""
        probes, rows = self._probes, self.room_rows
        needed = self.levers @ steps.T + (self.slack + MARGIN)[:, None]
        left = self.gaps(poses) - needed
        least = left[rows:].min(axis=1)
        for k in np.flatnonzero(least < 0.0):
            yield (int(probes.part[self._first[k]]), int(probes.part[self._second[k]])), least[k]

        probe, pose = np.nonzero(left[:rows] < 0.0)
        centres, needed = probes.centres(poses)[:, probe, pose], needed[probe, pose] + self.radii[probe]
        for part in np.unique(probes.part[probe]).tolist():
            own = np.flatnonzero(probes.part[probe] == part)
            if self._ceiling and (gap := (self._ceiling.height - centres[2, own] - needed[own]).min()) < 0.0:
                yield (part, self._ceiling), gap
            if self._solids:
                checkpoint()
                least = (self._distances(centres[:, own]) - needed[own]).min(axis=1)
                yield from (((part, self._solids[k]), least[k]) for k in np.flatnonzero(least < 0.0))

    def _measure(self, centres: np.ndarray, out: np.ndarray) -> None:
        rows = self.room_rows
        room = out[:rows]
        room[:] = (
            self._distances(centres[:, :rows].reshape(3, -1)).min(axis=0).reshape(room.shape)
            if self._solids
            else np.inf
        )
        if self._ceiling:
            np.minimum(
                room, self._ceiling.height - centres[2, :rows], out=room, where=self._probes.under_ceiling[:, None]
            )
        if len(self._first):
            centres = np.ascontiguousarray(centres)
            apart = centres.take(self._first, axis=1)
            apart -= centres.take(self._second, axis=1)
            np.sqrt(np.einsum("ijk,ijk->jk", apart, apart), out=out[rows:])

    def _distances(self, points: np.ndarray) -> np.ndarray:
        """(obstacles, points), from points (3, n)."""
        local = self._turns @ points
        local += self._shifts
        np.abs(local, out=local)
        local -= self._halves
        np.maximum(local, 0.0, out=local)
        local *= local
        across, y, z = local.reshape(3, len(self._solids), -1)
        across += y
        if len(self._discs):
            round_ones = across[-len(self._discs) :]
            round_ones[:] = np.maximum(np.sqrt(round_ones) - self._discs, 0.0) ** 2
        across += z
        return np.sqrt(across, out=across) - self._radii


def _sampled(path: Sequence[Segment], levers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Poses in the middle of even stretches of each curve, and how far each joint strays from each."""
    start, slope, bend = np.array([(curve.start, curve.slope, curve.bend) for curve in path]).transpose(1, 0, 2)
    steepest = np.maximum(np.abs(slope), np.abs(slope + bend))
    travel = steepest @ levers
    counts = (travel // max(_STEP, travel.sum() / _MOST_POSES)).astype(int) + 1
    curve = np.repeat(np.arange(len(path)), counts)
    s = ((np.arange(len(curve)) - (np.cumsum(counts) - counts)[curve] + 0.5) / counts[curve])[:, None]
    return start[curve] + s * (slope[curve] + 0.5 * s * bend[curve]), (0.5 * steepest / counts[:, None])[curve]
