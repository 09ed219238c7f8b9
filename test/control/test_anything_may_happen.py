"""Random arms, rooms, targets and faults, judged by geometry that shares nothing with the controller's."""

import math
import os
import random
from contextlib import suppress
from itertools import product

import numpy as np
import pytest

from ik2link_ros.solver import Ik2linkError

from rig import SEVEN, Rig, box

SEEDS = int(os.environ.get("IK2LINK_SEEDS", "60"))


def random_cell(rng):
    kind = rng.choice(["two_link", "two_link", "three_link", "turret", "level_wrist"])
    lengths = [rng.uniform(0.15, 0.5) for _ in range(3 if kind in ("three_link", "level_wrist") else 2)]
    cell = {"arm": kind, **{f"l{k}": length for k, length in enumerate(lengths, 1)}}
    cell |= {"output": rng.choice(["stream", "stream", "goal", "trajectory"]), "line_speed": 0.5}
    cell |= {"link_radius": rng.choice([0, 0.03]), "ceiling_height": rng.uniform(0.2, 1)}
    for joint in "shoulder", "elbow":
        cell[f"joint_limits.{joint}.max_velocity"] = rng.uniform(0.5, 3)
        cell[f"joint_limits.{joint}.max_acceleration"] = rng.uniform(1, 10)
        if rng.random() < 0.5:
            cell[f"joint_limits.{joint}.min_position"] = rng.uniform(-4, -2)
            cell[f"joint_limits.{joint}.max_position"] = rng.uniform(0.5, 3)
    boxes = []
    for name in range(rng.randrange(5)):
        low = [rng.uniform(-0.8, 0.7), rng.uniform(-0.5, -0.1), rng.uniform(-0.8, 0.5)]
        boxes.append((low, np.add(low, [rng.uniform(0, 0.3), 0.6, rng.choice([0, 0.02, 0.3])]).tolist()))
        cell |= box(name, *boxes[-1])
    return cell, lengths, boxes


def clearances(cell, lengths, boxes, poses):
    """[pose, obstacle]: from 100 points on each link, by the textbook's sums of sines."""
    poses = np.array(poses)
    yaw = poses[:, :1] if cell["arm"] in ("turret", "level_wrist") else 0 * poses[:, :1]
    angles = np.cumsum(poses[:, -len(lengths) :], axis=1)
    links = np.stack([np.cos(angles) * np.cos(yaw), np.cos(angles) * np.sin(yaw), np.sin(angles)], axis=-1)
    links *= np.array(lengths)[:, None]
    ends = np.cumsum(links, axis=1)
    dots = ends[:, :, None] - links[:, :, None] * np.linspace(0, 1, 100)[:, None]
    gaps = [np.linalg.norm(dots - np.clip(dots, *corners), axis=-1).min(axis=(1, 2)) for corners in boxes]
    return np.stack([cell["ceiling_height"] - ends[..., 2].max(axis=1), *gaps], axis=1) - cell["link_radius"]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_command_is_unsafe_and_every_target_gets_one_outcome(seed):
    rng = random.Random(seed)
    while True:
        cell, lengths, boxes = random_cell(rng)
        rig = Rig(**cell)
        if clearances(cell, lengths, boxes, [rig.q]).min() > 0.01:
            break
    start, poses = rig.q, [rig.q]
    rig.put(start)
    for _ in range(80):
        event = rng.random()
        if event < 0.75:
            target = rig.hand([rng.uniform(-math.pi, math.pi) for _ in start])
            if rng.random() < 0.3:
                target = rig.hand(np.add(rig.q, [rng.uniform(-0.2, 0.2) for _ in start]))
            rig.post(*(target * rng.choice([1] * 8 + [3, math.nan])), straight=rng.random() < 0.2)
        elif event < 0.8:
            rig.stop()
        elif event < 0.83:
            rig.reports = False
        elif event < 0.85:
            rig.clock_runs = False
        elif event < 0.87:
            rig.ros_now += rng.choice([-1, 3]) * 10**9
        if rng.random() < 0.4:
            rig.reports = rig.clock_runs = True
            rig.run(0.01)
            poses.append(rig.q)
            rig.controller.resume()
        for _ in range(rng.choice([0, 1, 2, 10, 30, 100])):
            rig.run(0.01)
            poses.append(rig.q)
    rig.reports = rig.clock_runs = True
    rig.settle()

    rig.assert_one_outcome_each()
    assert "accepted" in rig.outcomes()
    commands = np.array(rig.commands or [point.q for plan in rig.plans for _, point in plan])
    lower, upper = np.transpose(rig.settings.rules.bounds)
    assert ((lower - 1e-9 <= commands) & (commands <= upper + 1e-9)).all()
    assert clearances(cell, lengths, boxes, commands).min() > 0
    if rig.settings.output == "stream":
        rig.assert_within_pace(start)
    if rig.settings.paced:
        assert clearances(cell, lengths, boxes, poses).min() > 0
    if weights := rig.arm.pitch_weights:
        assert commands @ weights == pytest.approx(np.dot(start, weights), abs=1e-7)


LARGER_ARMS = [{"arm": "gp7"}, {"arm": "hc10"}, SEVEN]


def random_drivers(rng, rig):
    """What these drivers are like from the start."""
    drivers = rig.drivers
    drivers.wraps = rig.arm.joint_names[0] == "shoulder" and rng.random() < 0.5
    drivers.delay, rig.report_every = rng.choice([0, 0, 2]), rng.choice([1, 1, 2, 5])
    rig.slowness = rng.choice([1, 1, 5])
    if rng.random() < 0.4:
        # Without from_command, the trajectory controller itself steps to its feedback with every message.
        drivers.lag, drivers.sag, drivers.from_command = rng.choice([0, 0.03]), rng.choice([0, 0.003]), True


def random_event(rng, rig):
    drivers, settings, event = rig.drivers, rig.settings, rng.random()
    if event < 0.55:
        pose = rig.arm.forward(np.add(rig.q, [rng.uniform(-1, 1) * rng.choice([0.1, 1]) for _ in rig.q]))
        straight = settings.paced and rng.random() < 0.15 and not rig.arm.takes_pose
        rig.post(*pose[:3, 3] * rng.choice([1] * 9 + [1.5]), straight=straight)
    elif event < 0.63:
        rig.stop()
    elif event < 0.68:
        name, value = rng.choice([("max_joint_move", 1.5), ("min_dexterity", 0.01), ("max_tracking_error", 0.3)])
        with suppress(Ik2linkError):
            rig.set(**{name: value})
    elif event < 0.71:
        rig.ros_now += rng.choice([-1, 3]) * 10**9
    elif event < 0.74:
        rig.freeze(rng.choice([0.05, 0.7]))
    elif settings.open_loop:
        pass  # it believes its commands, so drivers that do not obey them are outside what it promises
    elif event < 0.80:
        drivers.scaling = rng.choice([0, 0.3, 0.7])
    elif event < 0.83:
        drivers.active = False
    elif event < 0.87:
        drivers.to_lose = int(settings.output != "action")  # a goal is sent until it is answered
    elif event < 0.90:
        rig.reports = False
    elif not rig.controller.busy and rig.reports:
        rig.run(0.6)
        asked, lower, upper = drivers.asked, *np.transpose(settings.rules.bounds)
        drivers.put(np.clip(np.add(drivers.command, [rng.choice([0, 0.3]) for _ in rig.q]), lower, upper))
        rig.run(0.1)
        return asked
    return None


def allowed_step(rig):
    """One cycle at the speed limit is 0.01 rad. What may come on top is in docs/motion.md."""
    drivers = rig.drivers
    if drivers.dropped_setpoints:
        return 0.35 + 0.02
    if rig.velocities:
        return 0.02 + drivers.sag + 1e-9  # a late setpoint shares a cycle with the next
    lag = drivers.lag + 0.01 * drivers.delay
    return 0.0135 + drivers.sag + lag * (lag > 0.04)


@pytest.mark.parametrize(("seed", "action"), [*product(range(SEEDS), [False]), *product(range(SEEDS // 3), [True])])
def test_whatever_the_drivers_do_they_are_never_asked_to_step(seed, action):
    rng = random.Random(seed)
    output = rng.choice(["goal", "stream", "float_array", "trajectory", "trajectory", "trajectory"])
    output = "action" if action else output
    cell = rng.choice([{}, {}, {"arm": "turret"}, *LARGER_ARMS]) | {"output": output, "line_speed": 0.3}
    start = [rng.uniform(0.3, 0.9) for _ in Rig(**cell).q]
    rig = Rig(**cell, initial_positions=start, open_loop=rng.random() < 0.15)
    random_drivers(rng, rig)
    rig.run(0.3)
    stretches, reached = [], []
    rig.on_status = lambda status: status.outcome == "reached" and reached.append((status, rig.q))
    for _ in range(40):
        if asked := random_event(rng, rig):
            stretches.append(asked)
        rig.run(rng.choice([0, 0.01, 0.03, 0.1, 0.3, 1]))
        if rng.random() < 0.4:
            rig.reports, rig.drivers.active, rig.drivers.scaling = True, True, 1
            rig.controller.resume()
    rig.reports = True
    rig.settle()

    rig.assert_one_outcome_each()
    assert "accepted" in rig.outcomes()
    largest = max(np.abs(np.diff(asked, axis=0)).max(initial=0) for asked in (*stretches, rig.drivers.asked))
    assert largest <= allowed_step(rig)
    for status, q in reached * (not rig.settings.open_loop):
        assert math.dist(rig.hand(q), status.target.position) < 0.03
