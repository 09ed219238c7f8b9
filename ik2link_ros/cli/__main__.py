"""`python -m ik2link_ros.cli`."""

import sys

from .main import main

sys.exit(main())
