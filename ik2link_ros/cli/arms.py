"""`ik2link arms`: the built-in arms and the catalogue."""

import unicodedata
from argparse import Namespace
from itertools import chain
from textwrap import fill

from ..solver.factory import arm_arguments, built_in_kinds, catalogue_makers
from .output import REFUSED, SOLVED, print_table, tell, to_json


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
