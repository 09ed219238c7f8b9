"""Noticing that a move is getting nowhere."""

import math

from ..solver.results import Joints, Refusal
from .settings import Settings

_HUNTING = 3.0
"""An arm that moves, but gets no nearer its goal for this many stall timeouts, is stalled too."""


class StallWatch:
    """Watches from the start of a move until the arm is done. New targets do not restart its clock."""

    def __init__(self, settings: Settings, q: Joints, now: float) -> None:
        self._settings = settings
        self._stir = min(0.005, settings.goal_tolerance / 2)
        self._anchor = list(q)
        self._well_at = [now] * len(q)
        """When each joint last moved, or was where it should be."""
        self._gaps = [0.0] * len(q)
        self._aim, self._nearest, self._nearer_at = q, math.inf, now

    def see(self, q: Joints, aim: Joints, now: float) -> list[float]:
        """Takes in where the arm is and where it should be, and gives the gap in each joint."""
        settings = self._settings
        self._gaps = settings.gaps(q, aim)
        for index, (gap, moved) in enumerate(zip(self._gaps, settings.gaps(q, self._anchor))):
            if moved > self._stir or gap <= settings.goal_tolerance:
                self._anchor[index], self._well_at[index] = q[index], now
            if moved > self._stir and not settings.paced:
                # Drivers that pace themselves may move one joint at a time.
                self._well_at = [now] * len(q)
        distance = sum(self._gaps)
        if aim != self._aim or distance < self._nearest - self._stir:
            self._aim, self._nearest, self._nearer_at = aim, distance, now
        return self._gaps

    def verdict(self, heard_at: float) -> Refusal | None:
        """Judges up to the time of the latest feedback, so that silence is never taken for a stall."""
        settings = self._settings
        timeout, short = settings.stall_timeout, [gap > settings.goal_tolerance for gap in self._gaps]
        stuck = [off and heard_at - well_at >= timeout for off, well_at in zip(short, self._well_at)]
        if any(stuck):
            return self._stalled(stuck, f"has not moved for {timeout:g} s")
        if any(short) and heard_at - self._nearer_at >= _HUNTING * timeout:
            return self._stalled(short, f"has come no nearer for {_HUNTING * timeout:g} s")
        if settings.paced and max(self._gaps) > settings.max_tracking_error:
            trailing = [gap > settings.max_tracking_error for gap in self._gaps]
            return self._stalled(trailing, f"trails by more than max_tracking_error {settings.max_tracking_error:g}")
        return None

    def _stalled(self, which: list[bool], how: str) -> Refusal:
        joints = zip(self._settings.arm.chain.joints, self._gaps, self._settings.scales, which)
        short = [f"{joint.name} is {gap * scale:.3f} {joint.unit} short" for joint, gap, scale, it in joints if it]
        return Refusal("stalled", f"{' and '.join(short)}, and the arm {how}; look for a jam or a disabled drive")
