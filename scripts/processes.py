"""Starting ROS processes so that they cannot reach a real arm, and cannot outlive their script."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def keep_to_loopback(domain: int) -> None:
    """For this process, if ROS has not started in it yet, and for all that it starts."""
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(domain)}
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


class Process:
    """It leads a process group, which ends with the stack or at a time limit. Its output is kept."""

    def __init__(self, stack: ExitStack, command: Sequence[object], limit: float, **options: object) -> None:
        self._log = stack.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
        options = {"cwd": ROOT, "stdout": self._log, "stderr": self._log, "start_new_session": True, **options}
        self._popen = subprocess.Popen(list(map(str, command)), **options)
        self.pid, self.poll, self.send_signal = self._popen.pid, self._popen.poll, self._popen.send_signal
        timer = threading.Timer(limit, self.kill)
        timer.start()
        stack.callback(timer.cancel)
        stack.callback(self.close)

    @property
    def output(self) -> str:
        return Path(self._log.name).read_text()

    def wait(self, timeout: float | None = 30.0) -> int:
        return self._popen.wait(timeout)

    def await_ready(self) -> None:
        while "ready" not in self.output:
            if self.poll() is not None:
                raise SystemExit(self.output)
            time.sleep(0.02)

    def megabytes(self, kind: str = "VmRSS") -> float:
        """Its resident memory; or, as RssAnon, the part that is its own, which the kernel cannot take back."""
        return int(Path(f"/proc/{self.pid}/status").read_text().split(f"{kind}:")[1].split()[0]) * 1.024e-3

    def processor_time(self) -> float:
        """Seconds so far, of all its threads."""
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def group_lives(self) -> bool:
        try:
            os.killpg(self.pid, 0)
        except ProcessLookupError:
            return False
        return True

    def kill(self) -> None:
        if self.group_lives():
            os.killpg(self.pid, signal.SIGKILL)
        self._popen.wait()

    def close(self) -> None:
        """Asks first, since a killed process leaves its shared memory behind."""
        try:
            self.send_signal(signal.SIGCONT)
            self.send_signal(signal.SIGINT)
            self.wait(10.0)
        finally:
            self.kill()


def node_command(node: str, namespace: str, *arguments: object, **parameters: object) -> list[object]:
    """Runs one of the package's nodes from this checkout."""
    assignments = [part for name, value in parameters.items() for part in ("-p", f"{name}:={value}")]
    ros = ["--ros-args", "-r", f"__ns:={namespace}", *arguments, *assignments]
    return [sys.executable, "-m", "ik2link_ros.nodes", node, *ros]


def end_on_signals() -> None:
    """Has SIGINT, SIGTERM and SIGHUP unwind the script, so that its processes end with it."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
