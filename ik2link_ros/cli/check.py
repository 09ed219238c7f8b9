"""`ik2link check`: what the node would make of a parameter file."""

import math
from argparse import Namespace
from typing import Any

from ..config.values import ConfigError
from ..control.settings import Settings
from ..solver import Ik2linkError
from .named_arm import named_arm
from .output import SOLVED, counted, print_table, printable, to_json
from .units import Units


def check(options: Namespace) -> int:
    try:
        configuration, label, warnings = named_arm(options, as_the_node=True)
    except Ik2linkError as error:
        if options.json:
            problems = error.problems if isinstance(error, ConfigError) else [str(error)]
            print(to_json({"ok": False, "problems": problems, "warnings": [], "parameters": {}}))
        raise
    warnings = [*warnings, *configuration.warnings()]
    parameters = {name: value for name, value in configuration.in_effect.items() if value is not None}
    if options.json:
        print(to_json({"ok": True, "problems": [], "warnings": warnings, "parameters": parameters}))
        return SOLVED

    settings, units = configuration.settings, Units.chosen(options.mm, options.degrees)
    print(printable(f"{label}: {settings.arm.family}"), end="\n\n")
    _print_joints(settings, units)
    print("\nParameters in effect, in metres, radians and seconds:")
    print_table(["", name, _as_yaml(value)] for name, value in parameters.items() if "joint_limits." not in name)
    print(f"\nThe node would start, with {counted(len(warnings), 'warning')}.")
    for warning in warnings:
        print(printable(f"warning: {warning}"))
    return SOLVED


def _print_joints(settings: Settings, units: Units) -> None:
    rows = [["joint", "unit", "min", "max", "speed (/s)", "acceleration (/s²)"]]
    limits = zip(settings.rules.bounds, settings.limits.velocity, settings.limits.acceleration)
    for name, unit, (bounds, *pace) in zip(settings.arm.joint_names, units.of_joints(settings.arm), limits):
        rows.append([name, unit.name, *("none" if math.isinf(v) else unit.show(v) for v in (*bounds, *pace))])
    print_table(rows, numeric=range(2, 6))


def _as_yaml(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_as_yaml, value))}]"
    if isinstance(value, str):
        return "(the XML itself)" if value.startswith("<") else value
    return str(value).lower() if isinstance(value, bool) else f"{value:.10g}"
