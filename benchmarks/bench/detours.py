"""Detours, in processor time: beside mplib on MotionBenchMaker's problems, and in the library cell."""

import json
import math
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import Any

import numpy as np

from ik2link_ros.config.configuration import Configuration
from ik2link_ros.config.sources import read_file, values_for
from ik2link_ros.control.settings import Settings
from ik2link_ros.motion.curves import spaced
from ik2link_ros.motion.trajectory import Trajectory
from ik2link_ros.planning.planner import plan
from ik2link_ros.planning.request import MoveRequest, Plan
from ik2link_ros.scene.obstacles import SceneObject
from ik2link_ros.scene.shapes import Block
from ik2link_ros.solver.geometry import Transform
from ik2link_ros.solver.results import Joints
from scripts.processes import ROOT

from .table import Row

PROBLEMS = ROOT.parent / "shared/cases/mbm"
ENDS = {"ur5": ("offset_link", "tool0"), "panda": ("panda_link0", "panda_link8")}
RANGES = {0.1: "mplib", 1.0: "mplib, range 1"}
"""How far its trees grow in a step: its default, and one that suits these problems better."""


def timed_plan(request: MoveRequest, start: Joints, settings: Settings) -> tuple[float, Plan | None]:
    before = time.process_time()
    result = plan(request, Trajectory.at_rest(start), settings)
    took = time.process_time() - before
    return took, result if isinstance(result, Plan) and took < settings.planning_time else None


def solve(problem: dict[str, Any], settings: Settings, copies: int = 1) -> tuple[float, float]:
    """The time and the length. Copies of the obstacles lie inside them, so that the problem stays the same."""
    objects = []
    for it in problem["boxes"] + problem["cylinders"]:
        pose = Transform.from_quaternion(tuple(it["xyz"]), it["quat_xyzw"])
        shape, size = (
            (Block.box, it["size"]) if "size" in it else (Block.cylinder, [2 * it["radius"]] * 2 + [it["height"]])
        )
        for share in (1.0 - 0.05 * k for k in range(copies)):
            objects.append(SceneObject(it["name"], shape(pose, (share * size[0], share * size[1], share * size[2]))))
    cell = replace(settings, scene=settings.scene.with_objects(objects, []))
    took, made = timed_plan(MoveRequest(Transform(), joints=tuple(problem["goal"])), tuple(problem["start"]), cell)
    if not (made and made.trajectory):
        return took, math.inf
    return took, sum(math.dist(*step) for step in pairwise(spaced(made.trajectory.path(), 500)))


def robot(name: str) -> tuple[dict[str, str], Settings, list[dict[str, Any]]]:
    files = {"urdf": str(PROBLEMS / f"{name}_spherized.urdf"), "srdf": str(PROBLEMS / f"{name}.srdf")}
    values = {"arm": "urdf", "body": "urdf", "output": "stream", "detours": True}
    settings = Configuration({**values, **files, **dict(zip(("base_link", "tip_link"), ENDS[name]))}).settings
    return files, settings, list(map(json.loads, (PROBLEMS / f"{name}.jsonl").read_text().splitlines()))


def solved(answers: list[tuple[float, float]]) -> str:
    return f"{sum(length < math.inf for _, length in answers)} of {len(answers)}"


def beside_mplib() -> Iterator[Row]:
    files, settings, problems = robot("ur5")
    command = [str(ROOT / ".venv/planners/bin/python"), str(ROOT / "benchmarks/bench/mplib_peer.py"), *files.values()]
    ours, theirs = [], {step: list[tuple[float, float]]() for step in RANGES}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        assert peer.stdin and peer.stdout
        for problem in problems:
            ours.append(solve(problem, settings))
            for step, answers in theirs.items():
                print(json.dumps(problem | {"range": step}), file=peer.stdin, flush=True)
                _, took, length = next(line for line in peer.stdout if line.startswith("answer")).split()
                answers.append((float(took), float(length)))
    tenfold = [solve(problem, settings, copies=10) for problem in problems[::4]]
    (our_time, our_length) = map(median, zip(*ours))
    for step, name in RANGES.items():
        their_time, their_length = map(median, zip(*theirs[step]))
        note = f"solved {solved(ours)}, and {solved(theirs[step])}"
        yield Row("a UR5's detour, median", our_time, name, their_time, 0.5, note)
        yield Row("its length", 1e3 * our_length, name, 1e3 * their_length, 1, unit="mrad")
    plain, crowded = (median(took for took, _ in answers) for answers in (ours[::4], tenfold))
    yield Row(
        "among ten times the obstacles", crowded, "among the problems' own", plain, note=f"solved {solved(tenfold)}"
    )

    _, settings, problems = robot("panda")
    ours = [solve(problem, settings) for problem in problems]
    note = f"solved {solved(ours)}; the slowest in {max(ours)[0]:.1f} s"
    yield Row("a Panda's detour, median", median(took for took, _ in ours), "`planning_time`", 5.0, note=note)


def in_library() -> Row:
    values = values_for(["/ik_node"], [read_file(ROOT / "config/library.yaml")])[0]
    settings, times = Configuration(values | {"detours": True}).settings, []
    arm, (lower, upper) = settings.arm, np.transpose(settings.rules.bounds)
    poses = map(tuple, np.random.default_rng(0).uniform(lower, upper, (100_000, 2)).tolist())
    allowed = (
        q for q in poses if settings.rules.posture.allows(arm.posture_at(q)) and not settings.scene.refuse_pose(q)
    )
    while len(times) < 400:
        took, made = timed_plan(MoveRequest(arm.chain.skeleton(next(allowed)).hand), next(allowed), settings)
        assert made, "no way between two allowed poses in library.yaml"
        times += [took] * made.is_detour
    slow = float(np.percentile(times, 95))
    return Row(
        "a detour in `library.yaml`, 95th percentile", slow, "the aim", 0.03, 1, f"median {median(times) * 1e3:.0f} ms"
    )


def rows() -> Iterator[Row]:
    yield in_library()
    if PROBLEMS.exists():
        yield from beside_mplib()
    else:
        print("The planning problems are not in ../shared/cases/mbm, so their rows are left out.")
