"""Where the arm really is, whether it moves, and how old that knowledge is."""

import math
from collections.abc import Sequence

from ..solver.results import Joints, Refusal
from .feedback import Feedback
from .ports import Clock
from .settings import Settings
from .turns import TurnCounter

STILL_TIME = 0.25
"""Seconds without a joint moving, after which the arm is at rest."""

SAMPLING = 0.008
"""Seconds. To follow a move on faster feedback than this costs time, and says no more."""

_BACKLOG_TIME = 0.1
"""Seconds that it may take for the messages that queued up during a hold-up of this process to come through."""


class ArmState:
    """From the feedback; or in open loop, from what was commanded. Times are on the steady clock."""

    def __init__(self, settings: Settings, clock: Clock, topic: str) -> None:
        # Only settings that cannot change while the node runs are read here.
        self._settings, self._clock = settings, clock
        self._feedback = Feedback(settings.arm.joint_names, topic, settings.feedback_timeout)
        self._turns = TurnCounter(settings)
        self.commanded: Joints | None = settings.initial_positions if settings.open_loop else None
        """Where the drivers have been told to be by now, if that is known. The executor keeps it."""
        self.measured: Joints = ()
        self.received_at = -math.inf
        """When the oldest joint's position arrived."""
        self.moved_at = [-math.inf] * len(settings.arm.joint_names)
        """When each joint was last seen to move by more than noise."""
        self._moved_to: list[float] = []
        self._speeds = [0.0] * len(self.moved_at)
        self._interval = math.inf
        self._sampled_at = self._backlog_until = -math.inf

    def on_joint_state(self, names: Sequence[str], positions: Sequence[float], now: float) -> bool:
        """True if this completes a new sample of every joint, which is fresh enough to act on."""
        complete = self._feedback.update(names, positions, now)
        self.received_at = self._feedback.received_at
        if self.received_at == -math.inf:
            return False
        self.measured = self._turns.update(self._feedback.latest, self.commanded)
        if not complete:
            return False
        self._note_motion(now)
        return self.received_at > self._backlog_until and now - self.received_at <= self._settings.feedback_timeout

    def on_process_pause(self, now: float) -> None:
        """This process has stood still, so the feedback that comes next only looks new."""
        self._backlog_until = now + _BACKLOG_TIME

    def position(self) -> Joints | Refusal:
        """Where the arm is, if that is known and can be believed."""
        if self._settings.open_loop:
            return self.commanded or Refusal(
                "no_feedback", "open_loop is on, and where the arm is, is not known; set initial_positions"
            )
        if silence := self._feedback.silence(self._clock.steady()):
            return silence
        if joint := self._settings.far_past_limit(self.measured):
            advice = "is it in degrees, or in need of calibration?"
            return Refusal("joint_limits", f"feedback puts {joint.detail}; {advice}")
        return self.measured

    def is_catching_up(self) -> bool:
        """Whether `position` may be from before a hold-up, and a newer one can still be expected."""
        if self.received_at > self._backlog_until or self._settings.open_loop:
            return False
        now = self._clock.steady()
        return now <= self._backlog_until or now - self.received_at <= self._settings.feedback_timeout

    def is_overdue(self, age: float | None = None) -> bool:
        """Whether the next sample should have come by now, or by the time that the last one is of this age."""
        age = self._clock.steady() - self.received_at if age is None else age
        return age > 2.0 * self._interval + 0.05 or self.received_at <= self._backlog_until

    def still_for(self) -> float:
        """Up to the latest feedback, so that silence is never taken for rest."""
        return self.received_at - max(self.moved_at)

    def velocity(self) -> Joints:
        """Rough. A joint that has not been seen to move for a while cannot be moving fast."""
        joints = zip(self._speeds, self._settings.noise, self.moved_at)
        return tuple(
            math.copysign(min(abs(speed), noise / max(self._sampled_at - moved_at, 1e-9)), speed)
            for speed, noise, moved_at in joints
        )

    def extrapolated(self) -> Joints:
        """Where the arm will have got to since the latest feedback."""
        age = self._clock.steady() - self.received_at
        return tuple([value + age * speed for value, speed in zip(self.measured, self.velocity())])

    def _note_motion(self, now: float) -> None:
        gap, self._sampled_at = now - self._sampled_at, now
        if not self._moved_to:
            self._moved_to, self.moved_at = list(self.measured), [now] * len(self.measured)
            return
        # One long silence says little about the usual interval.
        usual = gap if self._interval == math.inf else self._interval
        self._interval = 0.8 * usual + 0.2 * min(gap, 4.0 * usual + 0.05)
        for index, (value, before, noise) in enumerate(zip(self.measured, self._moved_to, self._settings.noise)):
            if abs(value - before) > noise:
                self._speeds[index] = (value - before) / max(now - self.moved_at[index], self._interval, 1e-4)
                self._moved_to[index], self.moved_at[index] = value, now
