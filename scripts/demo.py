"""`make demo`: the node, simulated drivers and the book-return example, as three processes on loopback."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TIME_LIMIT = 90

# Loopback, and a domain and a namespace of its own: the demo cannot move a real arm.
NAMESPACE = ["--ros-args", "-r", f"__ns:=/demo_{os.getpid()}"]
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if name not in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")},
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    **({"ROS_LOCALHOST_ONLY": "1"} if os.environ.get("ROS_DISTRO") == "humble" else {}),
    "ROS_DOMAIN_ID": "47",
    "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])),
    "RCUTILS_CONSOLE_OUTPUT_FORMAT": "{message}",
}


def start(stack: ExitStack, *arguments: str, stderr: int | None = None) -> subprocess.Popen[str]:
    """A process that ends with the stack, or at the time limit."""
    process = subprocess.Popen([sys.executable, *arguments], env=ENVIRONMENT, stderr=stderr, text=True)
    limit = threading.Timer(TIME_LIMIT, process.kill)
    limit.start()
    stack.callback(limit.cancel)
    stack.callback(process.wait)
    stack.callback(process.terminate)
    return process


def main() -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with ExitStack() as stack:
        config = ["--params-file", str(ROOT / "config/library.yaml")]
        nodes = {
            name: start(stack, "-m", "ik2link_ros.nodes", name, *NAMESPACE, *config, stderr=subprocess.PIPE)
            for name in ("ik_node", "sim_driver")
        }
        for name, node in nodes.items():
            for line in node.stderr or ():
                print(f"{name}: {line}", end="", flush=True)
                if line.startswith("ready"):
                    break
            else:
                return 1
        print(flush=True)
        return start(stack, str(ROOT / "examples/book_return.py"), *NAMESPACE).wait()


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
