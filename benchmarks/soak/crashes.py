"""Processes that die or freeze in mid-move."""

import signal
from contextlib import ExitStack

from .cell import LEFT, Cell


def crashes(stack: ExitStack, short: bool) -> str:
    cell, rounds = Cell(stack, 1200), 1 if short else 5
    cell.start()
    cell.await_ready()
    for _ in range(rounds):
        cell.get_moving()
        cell.driver.send_signal(signal.SIGSTOP)
        cell.expect("aborted stale_feedback")
        cell.spin(1.5)
        cell.driver.send_signal(signal.SIGCONT)
        _recovers(cell, stopped=True)

        cell.get_moving()
        cell.driver.kill()
        cell.expect("aborted stale_feedback")
        cell.driver = cell.spawn("sim_driver", initial_positions=list(cell.watcher.q))
        cell.until(lambda: "ready" in cell.driver.output, "the drivers are back")
        _recovers(cell, stopped=True)

        cell.get_moving()
        cell.node.kill()
        cell.spin(0.5)
        # The target that it died with can have no outcome, and its stream just ends.
        cell.watcher.moving.clear()
        cell.watcher.last = None
        cell.node = cell.spawn("ik_node")
        cell.until(lambda: "ready" in cell.node.output, "the node is back")
        _recovers(cell, stopped=False)
    return f"{rounds} times each: drivers frozen, drivers killed, node killed; nothing moved until a new target"


def _recovers(cell: Cell, stopped: bool) -> None:
    """Nothing is commanded and nothing moves, until a new target; and that is served."""
    commands, q = cell.watcher.commands, cell.watcher.q
    cell.spin(2.0)
    assert cell.watcher.commands == commands, "a command came with no target"
    moved = max(abs(a - b) for a, b in zip(q, cell.watcher.q))
    assert moved < 0.05, f"the arm moved {moved:.2f} rad with no target"
    if stopped:
        cell.send(LEFT)
        cell.expect("rejected stopped")
        assert cell.call("resume").success
    cell.await_ready()
    assert cell.watcher.commands == commands, "a command came with no target"
    cell.get_moving()
    cell.expect("reached")
