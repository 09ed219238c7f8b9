import csv
import io
import json
from pathlib import Path
from typing import NamedTuple

import pytest

from ik2link_ros.cli.main import main

ROOT = Path(__file__).parents[2]


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture
def ik2link(capsys, tmp_path, monkeypatch):
    """Runs a command line in a scratch folder that holds library.yaml."""
    monkeypatch.chdir(tmp_path)
    Path("library.yaml").write_bytes((ROOT / "config" / "library.yaml").read_bytes())

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        return Result(status, *capsys.readouterr())

    return run
