"""Many targets, too many targets, and many arms."""

import math
import random
import sys
import time
from contextlib import ExitStack

from diagnostic_msgs.msg import DiagnosticStatus

from scripts.processes import Process

from . import flooder
from .cell import Cell

# Two cores carry all of the processes here, and their crowding is not the fault under test.
_PATIENT = {"feedback_timeout": 2, "max_tracking_error": 1}


def many_targets(stack: ExitStack, short: bool) -> str:
    """Good and bad mixed, each with its one outcome, and no growth in memory."""
    count, limit, rng = (10_000, 200, random.Random(0)) if short else (1_000_000, 3600, random.Random(0))
    cell = Cell(stack, limit, **_PATIENT)
    cell.start()
    cell.await_ready()
    start, warm, place = time.monotonic(), 0.0, (0.0, 2.1)
    for sent in range(count):
        cell.until(lambda: len(cell.watcher.unanswered) < 8, "the node answers")  # its queue holds 10
        if sent % 500 == 0:
            place = rng.uniform(-0.6, 0.6), rng.uniform(1.9, 2.6)
        near = place[0] + rng.gauss(0, 0.01), place[1] + rng.gauss(0, 0.01)
        bad = (
            {"place": (math.nan, 2.0)},
            {"place": (300.0, 100.0)},
            {"place": (0.5, 2.39)},
            {"y": 0.5},
            {"age": 5},
            {"frame": f"frame_{sent}"},
        )
        cell.send(**{"place": near, **(rng.choice(bad) if rng.random() < 0.4 else {})})
        warm = cell.node.megabytes("RssAnon") if sent == count // 5 else warm
    cell.outcome()
    grown, endings = cell.node.megabytes("RssAnon") - warm, cell.watcher.endings
    assert grown < 1.0, f"memory grew by {grown:.1f} MB"
    assert endings["superseded"] > count / 10 and "rejected stopped" not in endings, endings
    return (
        f"{count:,} targets in {time.monotonic() - start:.0f} s, {cell.watcher.commands:,} commands; "
        f"its own memory {warm:.1f} MB after a fifth, then {grown:+.2f} MB; {dict(endings.most_common())}"
    )


def flood(stack: ExitStack, short: bool) -> str:
    """Ten times more than it can serve: the newest is served soon, feedback and ~/stop get through, the log is calm."""
    seconds = 6 if short else 60
    cell, delays = Cell(stack, seconds + 120, **_PATIENT), []
    cell.start()
    cell.await_ready()
    cell.watcher.knows_all_targets = False

    def time_status(status: DiagnosticStatus, info: dict[str, int]) -> None:
        """By when the node sent it. When it is read here depends on how far behind the watcher is."""
        if status.message in ("accepted", "rejected"):
            delays.append(info["source_timestamp"] * 1e-9 - float(status.values[0].value))

    cell.client.create_subscription(DiagnosticStatus, "target_status", time_status, 5000)
    lines = cell.node.output.count("\n")
    sender = Process(stack, [sys.executable, "-m", flooder.__name__, cell.namespace, seconds], seconds + 60)
    cell.until(lambda: delays, "the flood begins")
    cell.spin(seconds / 3)
    asked = time.monotonic()
    assert cell.call("stop").success
    stop_took = time.monotonic() - asked
    cell.until(lambda: not any(cell.watcher.last.velocity), "the arm rests")
    assert cell.call("resume").success
    cell.until(lambda: sender.poll() is not None, "the flood ends", seconds + 30)
    last = flooder.LAST[0], 2.55 + flooder.LAST[1]
    cell.until(lambda: math.dist(cell.watcher.hand(cell.watcher.q), last) < 1e-6, "the newest target is served")

    times, lines = int(sender.output.split()[-1]) / len(delays), cell.node.output.count("\n") - lines
    faults = [ending for ending in cell.watcher.endings if "feedback" in ending and "no_" not in ending]
    assert times >= 10, f"the flood was only {times:.1f} times what the node served"
    assert max(delays) < 1 and stop_took < 1 and not faults and lines < 2 * seconds, (max(delays), stop_took, faults)
    return (
        f"{times:.0f} times the {len(delays) / seconds:.0f} a second that it served; longest delay "
        f"{max(delays) * 1e3:.0f} ms; ~/stop answered in {stop_took * 1e3:.0f} ms; {lines} log lines in {seconds} s"
    )


def eight_arms(stack: ExitStack, short: bool) -> str:
    """Each in its own namespace. A watcher fails on the status of a target that was not sent to its arm."""
    cells = [Cell(stack, 600, **_PATIENT) for _ in range(8)]
    for cell in cells:
        cell.start()
    for cell in cells:
        cell.await_ready()
    rounds = 1 if short else 10
    for turn in range(rounds):
        places = [(-0.3 + 0.07 * ((index + 3 * turn) % 8), 2.1) for index in range(8)]
        for cell, place in zip(cells, places):
            cell.spin(0.05)
            cell.send(place)
        for cell, place in zip(cells, places):
            cell.expect("reached")
            cell.until(lambda: not any(cell.watcher.last.velocity), "all commands are seen")  # noqa: B023
            assert math.dist(cell.watcher.hand(cell.watcher.last.position), place) < 1e-9, "it went to another's place"
    return f"{8 * rounds} moves, eight at a time, each to its own arm's target"
