import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ik2link_ros.solver import make_arm, two_link_ik

# Computed at 60 digits.
CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "data/two_link.jsonl").read_text().splitlines()]
ARM = make_arm("two_link", l1=0.4, l2=0.25)
lengths = st.floats(0.01, 10)
angles = st.floats(-math.pi, math.pi)


def tip(l1, l2, t1, t2):
    return l1 * math.cos(t1) + l2 * math.cos(t1 + t2), l1 * math.sin(t1) + l2 * math.sin(t1 + t2)


@pytest.mark.parametrize("case", CASES, ids=lambda case: "{l1},{l2},{x},{y}".format(**case))
def test_reference_cases(case):
    found = two_link_ik(case["l1"], case["l2"], case["x"], case["y"])
    assert found == [pytest.approx(tuple(pair), abs=1e-9, rel=0) for pair in case["solutions"]]
    assert all(type(pair) is tuple and {type(t) for t in pair} == {float} for pair in found)


@given(lengths, lengths, angles, angles)
def test_every_solution_reaches_the_target(l1, l2, t1, t2):
    target = tip(l1, l2, t1, t2)
    found = two_link_ik(l1, l2, *target)
    assert len(found) == 1 or found[0][1] < 0 < found[1][1]
    for pair in found:
        assert -math.pi < pair[0] <= math.pi
        assert math.dist(tip(l1, l2, *pair), target) < 1.001e-9


@given(angles, angles)
def test_forward_agrees_with_the_textbook(t1, t2):
    pose = ARM.forward((t1, t2))
    assert pose[:, 3] == pytest.approx((*tip(0.4, 0.25, t1, t2), 0, 1))
    assert pose[:3, 0] == pytest.approx((math.cos(t1 + t2), math.sin(t1 + t2), 0))
    assert ARM.dexterity((t1, t2)) == abs(math.sin(t2))


def test_a_target_on_the_shoulder_leaves_the_shoulder_free():
    assert two_link_ik(1, 1, 0, 0) == [(0.0, math.pi)]
    assert make_arm("two_link", l1=1, l2=1).solve((0, 0), seed=(0.7, 1)) == [((0.7, math.pi), "folded")]


@pytest.mark.parametrize("bad", [0, -1, math.nan, math.inf, True, "0.4", None, 10**400])
def test_a_bad_length_raises(bad):
    with pytest.raises(ValueError, match="l1"):
        two_link_ik(bad, 0.25, 0.3, 0.1)
    with pytest.raises(ValueError, match="l2"):
        make_arm("two_link", l1=0.4, l2=bad)


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
def test_a_number_that_is_not_finite_raises(bad):
    for call in (
        lambda: two_link_ik(0.4, 0.25, 0.3, bad),
        lambda: ARM.solve((bad, 0)),
        lambda: ARM.solve((0.3, 0), seed=(0, bad)),
        lambda: ARM.closest((0.3, 0), (bad, 0)),
        lambda: ARM.forward((bad, 0)),
    ):
        with pytest.raises(ValueError, match="finite"):
            call()


def test_a_target_is_a_point_or_a_pose():
    pose = np.eye(4)
    pose[:2, 3] = 0.3, 0.1
    assert ARM.solve(pose) == ARM.solve((0.3, 0.1)) == ARM.solve([0.3, 0.1, 0])
    assert [solution.posture for solution in ARM.solve(pose)] == ["elbow_up", "elbow_down"]
    with pytest.raises(ValueError, match="point"):
        ARM.solve((1, 2, 3, 4))


def test_a_point_off_the_plane_has_no_solution():
    assert ARM.solve((0.3, 0.1, 0.001)) == []
    assert ARM.closest((0.3, 0.1, 0.001), (0, 0)).reason == "off_plane"
