from pathlib import Path

from ik2link_ros.config.parameters import PARAMETERS


def shown(default):
    if isinstance(default, tuple):
        return f"[{', '.join(map(shown, default))}]"
    return f"{default:g}" if isinstance(default, float) else str(default).lower()


def table():
    rows = ["| name | default | value | |", "| --- | --- | --- | --- |"]
    for it in PARAMETERS:
        name = f"`{it.name}`" + "\\*" * it.live
        default = it.otherwise if it.default is None else f"`{shown(it.default)}`"
        rows.append(f"| {name} | {default} | {it.kind}{f' ({it.unit})' * bool(it.unit)} | {it.description} |")
    return "\n".join(rows)


def test_the_reference_has_the_table_of_parameters():
    print(table())
    assert f"-->\n{table()}\n<!--" in (Path(__file__).parents[2] / "docs/reference.md").read_text(encoding="utf-8")
