"""Where the drivers say that the arm is."""

import math
from collections.abc import Sequence

from ..solver.results import Joints, Refusal
from .targets import shortened

_ABSURD = 1e6
"""No joint is this far from zero, and beyond it a float no longer holds an angle exactly enough."""


class Feedback:
    """Each joint's latest position, and when it arrived. Messages may be partial, shuffled or shared."""

    def __init__(self, joint_names: Sequence[str], topic: str, timeout: float) -> None:
        self._names, self._topic, self._timeout = tuple(joint_names), topic, timeout
        self._index = {name: index for index, name in enumerate(joint_names)}
        self._positions = [0.0] * len(joint_names)
        self._arrivals = [-math.inf] * len(joint_names)
        self._awaited = set(joint_names)
        self._doubt = ""

    def update(self, names: Sequence[str], positions: Sequence[float], now: float) -> bool:
        """Takes in a message. True if, with it, every joint has been heard of once more."""
        if self._index.keys().isdisjoint(names):
            self._doubt = (
                f"a message there names {shortened(', '.join(names[:8])) or 'no joints'}, so check joint_names"
            )
            return False
        if len(positions) != len(names):
            self._doubt = f"a message there had {len(positions)} positions for {len(names)} names"
            return False
        ours = [(self._index[name], value) for name, value in zip(names, positions) if name in self._index]
        for index, value in ours:
            if not abs(value) < _ABSURD:
                self._doubt = f"a message there put {self._names[index]} at {value}"
                return False
        for index, value in ours:
            self._positions[index], self._arrivals[index] = value, now
        self._doubt = ""
        self._awaited.difference_update(names)
        if self._awaited:
            return False
        self._awaited.update(self._names)
        return True

    @property
    def received_at(self) -> float:
        """When the oldest joint's position arrived; −∞ if a joint has never been heard of."""
        return min(self._arrivals)

    @property
    def latest(self) -> Joints:
        return tuple(self._positions)

    def silence(self, now: float) -> Refusal | None:
        """Why `latest` does not say where the arm is, unless every joint has been heard of lately."""
        age = now - self.received_at
        missing = age == math.inf
        if age <= self._timeout and not missing:
            return None
        since = -math.inf if missing else now - self._timeout
        silent = ", ".join(name for name, arrival in zip(self._names, self._arrivals) if arrival <= since)
        doubt = f" ({self._doubt})" if self._doubt else ""
        if missing:
            return Refusal(
                "no_feedback",
                f"no position for {silent} on {self._topic}{doubt}; start the drivers, "
                "or if they report nothing set open_loop and initial_positions",
            )
        return Refusal(
            "stale_feedback",
            f"no position for {silent} on {self._topic} for {age:.2f} s{doubt}, "
            f"and feedback_timeout is {self._timeout:g} s; check the drivers",
        )
