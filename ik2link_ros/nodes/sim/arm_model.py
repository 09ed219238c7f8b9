"""`arm_model`: keeps the URDF of the package's own robot_state_publisher in step with the ik_node's live parameters."""

from collections.abc import Sequence
from typing import Any

from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from ...config.sources import Source
from ...views.urdf import robot_description
from ..arm_node import ArmNode
from ..messages import MODEL_PUBLISHER
from .description_relay import DescriptionRelay
from .parameter_mirror import ParameterMirror
from .service_caller import ServiceCaller


class ArmModel(ArmNode):
    def __init__(self, sources: Sequence[Source]) -> None:
        super().__init__("arm_model", sources)
        self._description = robot_description(self.configuration.settings)
        self._update = ServiceCaller(self, SetParameters, f"{MODEL_PUBLISHER}/set_parameters", self._on_answer)
        ParameterMirror(self, self._on_change)
        DescriptionRelay(self)

    def _on_change(self) -> None:
        before, self._description = self._description, robot_description(self.configuration.settings)
        if self._description != before:
            parameter = Parameter("robot_description", value=self._description).to_parameter_msg()
            self._update.send(SetParameters.Request(parameters=[parameter]))

    def _on_answer(self, response: Any) -> None:
        if not response.results[0].successful:
            self.get_logger().error(f"robot_state_publisher refused the new model: {response.results[0].reason}")
