"""The part of `ArmClient` that keeps its boxes in the node's scene.

Nothing says in time that a node has restarted. So before each target the client asks for the scene, and gives the
node whatever it lacks.
"""

import time
import uuid
from collections.abc import Callable

from visualization_msgs.msg import Marker, MarkerArray

from ..messages import latched_qos
from ..quick_executor import take
from .link import Link, Outcome, Wait

_AGAIN = 0.3
"""Seconds until a message that the scene has not answered is sent again."""


class Boxes:
    """Each is a marker whose `ns` is its name. The scene repeats a marker's `text`, which tells its versions apart."""

    def __init__(self, link: Link, on_done: Callable[[], None], on_loss: Callable[[], None]) -> None:
        self._on_done, self._on_loss = on_done, on_loss
        self._publisher = link.node.create_publisher(MarkerArray, f"{link.ik_node}/obstacles", 100)
        self._scenes = link.subscribe(MarkerArray, f"{link.ik_node}/scene", self._on_scene, latched_qos())
        self._placed: dict[str, Marker] = {}
        """As the scene had them, so that one stays where it was put, though its frame has moved on."""
        self._changes: dict[str, Marker] = {}
        """What the scene has yet to show."""
        self._waits: list[tuple[str, Wait]] = []
        self._asked_at: float | None = None

    def blocked_by(self) -> str:
        return "" if self._asked_at is None else f"{self._scenes.topic_name} did not show this client's boxes"

    def change(self, marker: Marker, wait: Wait) -> None:
        marker.text = uuid.uuid4().hex
        self._changes[marker.ns] = marker
        self._waits.append((marker.ns, wait))
        self._ask()

    def check(self) -> None:
        if self._placed and self._asked_at is None:
            self._ask()

    def poll(self) -> None:
        """A change that timed out is still made, since the arm must not move without it."""
        for _, wait in self._waits:
            if wait.is_late:
                wait.time_out(self.blocked_by())
        self._waits = [(name, wait) for name, wait in self._waits if not wait.is_over]
        if self._asked_at is not None and time.monotonic() - self._asked_at > _AGAIN:
            self._ask()

    def _ask(self) -> None:
        while take(self._scenes):
            pass  # it is older than the question
        self._asked_at = time.monotonic()
        self._publisher.publish(MarkerArray(markers=list(self._changes.values())))

    def _on_scene(self, scene: MarkerArray) -> None:
        if self._asked_at is None:
            return
        fault, shown = scene.markers[0].text, {it.ns: it for it in scene.markers[1:] if it.id == 0}
        for name, marker in list(self._changes.items()):
            if marker.action == Marker.DELETE and name not in shown:
                self._placed.pop(name, None)
                self._settle(name, Outcome("done"))
            elif name in shown and shown[name].text == marker.text:
                self._placed[name] = shown[name]
                self._settle(name, Outcome("done"))
            elif marker.action == Marker.ADD and f"'{name}/0'" in fault:
                self._placed = {key: it for key, it in self._placed.items() if key != name or key in shown}
                self._settle(name, Outcome("rejected", "stopped", f"{fault}; remove it, and resume"))
        if lost := {name: it for name, it in self._placed.items() if name not in shown and name not in self._changes}:
            self._changes |= lost
            self._on_loss()
            self._ask()
        elif not self._changes:
            self._asked_at = None
            self._on_done()

    def _settle(self, name: str, outcome: Outcome) -> None:
        self._changes.pop(name, None)
        for wait in [wait for waited, wait in self._waits if waited == name]:
            wait.end(outcome)
