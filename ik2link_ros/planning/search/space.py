"""Where in joint space a detour may go, judged for many poses at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...motion.curves import Curve
from ...scene.body import MARGIN
from ...solver.results import Joints
from ..request import Workcell
from .level import tilting_rows

_RAMP = 0.04
"""From an end that is nearer to something than is wanted, the room grows by this share of the travel."""


class SearchMargins(NamedTuple):
    room: float
    """Metres that a way keeps from everything, where its ends allow."""
    slack: float
    """How much it heeds that the body's spheres are only roughly the body, from 0 to 1."""
    swept: bool
    """Whether each leg must pass the swept check at once. The whole way always must."""


class Space:
    """Poses are rows of arrays. All that it allows apart from the room is convex, so only a leg's ends need that."""

    def __init__(
        self, cell: Workcell, origin: Joints, ends: Sequence[Joints], margins: SearchMargins, seed: int
    ) -> None:
        """`ends` are the start and the goals. `max_joint_move` counts from `origin`."""
        self.random, self.room = np.random.default_rng(seed), margins.room
        self._scene, self._screen, self._swept = cell.scene, cell.scene.screen, margins.swept
        self._ends = points = np.array(ends)
        self.weights = min(cell.limits.velocity) / np.array(cell.limits.velocity)
        """Of each joint in a length: a slow one counts more."""

        lower, upper = np.array(cell.rules.bounds).T
        farthest = cell.max_joint_move or np.inf
        self.low = np.max([lower, np.subtract(origin, farthest), points.min(axis=0) - np.pi], axis=0)
        self.high = np.min([upper, np.add(origin, farthest), points.max(axis=0) + np.pi], axis=0)
        self._rows = tilting_rows(cell.arm) if cell.keeps_pitch else np.zeros((0, len(origin)))
        tilts = points @ self._rows.T
        self._tilts = tilts.min(axis=0), tilts.max(axis=0)

        # Some parts never get much room, such as a shoulder just over its table.
        screen = self._screen
        gaps = screen.gaps(np.vstack([points, self.random.uniform(self.low, self.high, (12, len(origin)))]))
        most = gaps.max(axis=1)
        self._wanted = np.minimum(margins.room + margins.slack * screen.slack, np.minimum(0.5 * most, most - 1e-6))
        self._tight = np.flatnonzero(gaps[:, : len(ends)].min(axis=1) < self._wanted)
        self._at_ends = gaps[self._tight, : len(ends)].T - 1e-6
        # Between two poses so far apart, a sphere can cut a corner only by half the room.
        radii = screen.radii + margins.slack * screen.slack
        strides = 2.0 * np.sqrt((radii + margins.room) ** 2 - (radii + max(MARGIN, 0.3 * margins.room)) ** 2)
        rates = screen.levers / np.maximum(strides, 0.01)[:, None]
        self._rates = rates[np.unique([*rates.argmax(axis=0), rates.sum(axis=1).argmax()])].T

    def lengths(self, steps: np.ndarray) -> np.ndarray:
        return np.sqrt(np.square(steps) @ np.square(self.weights))

    def allowed(self, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The poses, shifted to tilt the hand no more than at the ends; and which are then within the limits."""
        poses = np.clip(poses, self.low, self.high)
        if len(self._rows):
            tilts = poses @ self._rows.T
            poses += (np.clip(tilts, *self._tilts) - tilts) @ self._rows
        return poses, ((self.low <= poses) & (poses <= self.high)).all(axis=1)

    def free(self, poses: np.ndarray, share: float = 1.0) -> np.ndarray:
        """Which poses have this share of the room that is wanted."""
        gaps, tight = self._screen.gaps(poses), self._tight
        wanted = np.minimum(self._wanted, share * self._wanted)[:, None]
        enough = gaps >= wanted
        if len(tight):
            travel = self._screen.levers[tight] @ np.abs(poses.T - self._ends[:, :, None])
            enough[tight] |= gaps[tight] >= (self._at_ends[:, :, None] + share * _RAMP * travel).min(axis=0)
        return np.asarray(enough.all(axis=0))

    def counts(self, steps: np.ndarray, stride: float = 1.0) -> np.ndarray:
        """Into how many stretches legs are cut. With a stride of 1, hardly anything slips between."""
        return np.asarray((np.abs(steps) @ self._rates).max(axis=1) // stride, dtype=int) + 1

    def reach(self, starts: np.ndarray, ends: np.ndarray, stride: float) -> np.ndarray:
        """The share of each leg that seems free, from its start."""
        steps = ends - starts
        counts = self.counts(steps, stride)
        free, done = counts.copy(), 0
        for more in (3, 8, counts.max()):
            leg, k = _numbered(np.clip(free - done, 0, more))
            if len(leg):
                k += done
                hit = ~self.free(starts[leg] + ((k + 1) / counts[leg])[:, None] * steps[leg])
                np.minimum.at(free, leg[hit], k[hit])
            done += more
        return np.asarray(free / counts)

    def seem_clear(self, starts: np.ndarray, ends: np.ndarray, strides: Sequence[float] = (16, 4)) -> np.ndarray:
        """Which legs are free at each stride in turn. A coarse one rules most out cheaply."""
        steps, clear = ends - starts, np.ones(len(starts), dtype=bool)
        for stride in strides:
            counts = self.counts(steps, stride)
            leg, k = _numbered(counts * clear)
            if len(leg):
                clear[leg[~self.free(starts[leg] + ((k + 0.5) / counts[leg])[:, None] * steps[leg])]] = False
        return clear

    def are_clear(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        clear = self.seem_clear(starts, ends, (1,))
        for k in np.flatnonzero(clear) if self._swept else ():
            clear[k] = self.passes(Curve.straight(tuple(starts[k].tolist()), tuple(ends[k].tolist())))
        return clear

    def passes(self, curve: Curve) -> bool:
        return not self._swept or self._scene.refuse_path([curve]) is None


def _numbered(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For so many samples on each leg: each sample's leg, and its number there."""
    leg = np.repeat(np.arange(len(counts)), counts)
    return leg, np.arange(len(leg)) - (np.cumsum(counts) - counts)[leg]
