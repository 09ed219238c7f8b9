"""Noticing that a move is getting nowhere."""

import math
from collections.abc import Sequence

from ..solver.results import Joints, Refusal
from .arm_state import SAMPLING, ArmState
from .settings import Settings

_HUNTING = 3.0
"""An arm that moves, but gets no nearer its goal for this many stall timeouts, is stalled too."""

_NEARLY = 0.2
"""Radians. An arm that ends this near may simply not be able to hold a position more exactly."""


class StallWatch:
    """Watches from the start of a move until the arm is done. New targets do not restart its clock."""

    def __init__(self, state: ArmState, now: float) -> None:
        self._state = state
        self._on_track_at = [now] * len(state.measured)
        self._expected, self._nearest, self._nearer_at = state.measured, math.inf, now
        self._judged_at = -math.inf

    @property
    def is_due(self) -> bool:
        return self._state.received_at - self._judged_at >= SAMPLING

    def update(self, expected: Joints, goal: Joints, settings: Settings) -> Refusal | None:
        """Judges up to the time of the latest feedback, so that silence is never taken for a stall."""
        state, timeout = self._state, settings.stall_timeout
        now, gaps = state.received_at, settings.gaps(state.measured, expected)
        self._judged_at, short = now, [gap > settings.goal_tolerance for gap in gaps]
        self._on_track_at = [then if off else now for off, then in zip(short, self._on_track_at)]
        if expected != self._expected or sum(gaps) < self._nearest - max(settings.noise):
            self._expected, self._nearest, self._nearer_at = expected, sum(gaps), now

        # Drivers that pace themselves may move one joint at a time.
        moved_at = state.moved_at if settings.paced else [max(state.moved_at)] * len(gaps)
        stuck = [now - max(times) >= timeout for times in zip(moved_at, self._on_track_at)]
        if any(stuck):
            which, how = stuck, f"has not moved for {timeout:g} s"
        elif any(short) and now - self._nearer_at >= _HUNTING * timeout:
            which, how = short, f"has come no nearer for {_HUNTING * timeout:g} s"
        else:
            return None
        reason, detail = stalled(settings, gaps, which, how)
        if max(settings.gaps(state.measured, goal)) <= _NEARLY:
            detail += f"; if the arm holds no nearer than this, raise goal_tolerance from {settings.goal_tolerance:g}"
        return Refusal(reason, detail)


def stalled(settings: Settings, gaps: Sequence[float], which: Sequence[bool], how: str) -> Refusal:
    joints = zip(settings.arm.chain.joints, gaps, settings.scales, which)
    short = [f"{joint.name} is {gap * scale:.3f} {joint.unit} short" for joint, gap, scale, it in joints if it]
    remedy = "check that the drivers' controller is active and not paused, and look for a jam or a disabled drive"
    return Refusal("stalled", f"{' and '.join(short)}, and the arm {how}; {remedy}")
