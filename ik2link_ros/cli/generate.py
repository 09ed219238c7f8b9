"""`ik2link urdf` and `controllers`: the files that the launch files generate."""

from argparse import Namespace

from ..views import ros2_control
from ..views.urdf import robot_description
from .named_arm import named_arm
from .output import SOLVED


def urdf(options: Namespace) -> int:
    print(robot_description(named_arm(options).configuration.settings, options.ros2_control), end="")
    return SOLVED


def controllers(options: Namespace) -> int:
    configuration = named_arm(options).configuration
    changes = ros2_control.fitting_parameters(configuration)
    settings = configuration.changed(changes).settings
    needed = ", ".join(f"{name}: {value}" for name, value in {"output": settings.output, **changes}.items())
    print(f"# The node's parameters need {needed}.")
    print(f"# Launch it with {':='.join(ros2_control.REMAPPINGS[settings.output])}")
    print(ros2_control.controllers(settings), end="")
    return SOLVED
