"""Timing two things side by side, and the table that shows it."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

HEADING = "| work | ours | peer | | ratio | aim | |\n| --- | ---: | --- | ---: | ---: | ---: | --- |"


class Row(NamedTuple):
    work: str
    ours: float
    peer_name: str
    peer: float
    aim: float | None = None
    note: str = ""
    unit: str = "s"

    def __str__(self) -> str:
        ratio = self.ours / self.peer
        aim = "" if self.aim is None else f"{self.aim:g}×" + (" **missed**" if ratio > self.aim else "")
        cells = self.work, self._shown(self.ours), self.peer_name, self._shown(self.peer), f"{ratio:.3g}×", aim
        return f"| {' | '.join(cells)} | {self.note} |"

    def _shown(self, value: float) -> str:
        if self.unit != "s":
            return f"{value:.{1 if value < 100 else 0}f} {self.unit}"
        scale, unit = (1, "s") if value >= 0.9995 else (1e3, "ms") if value >= 0.9995e-3 else (1e6, "µs")
        return f"{value * scale:.3g} {unit}"


Work = tuple[Callable[[Any], Any], Sequence[Any]]
"""A function, and the inputs to call it on."""


def race(*works: Work, rounds: int) -> list[float]:
    """For each work, the median over the rounds of its mean time a call. In each round they take turns."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for (function, inputs), record in zip(works, times):
            start = time.perf_counter()
            for one in inputs:
                function(one)
            record.append((time.perf_counter() - start) / len(inputs))
    return [statistics.median(record) for record in times]
