"""What the maps and the drawings of solutions share: a slice's axes, the room, and the legend."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from ..scene.obstacles import KeepOut
from .output import printable
from .slices import Point, Slice
from .terms import Terms

ROOM_COLOUR = "#a8693a"

_MARGIN = 1.2
"""The view is this much wider than the reach, to show what stands just beyond it."""

_MOST_NAMES = 20


def literal(text: str) -> str:
    """A user's text, which Matplotlib must not read as mathematics."""
    return printable(text if len(text) <= 60 else text[:57] + "...").replace("$", r"\$")


def slice_axes(terms: Terms, area: Slice) -> tuple[Figure, Axes]:
    """Labelled axes on a new figure, in the user's units, with the first joint in the middle."""
    figure, length = Figure(figsize=(6.0, 6.0)), terms.units.length
    axes = figure.add_subplot(aspect="equal")
    left, right, bottom, top = map(length.from_si, _view(area).extent())
    across, up = (f"{'xyz'[k]} ({length.name}), {terms.frame} frame" for k in area.axes)
    axes.set(xlim=(left, right), ylim=(bottom, top), xlabel=across, ylabel=up)
    axes.grid(color="black", alpha=0.08)
    return figure, axes


def draw_room(axes: Axes, terms: Terms, area: Slice) -> list[Any]:
    """Draws the ceiling and the keep-outs where the slice cuts them. Gives their entry for the legend, if any."""
    room, view, length = terms.settings.scene, _view(area), terms.units.length
    world_from_frame = terms.settings.world_from_base @ terms.frame_from_base.inverse()
    boxes = list(room.keep_outs)
    if room.ceiling_height is not None:
        far = math.inf
        boxes.append(KeepOut("ceiling", (-far, -far, room.ceiling_height), (far, far, far)))
    cuts = [(name, outline) for name, low, high in boxes if (outline := view.cut(world_from_frame, low, high))]
    patches = []
    for name, outline in cuts:
        corners = [(length.from_si(across), length.from_si(up)) for across, up in outline]
        patch = Polygon(corners, facecolor="white", edgecolor=ROOM_COLOUR, hatch="///", label="ceiling or keep-out")
        patches.append(axes.add_patch(patch))
        if len(cuts) <= _MOST_NAMES:
            _name(axes, name, corners)
    return patches[:1]


def _name(axes: Axes, name: str, corners: list[Point]) -> None:
    """In the middle of a box; beside one so thin that its name would hide it."""
    across, up = zip(*corners)
    width, height = max(across) - min(across), max(up) - min(up)
    left, right = axes.get_xlim()
    upright, thin = height > 2 * width, min(width, height) < 0.04 * (right - left)
    place, sides = [min(across) + width / 2, min(up) + height / 2], ["center", "center"]
    if thin and upright:
        place[0], sides[0] = min(across) - 0.008 * (right - left), "right"
    elif thin:
        place[1], sides[1] = max(up) + 0.008 * (right - left), "bottom"
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1.0, "alpha": 0.8}
    axes.text(place[0], place[1], literal(name), rotation=90 * upright, size=7, ha=sides[0], va=sides[1], bbox=backing)


def mark(axes: Axes, terms: Terms, point: Iterable[float], label: str, marker: str, size: float = 9) -> Any:
    """A marker that shows on any colour. The point has two coordinates, or three on axes in space."""
    coordinates = ([terms.units.length.from_si(value)] for value in point)
    style: dict[str, Any] = {"markerfacecolor": "black", "markeredgecolor": "white", "markersize": size}
    return axes.plot(*coordinates, marker=marker, linestyle="none", label=label, zorder=5, **style)[0]


def add_legend(axes: Axes, handles: Sequence[Any]) -> None:
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1.02, 1.0), borderaxespad=0.0, frameon=False)


def _view(area: Slice) -> Slice:
    return area._replace(half_width=_MARGIN * area.half_width)
