"""Whether targets are taken."""

from ..solver.results import Refusal
from .arm_state import ArmState
from .settings import Settings


class Gate:
    def __init__(self, settings: Settings, state: ArmState) -> None:
        self._state = state
        self.stopped_by = "start_stopped" if settings.start_stopped else ""
        """The stop latch, which only `~/resume` clears."""
        self.duplicate: Refusal | None = None
        """Set while another node commands these joints."""

    def refusal(self, settings: Settings) -> Refusal | None:
        """Why no target is taken now, if none is."""
        if self.duplicate or not self.stopped_by:
            return self.duplicate or refuse_override(settings)
        lost = settings.open_loop and self._state.commanded is None and self.stopped_by != "start_stopped"
        return position if lost and isinstance(position := self._state.position(), Refusal) else self._stopped()

    def close(self, by: str) -> Refusal:
        self.stopped_by = by
        return self._stopped()

    def _stopped(self) -> Refusal:
        return Refusal("stopped", f"the node was stopped by {self.stopped_by}; call its ~/resume service")


def refuse_override(settings: Settings) -> Refusal | None:
    if settings.paced or settings.override == 1.0:
        return None
    return Refusal("stopped", f"~/speed_override is {settings.override:g}, and output 'goal' cannot be slowed; send 1")
