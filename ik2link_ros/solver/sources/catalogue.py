"""The arms that are known by name."""

import csv
from functools import cache
from pathlib import Path

from ..chain import Chain, Joint
from ..geometry import Transform, unit
from ..text_files import read_text

_MOST_BYTES = 1_000_000

_Row = dict[str, str]


def names() -> tuple[str, ...]:
    return tuple(sorted(_models()))


def catalogue_chain(name: str) -> tuple[Chain, Transform]:
    """A model's chain from the maker's `base` frame to `tool0`, and where `base` is on the bolted face."""
    base, *rows = _models()[name]
    mount_from_base = _origin(base)
    joints, place = [], mount_from_base.inverse()
    for row in rows:
        place = place @ _origin(row)
        if row["axis_x"]:
            x, y, z, *limits = _numbers(row, "axis_x axis_y axis_z lower upper velocity")
            joints.append(Joint(row["frame"], place, unit((x, y, z)), False, *limits))
            place = Transform()
    return Chain(joints, place), mount_from_base


@cache
def _models() -> dict[str, list[_Row]]:
    models: dict[str, list[_Row]] = {}
    for path in sorted(Path(__file__).parent.glob("*.csv")):
        lines = read_text(path, _MOST_BYTES).splitlines()
        for row in csv.DictReader(line for line in lines if not line.startswith("#")):
            models.setdefault(row["model"], []).append(row)
    return models


def _origin(row: _Row) -> Transform:
    return Transform.from_rpy(_numbers(row, "x y z"), _numbers(row, "roll pitch yaw"))


def _numbers(row: _Row, columns: str) -> list[float]:
    return [float(row[column]) for column in columns.split()]
