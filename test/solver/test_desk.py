"""Arms of four and five joints, as they are told where their hand points."""

import math

import numpy as np
import pytest
from solver.reference import FULL_SWEEP, H, checked_solutions, gap, kinematics, least_gain

from ik2link_ros.solver import Ik2linkError, make_arm
from ik2link_ros.solver.geometry import Transform

import arms

desk_arms = pytest.mark.parametrize("name", arms.DESK_ARMS)


def pointing(arm, q):
    return arm.forward(q)[:3, :3] @ arm.hand_axis


def test_a_widowx_points_its_gripper_down():
    found = arms.arm("wx200", pitch=-H).closest((0.25, 0, 0.05), [0] * 5)
    assert found.q == pytest.approx((0, 0.1201, -0.3706, -1.0801, 0), abs=1e-4)


@desk_arms
@pytest.mark.parametrize("pitch", [-H, -0.6, 0.0])
def test_a_pitch_is_held_facing_away_from_the_first_axis_and_the_roll_stays(name, pitch):
    arm, solved = arms.arm(name, pitch=pitch), 0
    assert arm.family.startswith("three parallel joints on a turning base")
    for seed in arms.inside_limits(arm, 40):
        point = arm.forward(seed)[:3, 3]
        found = arm.solve(point, seed)
        assert len({words for _, words in found}) == len(found)
        for q, words in found:
            assert kinematics(arm, [q])[0][0, :3, 3] == pytest.approx(point, abs=1e-9)
            x, y, z = pointing(arm, q)
            assert math.atan2(z, math.hypot(x, y)) == pytest.approx(pitch, abs=1e-4)
            assert np.dot((x, y), (point - arm.chain.start)[:2]) > -1e-4
            assert q[4:] == pytest.approx(seed[4:]) and words == arm.posture_at(q)
            solved += 1
    assert solved > 20


@desk_arms
@pytest.mark.parametrize("tool", [{}, {"tool_xyz": (0.01, -0.02, 0.03), "tool_rpy": (0.3, 0.2, 1)}])
def test_the_solutions_of_a_whole_pose_hold_the_joints_that_made_it(name, tool):
    arm = arms.arm(name, orientation="full", **tool)
    rows = arms.inside_limits(
        arm, 1000 if FULL_SWEEP or name in ("open_manipulator_x", "so101", "wx200") * (not tool) else 100
    )
    for q, pose, gain in zip(rows, kinematics(arm, rows)[0], least_gain(arm, rows)):
        assert gap(q, checked_solutions(arm, pose)) < (1e-6 if gain > 1e-3 else 1e-3)


@desk_arms
def test_with_axis_the_hand_points_as_the_pose_does_whatever_its_spin(name):
    arm = arms.arm(name, orientation="axis")
    for q in arms.inside_limits(arm, 50):
        pose = arm.forward(q) @ Transform.about(arm.hand_axis, 1.0).matrix()
        found = arm.closest(pose, q)
        assert found.q == pytest.approx(q, abs=0.01)
        assert pointing(arm, found.q) == pytest.approx(pointing(arm, q), abs=1e-4)
        assert arm.forward(found.q)[:3, 3] == pytest.approx(pose[:3, 3], abs=1e-9)


@desk_arms
@pytest.mark.parametrize("orientation", ["full", "axis"])
def test_a_pose_that_it_cannot_hold_is_refused_with_the_nearest_angle(name, orientation):
    arm = arms.arm(name, orientation=orientation)
    level = arms.arm(name, pitch=0.0)
    q = next(found[0].q for seed in arms.inside_limits(arm, 40) if (found := far_out(level, seed)))
    pose = arm.forward(q)
    pose[:3, :3] = Transform.from_rpy(rpy=(0, 0, 0.5)).matrix()[:3, :3] @ pose[:3, :3]
    refusal = arm.closest(pose, q)
    assert refusal.reason == "orientation" and arm.solve(pose) == []
    assert float(refusal.detail.split(" rad")[0].split()[-1]) == pytest.approx(0.5, abs=0.06)


def far_out(arm, seed):
    point = arm.forward(seed)[:3, 3]
    return arm.solve(point, seed) if math.dist(point[:2], arm.chain.start[:2]) > 0.2 else []


def test_a_scara_keeps_its_yaw_for_a_point_and_takes_the_one_of_a_pose():
    arm, q = arms.arm("yawing scara", orientation="full"), (0.3, 1.0, 0.1, -0.4)
    kept = arm.forward(arm.closest((0.2, -0.3, 0.35), q).q)
    assert kept == pytest.approx(Transform.from_rpy((0.2, -0.3, 0.35), (0, 0, 0.9)).matrix(), abs=1e-9)
    pose = Transform.from_rpy((0.2, -0.3, 0.35), (0, 0, -2)).matrix()
    assert arm.forward(arm.closest(pose, q).q) == pytest.approx(pose, abs=1e-9)
    assert arm.closest(pose @ Transform.from_rpy(rpy=(0.3, 0, 0)).matrix(), q).reason == "orientation"


@pytest.mark.parametrize(
    ("kind", "description", "words"),
    [
        ("urdf", {**arms.description("palletiser"), "pitch": 0}, "four or five joints, and this has 3"),
        ("gp7", {"pitch": 0}, "takes no pitch"),
        ("gp7", {"orientation": "some"}, "auto, full, axis, free"),
        ("gp7", {"tool_axis": (0, 0, 0)}, "must be a direction"),
        ("gp7", {"tool_xyz": (0, 0.1)}, "tool_xyz"),
        ("gp7", {"tool_rpy": (0, math.nan, 0)}, "tool_rpy"),
    ],
)
def test_what_an_arm_cannot_take_is_named(kind, description, words):
    with pytest.raises(Ik2linkError, match=words):
        make_arm(kind, **description)
