"""Runs in mplib's own environment: a problem on each line in, and its processor time and length out."""

import json
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import mplib
import numpy as np
from mplib.collision_detection import fcl

# These two overlap in every pose. Ours finds that out by itself.
_ALWAYS = '<disable_collisions link1="wrist_2_link" link2="fts_robotside" reason="Default"/>'


def obstacle(thing: dict) -> fcl.FCLObject:
    shape = fcl.Box(thing["size"]) if "size" in thing else fcl.Cylinder(thing["radius"], thing["height"])
    pose = mplib.Pose(thing["xyz"], np.roll(thing["quat_xyzw"], 1))
    return fcl.FCLObject(thing["name"], pose, [fcl.CollisionObject(shape)], [mplib.Pose()])


with TemporaryDirectory() as folder:  # mplib writes beside its files
    urdf, srdf = shutil.copy(sys.argv[1], folder), Path(folder, "arm.srdf")
    srdf.write_text(Path(sys.argv[2]).read_text().replace("</robot>", f"{_ALWAYS}</robot>"))
    mplib.set_global_seed(1)
    for problem in map(json.loads, sys.stdin):
        things = list(map(obstacle, problem["boxes"] + problem["cylinders"]))
        planner = mplib.Planner(urdf, "tool0", srdf=str(srdf), objects=things).planner
        start, goals, before = np.array(problem["start"]), [np.array(problem["goal"])], time.process_time()
        status, way = planner.plan(start, goals, time=5.0, range=problem["range"], simplify=True)
        took, solved = time.process_time() - before, status == "Exact solution"
        length = np.linalg.norm(np.diff(way, axis=0), axis=1).sum() if solved else np.inf
        print("answer", took, length, flush=True)
