"""A tool on every kind of arm, and six axes with less than the whole orientation."""

import math

import numpy as np
import pytest
from solver.reference import SEVEN, THREE_PARALLEL, H, gap

from ik2link_ros.solver import Solution, make_arm
from ik2link_ros.solver.geometry import Transform

import arms

LINKS = {"l1": 0.4, "l2": 0.25}
KINDS = {
    "two_link": ("two_link", LINKS),
    "three_link": ("three_link", {**LINKS, "l3": 0.1, "pitch": 0.3}),
    "turret": ("turret", LINKS),
    "level_wrist": ("level_wrist", {**LINKS, "l3": 0.1, "pitch": -0.4}),
    "gp7": ("gp7", {}),
    "hc10": ("hc10", {}),
    "three parallel": ("dh", THREE_PARALLEL),
    "seven": ("dh", SEVEN),
    "desk": ("urdf", arms.description("desk")),
    "palletiser": ("urdf", arms.description("palletiser")),
}
TOOL = {"tool_xyz": (0.05, -0.02, 0.12), "tool_rpy": (0.2, -0.4, 1.0)}


@pytest.mark.parametrize("name", KINDS)
def test_forward_and_targets_mean_the_hand_at_the_end_of_the_tool(name):
    kind, description = KINDS[name]
    bare, arm = make_arm(kind, **description), make_arm(kind, **description, **TOOL)
    for q in arms.inside_limits(arm, 20, margin=0.1):
        if arm.pitch_weights:
            q[-1] = arm.pitch - np.dot(arm.pitch_weights[:-1], q[:-1])
        pose = bare.forward(q) @ Transform.from_rpy(*TOOL.values()).matrix()
        assert arm.forward(q) == pytest.approx(pose, abs=1e-12)
        found = arm.solve(pose if len(q) >= 6 else pose[:3, 3], q)
        assert gap(q, found) < 1e-6
        assert all(arm.forward(one)[:3, 3] == pytest.approx(pose[:3, 3], abs=1e-9) for one, _ in found)


@pytest.mark.parametrize(
    ("name", "at_zeros"),
    [("wx200", (1, 0, 0)), ("open_manipulator_x", (1, 0, 0)), ("desk", (1, 0, 0)), ("yawing scara", (0, 0, -1))],
)
def test_the_hand_points_outward_unless_the_tool_says(name, at_zeros):
    arm = arms.arm(name)
    assert arm.forward([0] * len(arm.joint_names))[:3, :3] @ arm.hand_axis == pytest.approx(at_zeros, abs=1e-9)
    assert arms.arm(name, tool_axis=(0, 2, 0)).hand_axis == (0, 1, 0)


def six_axes(name, **more):
    return make_arm(name, **more) if name in ("gp7", "hc10") else arms.arm(name, **more)


@pytest.mark.parametrize("name", ["piper", "vx300s", "gp7"])
def test_with_a_free_orientation_every_reachable_point_is_solved_by_a_small_move(name):
    arm, moves = six_axes(name, orientation="free"), []
    for q in arms.inside_limits(arm, 20):
        point = arm.forward(q)[:3, 3]
        found = arm.closest(point, [0] * 6)
        assert isinstance(found, Solution), found
        assert arm.forward(found.q)[:3, 3] == pytest.approx(point, abs=1e-9)
        moves.append((np.linalg.norm(found.q), np.linalg.norm(q)))
    assert np.mean(moves, axis=0)[0] < 0.75 * np.mean(moves, axis=0)[1]


@pytest.mark.parametrize("name", ["gp7", "hc10", "panda"])
def test_with_axis_the_spin_is_free_and_costs_no_move(name):
    arm = six_axes(name, orientation="axis")
    for q in arms.inside_limits(arm, 10, margin=0.3):
        pose = arm.forward(q) @ Transform.about(arm.hand_axis, 2.0).matrix()
        assert arm.closest(pose, q).q == pytest.approx(q, abs=1e-6)
    pose = Transform.from_rpy((0.45, 0.1, 0.2), (math.pi, 0, H)).matrix()
    hand = arm.forward(arm.closest(pose, q).q)
    assert hand[:3, 2:] == pytest.approx(pose[:3, 2:], abs=1e-9)
