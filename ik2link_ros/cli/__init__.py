"""The `ik2link` command: questions about an arm, answered without a robot and without ROS."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads only slow the small products of planning
