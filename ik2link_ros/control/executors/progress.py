"""Learning from the feedback how far the drivers have come on a trajectory."""

from __future__ import annotations

import math
from collections import deque
from itertools import pairwise

from ...motion.trajectory import Trajectory
from ...solver.results import Joints

_CHORD = 0.02
"""Seconds of a trajectory that count as straight."""

_JITTER = 0.04
"""Seconds by which the arm may seem to outrun the clock, since messages do not arrive evenly."""

_RECENT, _RATE_WINDOW = 0.045, 0.15


class Progress:
    """The drivers may run a trajectory slower than the clock, or pause it, but they never run it faster.

    A `time` is on the trajectory, and `now` is on the motion clock.
    """

    def __init__(self, trajectory: Trajectory, now: float, due: float = 0.0) -> None:
        self.trajectory = trajectory
        self.time = 0.0
        """Where the arm was last seen."""
        self.miss = 0.0
        """How far from the trajectory it was then."""
        self._epoch, self._advanced_at = now - due, now
        self._samples = deque([(now, 0.0)])

    @property
    def seen_at(self) -> float:
        return self._samples[-1][0]

    @property
    def rate(self) -> float:
        """1 at full speed. It falls at once and rises slowly, since it is safer to expect too little of the arm."""
        now, time = self._samples[-1]
        recent = next((sample for sample in reversed(self._samples) if now - sample[0] >= _RECENT), self._samples[0])
        return min(1.0, *((time - before) / max(now - then, _CHORD) for then, before in (self._samples[0], recent)))

    def due(self, now: float) -> float:
        """The time by the clock alone."""
        return now - self._epoch

    def estimate(self, now: float, lag: float) -> float:
        """The time that the drivers are commanding, if the feedback trails that by `lag` seconds."""
        return max(self.time, min(self.due(now), self.time + self.rate * (now - self.seen_at + lag)))

    def replaced(self, onward: Trajectory, at: float, now: float, time: float) -> Progress:
        """For drivers that are at `time`, and are sent another trajectory that takes over from `at`.

        What the arm has yet to be seen on stays in front of it, so the result's times are less by `self.time`.
        """
        seen_past = self.time - at
        joined = (
            onward.after(seen_past) if seen_past >= 0.0 else self.trajectory.after(self.time).then(onward, -seen_past)
        )
        new = Progress(joined, now, time - self.time)
        new._samples = deque((then, seen - self.time) for then, seen in self._samples)
        new._advanced_at = self._advanced_at
        return new

    def assume(self, now: float) -> None:
        """Where there is no feedback, the clock is all there is to go by."""
        self.time = self.due(now)

    def update(self, q: Joints, now: float) -> None:
        """Finds the nearest point that the drivers can have come to. Of equals, the earliest."""
        trajectory, before = self.trajectory, self.time
        longest = min(now - self._advanced_at, now - self.seen_at + 0.5)
        last = min(before + longest + _JITTER, 1.02 * self.due(now) + _JITTER, trajectory.duration)
        count = max(0, math.ceil((last - before) / _CHORD))
        times = [before, *(before + (last - before) * k / count for k in range(1, count + 1))]
        points = list(map(trajectory.position, times))
        self.miss = math.dist(q, points[0])
        for (start, end), (a, b) in zip(pairwise(times), pairwise(points)):
            part, miss = _nearest_on_chord(q, a, b)
            if miss < self.miss - 1e-9:
                self.time, self.miss = start + part * (end - start), miss
        if self.time > before:
            self._advanced_at = now
        self._samples.append((now, self.time))
        while len(self._samples) > 2 and (now - self._samples[1][0] >= _RATE_WINDOW or len(self._samples) > 100):
            self._samples.popleft()


class LagMeter:
    """How long the feedback trails the drivers' command, from the start of each move that sets off from rest.

    A lag leaves the arm behind the clock by a steady amount. Speed scaling leaves it behind by more and more. So the
    lag is what remains of the shortfall when its growth is traced back to the start.
    """

    _EARLIEST, _LATEST, _MOST = 0.2, 0.7, 0.25

    def __init__(self) -> None:
        self.lag = 0.0
        self._shortfalls: list[tuple[float, float]] | None = None

    def start(self) -> None:
        self._shortfalls = []

    def stop(self) -> None:
        self._shortfalls = None

    def update(self, progress: Progress, now: float) -> None:
        due = progress.due(now)
        if self._shortfalls is None or due > min(self._LATEST, progress.trajectory.duration):
            return
        self._shortfalls.append((due, due - progress.time))
        if due >= self._EARLIEST:
            # A late message only ever adds to the shortfall, so the least one counts.
            early, late = (min(it for time, it in self._shortfalls if time >= part * due) for part in (0.5, 0.9))
            lag = (1.8 * early - late) / 0.8
            if lag > 0.5 * late:
                lag = 1.25 * late  # at full speed. Too much does no harm then, since the clock bounds the estimate.
            self.lag = lag if 0.0 < lag <= self._MOST and progress.rate > 0.1 else 0.0


def _nearest_on_chord(q: Joints, a: Joints, b: Joints) -> tuple[float, float]:
    """How far along the chord the nearest point is, from 0 to 1, and its distance."""
    length = math.dist(a, b)
    along = sum([(value - one) * (other - one) for value, one, other in zip(q, a, b)])
    part = min(max(along / (length * length), 0.0), 1.0) if length > 1e-12 else 1.0
    return part, math.dist(q, [one + part * (other - one) for one, other in zip(a, b)])
