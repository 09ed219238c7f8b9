"""`make soak`: real processes over real DDS, under load and faults, with a watcher of its own."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "test"))  # for the tests' own fake_drivers
