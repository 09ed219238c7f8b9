"""`make demo`: the node, simulated drivers and the book-return example, as three processes on loopback."""

import os
import sys
from contextlib import ExitStack

from .processes import ROOT, Process, end_on_signals, keep_to_loopback, node_command

TIME_LIMIT = 90.0


def main() -> int:
    end_on_signals()
    keep_to_loopback(domain=47)
    os.environ["RCUTILS_CONSOLE_OUTPUT_FORMAT"] = "{message}"
    namespace, config = f"/demo_{os.getpid()}", ("--params-file", ROOT / "config/library.yaml")
    with ExitStack() as stack:
        nodes = {
            name: Process(stack, node_command(name, namespace, *config), TIME_LIMIT)
            for name in ("ik_node", "sim_driver")
        }
        for name, node in nodes.items():
            node.await_ready()
            print(f"{name}: {node.output}", end="")
        print(flush=True)
        example = [sys.executable, "-m", "examples.book_return", "--ros-args", "-r", f"__ns:={namespace}"]
        return Process(stack, example, TIME_LIMIT, stdout=None, stderr=None).wait(timeout=None)


if __name__ == "__main__":
    sys.exit(main())
