"""`python -m ik2link_ros.nodes NODE ...` runs a node from a checkout, with nothing installed."""

import sys

from . import main

name = sys.argv.pop(1) if len(sys.argv) > 1 else ""
sys.exit(main.run(name) if name in main.NODES else f"name a node: {', '.join(main.NODES)}")
