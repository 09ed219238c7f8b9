import math

import numpy as np
import pytest
from solver.reference import FULL_SWEEP, SEVEN, H, gap, joint, robot, shared_arm

from ik2link_ros.solver import Refusal, Solution, make_arm
from ik2link_ros.solver.choice import Rules, choose
from ik2link_ros.solver.geometry import Transform

SWING = '<limit lower="-2" upper="2"/>'
SCARA = make_arm(
    "urdf",
    urdf=robot(
        joint("a", "base_link", "one", more=SWING),
        joint("b", "one", "two", xyz="0.4 0 0", more=SWING),
        joint("c", "two", "three", "prismatic", xyz="0.3 0 0", more='<limit lower="0" upper="5"/>'),
    ),
)
ARMS = {
    "sliding": SCARA,
    "seven": make_arm("dh", **SEVEN),
    "five": make_arm("dh", a=[0, 0.3, 0.3, 0, 0], alpha=[H, 0, 0, H, 0], d=[0.2, 0, 0, 0, 0.1]),
    "six in a plane": make_arm("dh", a=[0.1] * 6, alpha=[0] * 6, d=[0] * 6),
    "one": make_arm("dh", a=[0.5], alpha=[0], d=[0.1]),
}


@pytest.mark.parametrize("name", [*ARMS, "panda", "scara", "open_manipulator_x", "rrbot"])
def test_reachable_targets_are_solved_inside_the_limits_from_a_random_seed(name):
    arm, generator = ARMS.get(name) or shared_arm(name), np.random.default_rng(0)
    lower, upper = np.clip(arm.chain.bounds, -7, 7).T
    compared = np.s_[:3, :] if arm.takes_pose else np.s_[:3, 3]
    solved = []
    for _ in range(1000 if FULL_SWEEP or name not in ARMS else 200):
        pose = arm.forward(generator.uniform(lower, upper))
        answer = arm.closest(pose, generator.uniform(lower, upper))
        solved.append(isinstance(answer, Solution))
        if solved[-1]:
            assert all(low <= value <= high for value, (low, high) in zip(answer.q, arm.chain.bounds))
            assert np.abs(arm.forward(answer.q) - pose)[compared].max() < 1e-9
    assert np.mean(solved) >= 0.995


def test_a_sliding_joint_is_never_wrapped():
    assert SCARA.solve(SCARA.forward((0.3, 1, 4.5)))[0].q[2] == pytest.approx(4.5)


def test_the_search_is_repeatable_and_an_arm_on_its_target_stays():
    arm, q = ARMS["seven"], (0.1, 0.5, -0.3, 1.2, 0.4, -0.8, 0.2)
    assert arm.solve(arm.forward(q)) == arm.solve(arm.forward(q)) != []
    assert arm.closest(arm.forward(q), q).q == q


def test_small_steps_of_the_target_make_small_steps_of_the_joints():
    arm, q = ARMS["seven"], (0.1, 0.5, -0.3, 1.2, 0.4, -0.8, 0.2)
    pose = arm.forward(q)
    for _ in range(100):
        pose[2, 3] -= 0.002
        found = arm.solve(pose, q)
        assert gap(q, found) < 0.02
        assert gap(arm.closest(pose, q).q, found) < 1e-12
        q = found[0].q


def test_solve_follows_a_line_past_a_limit_and_closest_does_not():
    seed, past = (1.99, -1.0, 0.2), (2.02, -1.0, 0.2)
    assert gap(past, SCARA.solve(SCARA.forward(past), seed)) < 1e-9
    assert SCARA.closest(SCARA.forward(past), seed).q[1] == pytest.approx(1.0)


def test_a_veto_brings_further_offers_within_the_bounds_given():
    goal = Transform(translation=tuple(SCARA.forward((0.3, 1, 0.2))[:3, 3].tolist()))

    def veto(q):
        return Refusal("keep_out", "") if q[1] > 0 else None

    assert choose(SCARA, goal, (0.3, 1, 0), Rules(SCARA.chain.bounds), veto).q[1] == pytest.approx(-1)
    assert choose(SCARA, goal, (0.3, 1, 0), Rules([(-2, 2), (0, 2), (0, 1)]), veto).reason == "keep_out"


def test_giving_up_is_not_called_out_of_reach():
    assert SCARA.closest((0.05, 0, 0.1), (0, 0, 0)).reason == "not_found"
    assert SCARA.solve((0.7 + 1e-8, 0, 0.1)) == []
    assert SCARA.closest((9, 0, 0), (0, 0, 0)).reason == "out_of_reach"
    assert SCARA.closest((1e308, 1e308, 0), (0, 0, 0)).reason == "out_of_reach"


def test_a_half_turn_of_the_hand_is_not_mistaken_for_none():
    arm, q = ARMS["seven"], (0.1, 0.5, -0.3, 1.2, 0.4, -0.8, 0.0)
    pose = arm.forward((*q[:6], math.pi))
    assert arm.forward(arm.closest(pose, q).q) == pytest.approx(pose, abs=1e-9)


def test_a_chain_that_stays_in_a_plane_says_so():
    arm = make_arm("dh", a=[0.3, 0.2, 0.1], alpha=[0, math.pi, 0], d=[0.1, 0, 0])
    assert arm.plane == ((0, 0, 1), pytest.approx(0.1))
    assert arm.closest((0.3, 0, 0.2), (0, 0, 0)).reason == "off_plane"
    assert arm.dexterity((0, 0, 0)) < 1e-12 < 0.5 < arm.dexterity((0, 1.2, -0.5))
    assert SCARA.plane is None


def test_a_batch_takes_points_or_poses():
    pose = SCARA.forward((0.3, 1, 0.2))
    assert SCARA.solve_batch([pose[:3, 3], (9, 0, 0)]).valid.tolist() == [[True], [False]]
    assert tuple(SCARA.solve_batch([pose]).q[0, 0]) == SCARA.solve(pose)[0].q
    with pytest.raises(ValueError, match="list of points"):
        SCARA.solve_batch((0.3, 0.1, 0.2))
