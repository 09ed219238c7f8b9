"""Other frames than the arm's own, through tf2."""

from rclpy.clock import JumpThreshold
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.time import Time
from tf2_ros import Buffer, TransformException, TransformListener

from ..solver.geometry import Transform
from .messages import nanoseconds, vector, xyzw


class TfTree:
    def __init__(self, node: Node) -> None:
        self._buffer = Buffer()
        self._listener = TransformListener(self._buffer, node)
        # After simulated time jumps back, tf would drop all that is new as too old.
        back = JumpThreshold(min_forward=None, min_backward=Duration(nanoseconds=-1), on_clock_change=False)
        self._on_jump = node.get_clock().create_jump_callback(back, post_callback=lambda _: self._buffer.clear())

    def lookup(self, into: str, frame: str, stamp: int) -> tuple[Transform, int] | str:
        try:
            found = self._buffer.lookup_transform_core(into, frame, Time(nanoseconds=stamp))
            transform = Transform.from_quaternion(vector(found.transform.translation), xyzw(found.transform.rotation))
        except (TransformException, ValueError) as error:
            return str(error).strip()
        return transform, nanoseconds(found.header.stamp)
