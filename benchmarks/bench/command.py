"""The `ik2link` command: how soon it answers, and how it grows with its input."""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from scripts.processes import ROOT

from .table import Row, race

IK2LINK = (sys.executable, "-m", "ik2link_ros.cli")
LINKS = ("--l1", "0.4", "--l2", "0.25")
# Or the ROS wheels would start each Python twice, which would flatter the ratio.
ENVIRONMENT = {**os.environ, "_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1"}
ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)


def run(*command: object, output: Path = Path(os.devnull)) -> tuple[float, float]:
    """Its seconds, and its peak memory in MB."""
    start, peak = time.perf_counter(), 0.0
    with output.open("w") as file:
        process = subprocess.Popen(
            list(map(str, command)), cwd=ROOT, env=ENVIRONMENT, stdout=file, stderr=subprocess.DEVNULL
        )
    # The kernel's own account of a child would include this process, of which it began as a copy.
    while output.name != "null" and process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = int(status.split("VmHWM:")[1].split()[0]) * 1.024e-3 if "VmHWM" in status else peak
        time.sleep(0.02)
    assert process.wait() == 0, f"{command} failed"
    return time.perf_counter() - start, peak


def csv_cost(folder: Path, count: int) -> tuple[float, float]:
    rng, targets, answers = random.Random(0), folder / "targets.csv", folder / "answers.csv"
    with targets.open("w") as file:
        file.write("shelf,x,y\n")
        file.writelines(f"s{n},{rng.uniform(0.2, 0.45):.4f},{rng.uniform(-0.45, 0.45):.4f}\n" for n in range(count))
    cost = run(*IK2LINK, "solve", "--csv", targets, *LINKS, output=answers)
    with answers.open() as file:
        assert sum("elbow_" in line for line in file) == count, "a row was not solved"
    return cost


def rows() -> Iterator[Row]:
    commands = (*IK2LINK, "solve", 0.3, 0.1, *LINKS), (sys.executable, "-c", "import numpy")
    ours, numpy = race(*((lambda command: run(*command), [command]) for command in commands), rounds=31)
    yield Row("`ik2link solve`, two links", ours, "`import numpy`", numpy, 2)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (tenth_time, tenth_peak), (whole_time, whole_peak) = csv_cost(folder, 100_000), csv_cost(folder, 1_000_000)
        yield Row("a file of 1,000,000 targets", whole_time, "of 100,000", tenth_time)
        yield Row("its peak memory", whole_peak, "the limit", 200, 1, f"{tenth_peak:.0f} MB for 100,000", "MB")
        reach = *IK2LINK, "reach", "--config", "config/library.yaml", "-o", folder / "map.png", "--cells"
        run(*reach, 100)  # Matplotlib builds its font cache the first time
        yield Row("a map of 1,000,000 cells", run(*reach, 1_000_000)[0], "of 100,000", run(*reach, 100_000)[0])
