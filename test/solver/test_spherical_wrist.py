import math
from dataclasses import replace

import numpy as np
import pytest
from solver.reference import PUMA, catalogue_urdf, checked_solutions, gap, kinematics

from ik2link_ros.solver import make_arm
from ik2link_ros.solver.chain import Chain
from ik2link_ros.solver.geometry import Transform
from ik2link_ros.solver.recognition import recognise

GP7 = make_arm("GP7")
TOOL_DOWN = Transform.from_rpy((0.4, 0.1, 0.3), (math.pi, 0, 0)).matrix()
STRAIGHT = math.atan2(0.44, 0.04)


def test_the_published_example():
    found = checked_solutions(GP7, TOOL_DOWN)
    assert np.degrees(found[0].q) == pytest.approx((14.036, -8.450, -21.471, 0, -76.978, -14.036), abs=1e-3)
    assert [words for _, words in found] == [
        f"{side} {elbow} {wrist}"
        for side in ("front", "back")
        for elbow in ("elbow_up", "elbow_down")
        for wrist in ("no_flip", "flip")
    ]


def test_a_catalogue_arm_has_the_makers_frames_and_limits():
    assert GP7.joint_names == tuple(f"joint_{number}" for number in range(1, 7))
    assert GP7.mount_from_base == Transform(translation=(0, 0, 0.33))
    assert GP7.forward([0] * 6)[:3, 3] == pytest.approx((0.56, 0, 0.485))
    second = GP7.chain.joints[1]
    assert np.degrees((second.lower, second.upper, second.max_velocity)) == pytest.approx((-65, 145, 315))


def test_families_are_told_apart_by_geometry():
    families = {name: make_arm(name).family for name in ("gp8", "irb2400", "kr13_r900_3", "hc10", "crx10ia", "ur3e")}
    assert [name for name in families if "spherical" in families[name]] == ["gp8", "irb2400", "kr13_r900_3"]
    assert [name for name in families if "offset" in families[name]] == ["hc10", "crx10ia"]
    assert "three parallel" in families["ur3e"]
    assert make_arm("dh", **PUMA).family == GP7.family


@pytest.mark.parametrize("digits", [2, 4, 7, 11])
def test_rounded_angles_leave_a_spherical_wrist_with_exact_solutions(digits):
    arm, q = make_arm("urdf", urdf=catalogue_urdf("ar2010", digits)), (0.3, -0.2, -0.5, 0.7, -1.1, 0.4)
    found = checked_solutions(arm, arm.forward(q))
    assert arm.family == GP7.family
    assert len({words for _, words in found}) == len(found) == 8
    assert gap(q, found) < 1e-9


@pytest.mark.parametrize("seed", range(10))
def test_flipped_axes_odd_zeros_a_tilted_base_and_a_tool_change_only_the_numbers(seed):
    generator = np.random.default_rng(seed)
    signs, zeros = generator.choice((-1.0, 1.0), 6), generator.uniform(-3, 3, 6)
    tilt, tool = (Transform.from_rpy(*generator.uniform(-1, 1, (2, 3))) for _ in range(2))
    joints = [
        replace(joint, origin=joint.origin @ joint.motion(zero), axis=tuple((sign * np.array(joint.axis)).tolist()))
        for joint, sign, zero in zip(GP7.chain.joints, signs, zeros.tolist())
    ]
    joints[0] = replace(joints[0], origin=tilt @ joints[0].origin)
    arm = recognise(Chain(joints, GP7.chain.last_from_hand @ tool))
    pose = tilt.matrix() @ TOOL_DOWN @ tool.matrix()
    found = checked_solutions(arm, pose)
    assert arm.most_solutions == len(found) == 8
    assert all(gap(signs * (q - zeros), found) < 1e-9 for q, _ in GP7.solve(TOOL_DOWN))
    assert all(gap(q, found) < 1e-9 for q in arm.solve_batch([pose]).q[0])


def test_a_wrist_on_the_first_axis_leaves_that_joint_at_its_seed():
    pose = Transform.from_rpy((0, 0, 0.5), (math.pi, 0, 0)).matrix()
    found = checked_solutions(GP7, pose, seed=(0.7, 0, 0, 0, 0, 0))
    assert [q[0] for q, _ in found] == pytest.approx([0.7] * 4)
    assert found[0].posture == "elbow_up no_flip"
    assert GP7.dexterity(found[0].q) < 1e-12


def test_a_singular_pose_leaves_out_the_word_that_is_undecided():
    assert GP7.posture_at((0, 0.5, STRAIGHT, 0, -1, 0)) == "front stretched no_flip"
    assert GP7.posture_at((0, 0.5, STRAIGHT - math.pi, 0, 1, 0)) == "front folded flip"
    assert GP7.posture_at((0, 0, 0, 0, 0, 0)) == "front elbow_up"


def test_dexterity_is_zero_at_elbow_and_wrist_and_near_one_at_best():
    assert GP7.dexterity((0, 0.5, STRAIGHT, 0, -1, 0)) < 1e-12
    assert GP7.dexterity((0, 0.5, 0, 0, 0, 0)) < 1e-12
    assert 0.9 < max(map(GP7.dexterity, np.random.default_rng(0).uniform(-3, 3, (1000, 6)))) <= 1.0


@pytest.mark.parametrize("bend", [1e-4, 1e-7, 1e-9, 1e-10, 1e-13])
def test_a_wrist_nearly_in_line_is_still_exact(bend):
    found = checked_solutions(GP7, GP7.forward((0.3, 0.2, -0.4, 0.9, bend, -0.5)))
    assert min(math.dist(q[:3], (0.3, 0.2, -0.4)) for q, _ in found) < 1e-12


def test_a_thousand_points_with_no_orientation_do_not_turn_the_hand():
    q = GP7.solve(TOOL_DOWN)[0].q
    for point in np.random.default_rng(0).uniform((0.3, -0.2, 0.0), (0.5, 0.2, 0.3), (1000, 3)):
        q = GP7.closest(point, q).q
    assert GP7.forward(q)[:3, :3] == pytest.approx(TOOL_DOWN[:3, :3], abs=1e-10)


def test_a_long_batch_is_exact_throughout():
    poses = kinematics(GP7, np.random.default_rng(0).uniform(-3, 3, (2500, 6)))[0]
    q, valid = GP7.solve_batch(poses)
    assert valid.any(axis=1).all()
    assert ((-math.pi < q) & (q <= math.pi)).all()
    assert np.abs(kinematics(GP7, q[valid])[0] - poses[np.nonzero(valid)[0]]).max() < 1e-9


def test_a_wrist_inside_the_sideways_offset_is_refused():
    refusal = make_arm("dh", **PUMA).closest((0.05, 0, 1.0), [0] * 6)
    assert "0.050 m from the first axis, and cannot be under 0.150 m" in refusal.detail


@pytest.mark.parametrize(
    ("diagonal", "cause"),
    [
        ((0, 0, 0, 1), "no rotation"),
        ((1, 1, -1, 1), "no rotation"),
        ((1.1, 1, 1, 1), "no rotation"),
        ((1e200, 1, 1, 1), "no rotation"),
        ((1, 1, 1, 0), "last row"),
        ((1, math.nan, 1, 1), "finite"),
    ],
)
def test_a_matrix_that_is_no_pose_raises(diagonal, cause):
    matrix = np.diag(diagonal).astype(float)
    with pytest.raises(ValueError, match=cause):
        GP7.solve(matrix)
    with pytest.raises(ValueError, match=cause):
        GP7.solve_batch([TOOL_DOWN, matrix])


def test_a_quaternion_of_zeros_raises_and_one_typed_to_three_digits_is_normalised():
    with pytest.raises(ValueError, match="quaternion"):
        Transform.from_quaternion((0.4, 0.1, 0.3), (0, 0, 0, 0))
    pose = Transform.from_quaternion((0.4, 0.1, 0.3), (0, 0.707, 0, 0.707)).matrix()
    assert len(checked_solutions(GP7, pose)) == 8


def test_a_point_needs_a_seed():
    with pytest.raises(ValueError, match="seed"):
        GP7.solve((0.4, 0.1, 0.3))
    with pytest.raises(ValueError, match="4x4"):
        GP7.solve_batch([(0.4, 0.1, 0.3)])
