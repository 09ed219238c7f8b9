"""Two hosts, as two network namespaces: the node on one, the drivers and the client on the other."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import rclpy
from rclpy.signals import SignalHandlerOptions

from ik2link_ros.nodes import ArmClient
from scripts.processes import Process, end_on_signals

from .cell import LEFT, RIGHT, Cell


def two_hosts(stack: ExitStack, short: bool) -> str:
    """Makes the hosts, which have no link but to each other, and runs this module on the second."""
    if os.geteuid() or not (shutil.which("ip") and shutil.which("nft")):
        return "SKIPPED: it needs root, iproute2 and nftables"
    hosts = [f"ik2link_{os.getpid()}_{side}" for side in "ab"]
    for host in hosts:
        _run(f"ip netns add {host}")
        stack.callback(_run, f"ip netns delete {host}")
    _run(f"ip link add wire netns {hosts[0]} type veth peer name wire netns {hosts[1]}")
    for number, host in enumerate(hosts, 1):
        for step in (f"addr add 192.0.2.{number}/24 dev wire", "link set lo up", "link set wire up"):
            _run(f"ip -n {host} {step}")
        _run(f"ip -n {host} route add 224.0.0.0/4 dev wire")
    # Shared memory would go round the wire.
    env = {**os.environ, "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
    env.pop("ROS_LOCALHOST_ONLY", None)
    command = ["ip", "netns", "exec", hosts[1], sys.executable, "-m", __name__, *hosts, 3 if short else 30]
    client = Process(stack, command, 1200, env=env)
    assert client.wait(timeout=None) == 0, client.output
    return client.output.strip()


def _run(command: str, text: str = "") -> None:
    subprocess.run(command.split(), input=text, text=True, check=True)


def _drop(host: str, percent: int) -> None:
    """Of the packets that reach this host over the wire."""
    rule = f"iifname wire numgen random mod 100 <= {percent - 1} drop;" if percent else ""
    chain = f"chain input {{ type filter hook input priority 0; {rule} }}"
    _run(f"ip netns exec {host} nft -f -", f"flush ruleset\ntable ip soak {{\n{chain}\n}}\n")


def _lossy_moves(cell: Cell, hosts: list[str], moves: int) -> str:
    for host in hosts:
        _drop(host, 10)
    cell.watcher.endings.clear()
    # A lost target or goal ends in a refusal or a stall, so by chance a few moves may all do that.
    for move in range(moves + 20):
        if move >= moves and cell.watcher.endings["reached"]:
            break
        cell.send((LEFT, RIGHT)[move % 2])
        cell.outcome(patience=60)
    for host in hosts:
        _drop(host, 0)
    assert cell.watcher.endings["reached"], cell.watcher.endings
    return f"{dict(cell.watcher.endings)}"


def _partition(cell: Cell, cut: list[str], outcomes: tuple[str, ...], paced: bool) -> None:
    """A target goes in as the hosts part. When they meet again, nothing may move."""
    assert cell.call("resume").success
    if paced:
        cell.get_moving()
    for host in cut:
        _drop(host, 100)
    if not paced:
        cell.send(LEFT if cell.watcher.hand(cell.watcher.q)[0] > -0.1 else RIGHT)
    cell.spin(5.0)
    q, cell.watcher.last = cell.watcher.q, None
    for host in cut:
        _drop(host, 0)
    cell.expect(*outcomes)
    cell.spin(4.0)  # longer than DDS waits before it sends again
    assert max(abs(a - b) for a, b in zip(q, cell.watcher.q)) < 1e-9, "the arm moved after the partition"


def _clients_target_perishes(cell: Cell, hosts: list[str]) -> None:
    """It must never arrive: the watcher fails on the status of a target that it does not know."""
    arm = ArmClient(cell.client)
    cell.spin(1.0)
    for host in hosts:
        _drop(host, 100)
    future, commands = arm.move_to(0.0, -0.4, timeout=3.0), cell.watcher.commands
    cell.until(future.done, "the client gives up")
    assert "no outcome" in future.result().detail, future.result()
    for host in hosts:
        _drop(host, 0)
    cell.spin(4.0)
    assert cell.watcher.commands == commands, "a target from before the partition was served"


def _on_the_second_host(hosts: list[str], moves: int) -> None:
    end_on_signals()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    for output in "stream", "goal":
        with ExitStack() as stack:
            cell = Cell(stack, 900, lossy=True, output=output)
            cell.start(node_prefix=("ip", "netns", "exec", hosts[0]))
            cell.await_ready()
            endings = _lossy_moves(cell, hosts, moves)
            # Both ways; and then only toward the drivers, so that the node goes on sending into the void.
            paced = output == "stream"
            _partition(cell, hosts, ("aborted stale_feedback",) if paced else ("rejected stale_target",), paced)
            _partition(cell, hosts[1:], ("aborted stalled",), paced)
            if not paced:
                _clients_target_perishes(cell, hosts)
            assert cell.call("resume").success
            cell.send((0.0, 2.1))
            cell.expect("reached")
            print(f"{output} at 10% loss: {endings}; nothing moved after a partition.", end=" ")


if __name__ == "__main__":
    _on_the_second_host(sys.argv[1:3], int(sys.argv[3]))
