"""The shelving example, with MuJoCo as the drivers and as the judge."""

import os
import runpy
import sys
import time
from contextlib import ExitStack

import rclpy
import yaml
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from scripts.processes import ROOT, Process, node_command

CONFIG, EXAMPLE = ROOT / "config/shelving.yaml", ROOT / "examples/shelve_books.py"


def shelving(stack: ExitStack, short: bool) -> str:
    from .physics import JOINTS, Physics

    job, namespace = runpy.run_path(str(EXAMPLE)), f"/soak_{os.getpid()}_shelving"
    count, size = 3 if short else job["BOOKS"], job["SIZE"]
    starts = [job["on_cart"](k) for k in range(job["BOOKS"])]
    physics = Physics(yaml.safe_load(CONFIG.read_text())["/**"]["ros__parameters"], size, starts)

    def on_command(message: JointState) -> None:
        physics.data.ctrl[:] = [message.position[message.name.index(name)] for name in JOINTS]

    def on_scene(scene: MarkerArray) -> None:
        physics.hold(next((it.ns for it in scene.markers if it.header.frame_id == "hand"), ""))

    def on_cycle() -> None:
        # A busy machine slows the simulation down, and does not make it jump.
        physics.run_until(min(time.monotonic() - began, physics.data.time + 0.05))
        feedback.publish(JointState(name=JOINTS, position=physics.data.qpos[:3].tolist()))

    node, executor = rclpy.create_node("mujoco", namespace=namespace), SingleThreadedExecutor()
    stack.callback(node.destroy_node)
    executor.add_node(node)
    node.create_subscription(JointState, "joint_commands", on_command, 1)
    node.create_subscription(MarkerArray, "ik_node/scene", on_scene, 1)
    feedback, began = node.create_publisher(JointState, "joint_states", 10), time.monotonic()
    node.create_timer(0.01, on_cycle)

    limit = 120 + 30 * count
    Process(stack, node_command("ik_node", namespace, "--params-file", CONFIG, feedback_timeout=2), limit)
    command = [sys.executable, "-m", "examples.shelve_books", count, "--ros-args", "-r", f"__ns:={namespace}"]
    example = Process(stack, command, limit)
    while example.poll() is None:
        executor.spin_once(0.1)
        assert not physics.touch, physics.touch

    assert example.poll() == 0, example.output
    ends = [job["on_shelf"](k) if k < count else start for k, start in enumerate(starts)]
    worst = max(physics.miss(f"book_{k}", place, size[2]) for k, place in enumerate(ends))
    assert worst < 0.005, f"a book is {worst * 1e3:.1f} mm from its place"
    return (
        f"{count} of {count} books in {physics.data.time:.0f} s, with no contact, each within {worst * 1e3:.1f} mm; "
        f"the servos trailed by up to {physics.most_lag:.3f} rad"
    )
