"""Checks every command and every outcome. It reads the cell's file itself, and uses none of the package's code."""

import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import yaml

SPEED, ACCELERATION, PERIOD = 1.0, 2.0, 0.01
"""The defaults, which the cell does not change."""

_ALONG = np.linspace(0.0, 1.0, 200)[:, None]


class Watcher:
    def __init__(self, config: Path, lossy: bool = False) -> None:
        self._cell = cell = yaml.safe_load(config.read_text())["/**"]["ros__parameters"]
        self._lows, self._highs = (
            np.array([box[corner][::2] for box in cell["keep_out"].values()])[:, None] for corner in ("min", "max")
        )
        self._lossy = lossy
        self.last: Any = None
        """The latest command."""
        self.q: tuple[float, ...] = ()
        """The latest feedback."""
        self.q_at_rest: tuple[float, ...] = ()
        """The feedback when a target was last sent to an idle arm."""
        self.commands = 0
        self.unanswered: set[str] = set()
        self.moving: set[str] = set()
        self.endings: Counter[str] = Counter()
        self.latest: dict[str, str] = {}
        """The latest status that ended a target."""
        self.knows_all_targets = True
        self.link_radius = cell["link_radius"]
        self.on_reached: Callable[[dict[str, str]], None] = lambda values: None

    def hand(self, q: Any) -> tuple[float, float]:
        """In the world's x and z."""
        return tuple(self.joints(q)[-1])

    def on_target(self, stamp: str) -> None:
        self.q_at_rest = self.q_at_rest if self.moving else self.q
        self.unanswered.add(stamp)

    def on_feedback(self, state: Any) -> None:
        self.q = tuple(state.position)

    def on_command(self, command: Any) -> None:
        q, velocity = list(command.position), list(command.velocity)
        assert command.name == ["shoulder", "elbow"] and all(map(math.isfinite, q + velocity)), command
        self.check_pose(q)
        if velocity:
            self._check_pace(command)
        self.last, self.commands = command, self.commands + 1

    def check_pose(self, q: Any, slack: float = 0.0) -> None:
        """Inside the limits, and clear of the room that stands still. `slack` is in radians and in metres."""
        cell, radius = self._cell, self.link_radius - slack
        for (name, limits), value in zip(cell["joint_limits"].items(), q):
            assert limits["min_position"] - slack <= value <= limits["max_position"] + slack, f"{name} is past a limit"
        shoulder, elbow, hand = self.joints(q)
        assert max(elbow[1], hand[1]) + radius < cell["ceiling_height"], f"{q} is in the ceiling"
        dots = np.vstack([shoulder + _ALONG * (elbow - shoulder), elbow + _ALONG * (hand - elbow)])
        clearance = np.linalg.norm(dots - np.clip(dots, self._lows, self._highs), axis=-1).min()
        assert clearance > radius, f"{q} is in a keep-out"

    def on_status(self, status: Any) -> None:
        values = {pair.key: pair.value for pair in status.values}
        stamp, first = values["stamp"], status.message in ("accepted", "rejected")
        if self.knows_all_targets:
            waiting = self.unanswered if first else self.moving
            assert stamp in waiting, f"an outcome too many, or for another's target: {status.message} {values}"
            waiting.remove(stamp)
            self.moving |= {stamp} if status.message == "accepted" else set()
        if status.message == "reached":
            self.on_reached(values)
        if status.message != "accepted":
            self.latest = {**values, "outcome": status.message}
            self.endings[f"{status.message} {values['reason']}".strip()] += 1

    def _check_pace(self, command: Any) -> None:
        assert max(map(abs, command.velocity)) <= SPEED + 1e-6, f"too fast: {command.velocity}"
        if self.last is None or not any(self.last.velocity):
            starts = [self.q_at_rest, *([self.last.position] if self.last else [])]
            jump = min(np.abs(np.subtract(command.position, start)).max() for start in starts)
            assert jump < (0.05 if self._lossy else 0.001), f"a move starts {jump} rad from the arm"
            return
        # Where no command is lost, each is one period on. Where some are, the stamps say how many.
        seconds = _seconds(command) - _seconds(self.last) if self._lossy else PERIOD
        for field, limit in ("position", SPEED), ("velocity", ACCELERATION):
            change = np.abs(np.subtract(getattr(command, field), getattr(self.last, field))).max()
            assert change <= limit * seconds + 1e-6, f"{field} jumps by {change} in {seconds} s"

    def joints(self, q: Any) -> np.ndarray:
        angles = np.cumsum(q)
        links = np.array([self._cell["l1"], self._cell["l2"]])[:, None] * np.transpose([np.cos(angles), np.sin(angles)])
        return np.cumsum([self._cell["mount"]["xyz"][::2], *links], axis=0)


def _seconds(command: Any) -> float:
    return command.header.stamp.sec % 100_000 + command.header.stamp.nanosec * 1e-9
