"""`python -m benchmarks.soak.flooder NAMESPACE SECONDS` sends targets as fast as it can, and then a last one."""

import math
import struct
import sys
import time

import rclpy
from geometry_msgs.msg import Point, PointStamped
from rclpy.duration import Duration
from rclpy.serialization import serialize_message

LAST = (0.1, -0.45)
"""In the base frame."""


def main(namespace: str, seconds: float) -> None:
    rclpy.init(args=[])
    publisher = rclpy.create_node("flooder", namespace=namespace).create_publisher(PointStamped, "target", 10)
    points = [Point(x=0.2 * math.sin(k / 10), y=-0.45 if k % 4 else -9.0) for k in range(63)]
    # Serialised once, with the stamp written in as each is sent: making a message would be the bottleneck.
    wires = [serialize_message(PointStamped(point=point)) for point in (*points, Point(x=LAST[0], y=LAST[1]))]

    def send(wire: bytes) -> None:
        publisher.publish(wire[:4] + struct.pack("<iI", *divmod(time.time_ns(), 10**9)) + wire[12:])

    while not publisher.get_subscription_count():
        time.sleep(0.05)
    sent, end = 0, time.monotonic() + seconds
    while time.monotonic() < end:
        send(wires[sent % len(points)])
        sent += 1
    send(wires[-1])
    publisher.wait_for_all_acked(Duration(seconds=10))
    print(sent)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
