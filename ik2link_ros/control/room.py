"""The obstacles and loads that `~/obstacles` has put in force, kept as RViz keeps markers."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ..scene.obstacles import SceneObject
from .markers import DELETE, DELETE_ALL, NOTES, Key, Marker, read_marker
from .ports import Clock, FrameTree
from .settings import Settings

MOST_OBSTACLES, MOST_LOADS = 500, 8

_MOST_FAULTS = 1000
_FLOOD = Marker("", -1 << 40)
"""Stands for all the faulty markers past `_MOST_FAULTS`. No message has its id, so only DELETEALL removes it."""


class Placed(NamedTuple):
    marker: Marker
    scene_object: SceneObject
    expires: float


class _Fault(NamedTuple):
    marker: Marker
    detail: str
    expires: float


class Room:
    def __init__(self, clock: Clock, tree: FrameTree | None) -> None:
        self._clock, self._tree = clock, tree
        self._obstacles: dict[Key, Placed] = {}
        self._loads: dict[Key, Placed] = {}
        self._faults: dict[Key, _Fault] = {}

    @property
    def placed(self) -> list[Placed]:
        return [*self._obstacles.values(), *self._loads.values()]

    @property
    def fault(self) -> str:
        """What is wrong with a marker that has been neither replaced nor deleted, if there is one."""
        return next((fault.detail for fault in self._faults.values()), "")

    def take(self, markers: Iterable[Marker], settings: Settings) -> None:
        now = self._clock.ros()
        for marker in markers:
            if marker.action == DELETE:
                for kept in self._obstacles, self._loads, self._faults:
                    kept.pop(marker.key, None)
            elif marker.action == DELETE_ALL:
                self._obstacles = {key: it for key, it in self._obstacles.items() if _survives(it.marker, marker)}
                self._faults = {key: it for key, it in self._faults.items() if _survives(it.marker, marker)}
            elif marker.type not in NOTES:
                self._add(marker, now + marker.lifetime if marker.lifetime > 0 else math.inf, settings)

    def age(self, settings: Settings) -> bool:
        """Drops what has had its lifetime, and moves what is locked to a frame. Says whether it has any of either."""
        passing = [it for it in self._obstacles.values() if it.expires < math.inf or it.marker.frame_locked]
        if not (passing or self._faults):
            return False
        now = self._clock.ros()
        self._faults = {key: it for key, it in self._faults.items() if now < it.expires}
        for marker, _, expires in passing:
            if now >= expires:
                del self._obstacles[marker.key]
            elif marker.frame_locked and marker.key not in self._faults:
                self._add(marker, expires, settings)
        return True

    def apply_to(self, settings: Settings) -> Settings:
        """The same settings, unless their scene lacks something that is in force, or has more."""
        objects, loads = (tuple(it.scene_object for it in kept.values()) for kept in (self._obstacles, self._loads))
        if (objects, loads) == (settings.scene.objects, settings.scene.loads):
            return settings
        return replace(settings, scene=settings.scene.with_objects(objects, loads))

    def _add(self, marker: Marker, expires: float, settings: Settings) -> None:
        """A faulty marker leaves the one that it was to replace in force."""
        kept, other = (self._loads, self._obstacles) if marker.is_load else (self._obstacles, self._loads)
        most, expires = (MOST_LOADS, math.inf) if marker.is_load else (MOST_OBSTACLES, expires)
        fits = marker.key in kept or len(kept) < most
        scene_object = read_marker(marker, settings, self._tree) if fits else f"is past the limit of {most}"
        if isinstance(scene_object, SceneObject):
            kept[marker.key] = Placed(marker, scene_object, expires)
            other.pop(marker.key, None)
            self._faults.pop(marker.key, None)
        elif marker.key in self._faults or len(self._faults) < _MOST_FAULTS:
            self._faults[marker.key] = _Fault(marker, f"{marker.label} {scene_object}", expires)
        else:
            detail = f"over {_MOST_FAULTS} markers were not taken, which only a DELETEALL clears"
            self._faults[_FLOOD.key] = _Fault(_FLOOD, detail, math.inf)


def _survives(marker: Marker, delete_all: Marker) -> bool:
    """A camera that clears its own markers must not take the book out of the hand."""
    return marker.is_load or delete_all.ns not in ("", marker.ns)
