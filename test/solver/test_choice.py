import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ik2link_ros.solver import Refusal, make_arm
from ik2link_ros.solver.calibration import CalibratedArm
from ik2link_ros.solver.choice import Rules, choose
from ik2link_ros.solver.geometry import Transform
from ik2link_ros.solver.posture import PostureRule

ARM = make_arm("two_link", l1=0.4, l2=0.25)
GOAL = Transform(translation=(0.3, 0.1, 0.0))


def near(*q):
    return pytest.approx(q, abs=1e-4)


def test_the_smallest_largest_move_wins():
    assert ARM.closest((0.3, 0.1), (1.0, -2.0)).q == near(0.9968, -2.2300)
    assert ARM.closest((0.3, 0.1), (1.0, 0.1)).q == near(-0.3533, 2.2300)


def test_ties_go_to_the_smaller_squares_then_to_the_order_of_solve():
    assert ARM.closest((0.3, 0.1), (0.0, 0.0)).posture == "elbow_down"
    assert ARM.closest((0.3, 0.0), (0.0, 0.0)).posture == "elbow_up"


@given(st.floats(-20, 20), st.floats(-3.1, 3.1), st.floats(0.16, 0.64), st.floats(-4, 4))
def test_no_shift_of_any_solution_is_closer(shoulder, elbow, r, bearing):
    target = (r * math.cos(bearing), r * math.sin(bearing))
    chosen = ARM.closest(target, (shoulder, elbow)).q
    assert ARM.forward(chosen)[:2, 3] == pytest.approx(target)
    least = min(
        max(abs(q[0] + turns * math.tau - shoulder), abs(q[1] - elbow))
        for (q, _), turns in itertools.product(ARM.solve(target), range(-5, 6))
    )
    assert max(abs(chosen[0] - shoulder), abs(chosen[1] - elbow)) == pytest.approx(least, abs=2e-9)


def test_a_folded_elbow_stays_on_its_own_side():
    assert ARM.closest((0.15, 0), (0, -3.0)).q == (0.0, -math.pi)


def test_posture_wishes():
    assert ARM.closest((0.3, 0.1), (1.0, 0.1), posture="elbow_up").posture == "elbow_up"
    assert ARM.closest((0.3, 0.1), (-2.5, -0.1)).posture == "elbow_down"
    assert ARM.closest((0.3, 0.1), (-2.5, -0.1), posture="keep").posture == "elbow_up"
    assert ARM.closest((0.65, 0), (1, 1), posture="elbow_up").posture == "stretched"


@pytest.mark.parametrize("posture", ["up", "", "front", "elbow_up elbow_down", "any elbow_up", None])
def test_a_bad_wish_raises(posture):
    with pytest.raises(ValueError, match="posture"):
        ARM.closest((0.3, 0.1), (0, 0), posture=posture)


def test_the_refusal_is_that_of_the_solution_that_got_farthest():
    only_down = [(-math.inf, math.inf), (0.0, 3.0)]
    assert choose(ARM, GOAL, (0, 1), Rules([(2, 3), (0, 3)])).reason == "joint_limits"
    assert choose(ARM, GOAL, (0, 1), Rules(only_down, PostureRule.like("elbow_up"))).reason == "posture"
    assert choose(ARM, GOAL, (0, 1), Rules(only_down, min_dexterity=0.9)).reason == "singular"
    assert choose(ARM, GOAL, (0, 1), Rules(only_down), lambda q: Refusal("keep_out", "")).reason == "keep_out"


def test_a_blocked_way_makes_the_other_way_round_a_candidate():
    def veto(q):
        return Refusal("path_blocked", "") if q[0] > -1 else None

    assert choose(ARM, GOAL, (0, 1), Rules(ARM.chain.bounds), veto).q == near(0.9968 - math.tau, -2.2300)


def test_a_calibrated_arm_is_the_same_arm_in_other_numbers():
    driven = CalibratedArm(ARM, ("a", "b"), (-1.0, -1.0), (0.5, 2.0))
    assert driven.forward((0.5 - 0.3, 2.0 - 1.1)) == pytest.approx(ARM.forward((0.3, 1.1)))
    assert driven.chain.bounds[1] == (2.0 - math.pi, 2.0 + math.pi)
    assert driven.closest((0.3, 0.1), (-0.5, 4.0)) == (near(0.5 - 0.9968, 2.0 + 2.2300), "elbow_up")
