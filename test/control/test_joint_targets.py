import math

import pytest

from rig import Rig, box, near

LIMITS = {"joint_limits.elbow.min_position": -2.0, "joint_limits.elbow.max_position": 2.0}


@pytest.mark.parametrize("output", ["goal", "stream", "trajectory", "action"])
def test_the_arm_goes_to_just_these_values_whatever_the_rules_for_solutions(output):
    rig = Rig(at=(0, 1), output=output, max_joint_move=0.1, posture="elbow_down", min_dexterity=0.5)
    assert rig.send_joints(-0.1, 4.0, names=("elbow", "shoulder")).plan.solution.q == (4.0, -0.1)
    assert rig.settle().outcome == "reached" and rig.q == near(4.0, -0.1, within=0.01)


def test_a_joint_that_is_left_out_stays_and_does_not_sag_away():
    rig = Rig(at=(0.3, 1), output="stream")
    rig.drivers.sag = 0.004
    for value in (0.5, 1.0) * 5:
        rig.send_joints(value, names=("elbow",))
        assert rig.settle().outcome == "reached"
    assert rig.q == near(0.3, 1.0, within=0.01)


def test_a_value_a_hair_past_its_limit_is_on_it():
    rig = Rig(at=(0, 1), **LIMITS)
    assert rig.send_joints(0, 2 + 9e-7).outcome == "accepted" and rig.commands == [(0, 2)]


@pytest.mark.parametrize(
    ("values", "names", "reason", "words"),
    [
        ((0, 2.00001), None, "joint_limits", "elbow would be at 2.0000"),
        ((0, math.nan), None, "invalid_target", "elbow at nan"),
        ((0, 1), (), "invalid_target", "0 names and 2 positions"),
        ((), (), "invalid_target", "The joints are shoulder, elbow"),
        ((0,), None, "invalid_target", "2 names and 1 positions"),
        ((0, 1), ("shoulder", "wrist"), "invalid_target", "'wrist', which is no joint"),
        ((0, 1), ("elbow", "elbow"), "invalid_target", "'elbow' twice"),
        ((90, 1), None, "invalid_target", "is that in degrees?"),
        ((-1e300, 1), None, "invalid_target", "over 4 turns"),
        ((1.5, 0), None, "keep_out", "keep-out 'lamp'"),
        ((3, 0), None, "path_blocked", "or set detours and a paced output"),
    ],
)
def test_a_bad_joint_target_moves_nothing_and_says_why(values, names, reason, words):
    rig = Rig(at=(0, 0), **LIMITS, **box("lamp", [-0.1, -1, 0.5], [0.1, 1, 0.7]))
    status = rig.send_joints(*values, names=names)
    assert (status.outcome, status.reason) == ("rejected", reason) and words in status.detail
    assert not rig.commands
