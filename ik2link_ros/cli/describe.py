"""The subcommands that only describe an arm: `fk`, `urdf`, `controllers`, `check` and `arms`."""

import math
import unicodedata
from argparse import Namespace
from itertools import chain
from typing import Any

from ..config.values import ConfigError
from ..control.settings import Settings
from ..solver import Ik2linkError, Refusal, Solution
from ..solver.factory import arm_arguments, built_in_kinds, catalogue_makers
from .judge import Judge
from .named_arm import named_arm
from .output import REFUSED, SOLVED, counted, fixed, print_table, printable, tell, to_json
from .units import Units


def fk(options: Namespace) -> int:
    judge = Judge(named_arm(options).configuration.settings, options)
    arm, (length, angle) = judge.arm, judge.units
    q = judge.joints("fk", options.q)
    hand = judge.frame_from_base @ arm.chain.skeleton(q).hand
    posture, dexterity = arm.posture_at(q), arm.dexterity_at(q)
    if options.json:
        answer = {
            "units": judge.units.names(),
            "position": list(map(length.from_si, hand.translation)),
            "rpy": list(map(angle.from_si, hand.rpy())),
            "quaternion": hand.quaternion(),
            "posture": posture,
            "dexterity": dexterity,
        }
        print(to_json(answer))
    else:
        rows = [
            ["x", "y", "z", "roll", "pitch", "yaw", "posture", "dexterity"],
            [*[length.name] * 3, *[angle.name] * 3, "", ""],
            [*map(length.show, hand.translation), *map(angle.show, hand.rpy()), posture, fixed(dexterity, 3)],
        ]
        print_table(rows, numeric=[*range(6), 7])
    # The pose is still the answer, but degrees that were read as radians should not pass unremarked.
    if joint := judge.settings.far_past_limit(q):
        tell(f"ik2link: this puts {judge.units.detail(joint)}; check the units")
    elif isinstance(refusal := judge.refuse(Solution(q, posture)), Refusal):
        tell(f"ik2link: the node would not go there ({refusal.reason}): {judge.units.detail(refusal)}")
    return SOLVED


def urdf(options: Namespace) -> int:
    from ..views.urdf import robot_description

    print(robot_description(named_arm(options).configuration.settings, options.ros2_control), end="")
    return SOLVED


def controllers(options: Namespace) -> int:
    from ..views import ros2_control

    configuration = named_arm(options).configuration
    changes = ros2_control.fitting_parameters(configuration)
    settings = configuration.changed(changes).settings
    needed = ", ".join(f"{name}: {value}" for name, value in {"output": settings.output, **changes}.items())
    print(f"# The node's parameters need {needed}.")
    print(f"# Launch it with {':='.join(ros2_control.REMAPPINGS[settings.output])}")
    print(ros2_control.controllers(settings), end="")
    return SOLVED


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


def arms(options: Namespace) -> int:
    def wanted(*texts: str) -> bool:
        return all(_plain(word) in _plain(" ".join(texts)) for word in options.words)

    built_in = {name: summary for name, summary in built_in_kinds().items() if wanted(name)}
    makers: dict[str, list[str]] = {}
    for name, maker in sorted(catalogue_makers().items(), key=lambda model: model[1]):
        if wanted(maker, name):
            makers.setdefault(maker, []).append(name)
    if options.json:
        print(to_json({"built_in": built_in, "catalogue": sorted(chain(*makers.values()))}))
    if not built_in and not makers:
        tell(f"ik2link: no arm's name or maker holds {' '.join(options.words)!r}; any other arm loads with --urdf")
        return REFUSED
    if not options.json:
        _print_arms(built_in, makers)
    return SOLVED


def _print_arms(built_in: dict[str, str], makers: dict[str, list[str]]) -> None:
    from textwrap import fill

    if built_in:
        print_table([["--arm", "with", ""], *([name, _flags(name), summary] for name, summary in built_in.items())])
    if makers:
        print("\n" * bool(built_in) + "The catalogue, six-axis models that need only --arm:")
    for maker, names in makers.items():
        print(f"\n{maker}", fill("  ".join(names), 78, initial_indent="  ", subsequent_indent="  "), sep="\n")


def _plain(text: str) -> str:
    """Its letters and digits, without accents: `IRB 2400`, `CRX-10iA` and `Staubli` are found as people write them."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.lower()) if c.isalnum())


def _flags(kind: str) -> str:
    if kind == "dh":
        return "--config"  # its lists have no flags
    needed, optional = ([f"--{name.replace('_', '-')}" for name in names] for names in arm_arguments(kind))
    return " ".join([*needed, *(f"[{flag}]" for flag in optional)])
