"""The services of `ik_node`."""

from collections.abc import Callable
from functools import partial

from rclpy.task import Future
from std_srvs.srv import Trigger

from ..control.controller import Controller
from ..control.targets import Status, Target
from .arm_node import ArmNode
from .messages import next_stamp, stamp_text
from .quick_executor import QuickOnly


class Services:
    """`after` is called when one may have set the controller to work."""

    def __init__(self, node: ArmNode, controller: Controller, after: Callable[[], None]) -> None:
        self._node, self._controller, self._after = node, controller, after
        self.ending = False
        self._answers: dict[Target, Future] = {}
        self._last_stamp = 0
        node.create_service(Trigger, "~/stop", self._on_stop)
        node.create_service(Trigger, "~/resume", self._on_resume)
        node.create_service(Trigger, "~/cancel", self._on_cancel)
        for name, q in controller.settings.poses.items():
            target = Target(q, names=controller.settings.arm.joint_names)
            node.create_service(Trigger, f"~/go_to/{name}", partial(self._on_go_to, target), callback_group=QuickOnly())

    def on_status(self, status: Status) -> None:
        if self._answers and (answer := self._answers.pop(status.target, None)) is not None:
            words = ": ".join(filter(None, (status.outcome, status.reason, status.detail)))
            message = f"stamp {stamp_text(status.target.stamp)}, {words}"
            answer.set_result(Trigger.Response(success=status.outcome == "accepted", message=message))

    def _on_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        was_stopped, failure = self._controller.gate.stopped_by == "~/stop", self._controller.stop("~/stop")
        response.success = failure is None
        response.message = failure.detail if failure else "stopping; targets are refused until ~/resume"
        self._after()
        if not was_stopped:
            self._node.log.warning(f"~/stop: {response.message}")
        return response

    def _on_resume(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        blocked_by = "the node is shutting down" if self.ending else self._controller.resume()
        response.success = not blocked_by
        response.message = blocked_by or "taking targets; nothing moves until the next one"
        return response

    def _on_cancel(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        failure = self._controller.cancel()
        response.success, response.message = failure is None, failure.detail if failure else "no move is under way now"
        self._after()
        return response

    def _on_go_to(self, target: Target, *_: object) -> Future:
        """The answer waits for the plan."""
        self._last_stamp = next_stamp(self._last_stamp, self._node.get_clock().now().nanoseconds)
        target = target._replace(stamp=self._last_stamp)
        answer = self._answers[target] = Future()
        self._controller.on_target(target)
        self._after()
        return answer
