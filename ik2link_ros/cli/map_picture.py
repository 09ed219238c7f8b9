"""Drawing a reach map."""

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .checker import TargetChecker
from .drawing import add_legend, draw_room, literal, mark, slice_axes
from .output import counted
from .slices import ReachMap

_SCALE = colormaps["viridis"]
"""Its lightness rises evenly, so it reads the same with any kind of colour vision."""

_UNREACHED, _REFUSED = (1.0, 1.0, 1.0, 1.0), (0.85, 0.85, 0.85, 1.0)


def draw_map(label: str, checker: TargetChecker, survey: ReachMap) -> Figure:
    area, length = survey.area, checker.units.length
    figure, axes = slice_axes(checker, area)
    searched = checker.arm.most_solutions == 1
    image = np.full((*survey.found.shape, 4), _UNREACHED)
    keys = []

    def paint(cells: np.ndarray, colour: tuple[float, float, float, float], meaning: str) -> None:
        if cells.any():
            image[cells] = colour
            keys.append(Patch(facecolor=colour, edgecolor="0.4", linewidth=0.5, label=meaning))

    reached = survey.allowed > 0
    if survey.dexterity is None:
        # The counts that occur share out the whole scale, which keeps neighbours as far apart as can be.
        counts = np.unique(survey.allowed[reached]).tolist()
        for count, shade in zip(counts[::-1], np.linspace(0.0, 1.0, len(counts)) if counts[1:] else [0.4]):
            paint(survey.allowed == count, _SCALE(shade), "solved" if searched else counted(count, "solution"))
    else:
        image[reached] = _SCALE(survey.dexterity[reached])
        bar = axes.inset_axes((1.04, 0.0, 0.04, 0.65))
        figure.colorbar(ScalarMappable(Normalize(0.0, 1.0), _SCALE), cax=bar, label="best dexterity (0: singular)")
    paint((survey.found > 0) & ~reached, _REFUSED, "in reach, but refused")
    paint(survey.found == 0, _UNREACHED, "none found" if searched else "out of reach")

    left, right, bottom, top = map(length.from_si, area.extent())
    axes.imshow(image, origin="lower", extent=(left, right, bottom, top), interpolation="none")
    room = draw_room(axes, checker, area) if survey.limited else []
    add_legend(axes, [*keys, *room, mark(axes, checker, area.flat(area.centre), "first joint", "o", 7)])
    axes.set_title(_title(label, checker, survey))
    return figure


def _title(label: str, checker: TargetChecker, survey: ReachMap) -> str:
    area, length = survey.area, checker.units.length
    plane = f"{'xyz'[area.axis]} = {length.brief(area.value)} {length.name}"
    heeded = ["within the joint limits" if survey.limited else "geometry alone"]
    if survey.limited:
        rules = checker.settings.rules
        heeded += ["clear of the room"] * bool(checker.settings.scene)
        heeded += [rules.posture.text] * bool(rules.posture.ruled_out)
        heeded += [f"dexterity ≥ {rules.min_dexterity:g}"] * (rules.min_dexterity > 0.0)
    if survey.rpy:
        down = tuple(survey.rpy) == checker.pointing_down()
        heeded.append("hand down" if down else f"hand at rpy {checker.units.rpy(survey.rpy)}")
    return f"{literal(label)} in the plane {plane}\n{', '.join(heeded)}"
