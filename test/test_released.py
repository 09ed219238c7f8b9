"""What was written against the release, or stored with it, still gives the same answers.

data/released holds the parameter files and the example of commit c253716, a target file, and what that commit's code
answered. Only the wording of a `detail` is left out, as it is not public. Never edit those files.
"""

import json
import sys
from pathlib import Path

import pytest

from ik2link_ros.cli.main import main

RELEASED = Path(__file__).parent / "data/released"
ANSWERS = [json.loads(line) for line in (RELEASED / "answers.jsonl").read_text(encoding="utf-8").splitlines()]


def assert_holds(now, then):
    """An answer may have gained keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == (pytest.approx(then, abs=1e-8) if isinstance(then, float) else then)


@pytest.mark.parametrize("then", ANSWERS, ids=lambda then: then["command"])
def test_the_files_give_the_same_answers(then, capsys, monkeypatch):
    monkeypatch.chdir(RELEASED)
    assert main(then["command"].split()) == then["status"]
    assert_holds(json.loads(capsys.readouterr().out), then["answer"])


def steps(output):
    """Each place, with its outcome and any reason."""
    return [line.split(": ")[: 1 if "reached" in line else 2] for line in output.splitlines()]


def test_the_example_has_the_same_outcomes_on_the_node(graph):
    graph.start_arm("--params-file", RELEASED / "library.yaml")
    program = "import runpy, sys; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    example = graph.run(
        sys.executable, "-c", program, RELEASED / "book_return.py", "--ros-args", "-r", f"__ns:={graph.namespace}"
    )
    assert example.wait(timeout=120) == 0
    assert steps(example.output) == steps((RELEASED / "book_return.txt").read_text(encoding="utf-8"))
