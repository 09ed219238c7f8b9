"""The soak is only evidence if its watcher can fail."""

import math

import pytest
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from benchmarks.soak.cell import CONFIG
from benchmarks.soak.watcher import Watcher

from graph import joints


@pytest.mark.parametrize(
    ("q", "velocity", "words"),
    [
        ((math.nan, 0.0), (0.1, 0.0), "nan"),
        ((0.3, -1.0), (0.1, 0.0), "past a limit"),
        ((0.1, 1.0), (0.1, 0.0), "ceiling"),
        ((-0.35, 0.0), (0.1, 0.0), "keep-out"),
        ((-1.499, 0.0), (1.1, 0.0), "too fast"),
        ((-1.48, 0.0), (0.1, 0.0), "position jumps"),
        ((-1.499, 0.0), (0.15, 0.0), "velocity jumps"),
    ],
)
def test_it_catches_a_bad_command(q, velocity, words):
    watcher = Watcher(CONFIG)
    watcher.on_feedback(joints(-1.5, 0))
    watcher.on_target("1.0")
    watcher.on_command(joints(-1.5, 0, velocity=(0.1, 0.0)))
    with pytest.raises(AssertionError, match=words):
        watcher.on_command(joints(*q, velocity=velocity))


def test_it_catches_a_second_outcome():
    watcher = Watcher(CONFIG)
    watcher.on_target("1.0")
    values = [KeyValue(key="stamp", value="1.0"), KeyValue(key="reason")]
    for outcome in "accepted", "reached":
        watcher.on_status(DiagnosticStatus(message=outcome, values=values))
    with pytest.raises(AssertionError, match="too many"):
        watcher.on_status(DiagnosticStatus(message="aborted", values=values))
