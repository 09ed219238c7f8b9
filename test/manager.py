"""ros2_control's own controller manager, on its mock hardware, whose feedback is exactly what it was commanded."""

from importlib import import_module

import numpy as np
import yaml
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ik2link_ros.nodes.messages import latched_qos
from ik2link_ros.views.ros2_control import BROADCASTER, CONTROLLER

CYCLE = 0.01


class ControllerManager:
    def __init__(self, graph, directory, joints, urdf, controllers, active=True):
        """With no `urdf`, something else must publish it."""
        prefix = import_module("ament_index_python").get_package_prefix("controller_manager")
        self.graph, self._joints = graph, joints
        file = directory / "controllers.yaml"
        file.write_text(yaml.safe_dump(controllers))
        program = f"{prefix}/lib/controller_manager/ros2_control_node"
        self.process = graph.run(program, "--ros-args", "--params-file", file, "-r", f"__ns:={graph.namespace}")
        if urdf:
            graph.node.create_publisher(String, "robot_description", latched_qos()).publish(String(data=urdf))
        self.states = graph.listen(JointState, "joint_states")
        for name in BROADCASTER, CONTROLLER:
            graph.until(lambda: self._call("LoadController", "load_controller", name=name).ok)  # noqa: B023
            assert self._call("ConfigureController", "configure_controller", name=name).ok
        self.switch(activate_controllers=[BROADCASTER, *[CONTROLLER] * active])

    def start_node(self, *arguments, **parameters):
        self.node = self.graph.start("ik_node", *arguments, **parameters)
        self.graph.await_feedback()
        self.graph.await_driver()
        self.rest()

    @property
    def q(self):
        return self._positions(self.states[-1])

    def commanded(self):
        return np.array(list(map(self._positions, self.states)))

    def switch(self, **controllers):
        assert self._call("SwitchController", "switch_controller", strictness=2, **controllers).ok

    def scale(self, factor):
        messages = import_module("control_msgs.msg")
        message = messages.SpeedScalingFactor(factor=float(factor))
        publisher = self.graph.publisher(type(message), f"{CONTROLLER}/speed_scaling_input", latched_qos())
        # The controller subscribes best effort, so it loses what is sent before it has discovered this end.
        repeating = self.graph.node.create_timer(0.02, lambda: publisher.publish(message))
        reports, kind = [], messages.JointTrajectoryControllerState
        listener = self.graph.node.create_subscription(kind, f"{CONTROLLER}/controller_state", reports.append, 1)
        self.graph.until(lambda: reports and reports[-1].speed_scaling_factor == factor)
        self.graph.node.destroy_subscription(listener)
        self.graph.node.destroy_timer(repeating)

    def cycles(self, count):
        until = len(self.states) + count
        self.graph.until(lambda: len(self.states) >= until)

    def rest(self):
        self.cycles(50)
        self.graph.until(lambda: self.states[-50].position == self.states[-1].position)

    def largest_step(self):
        """In radians a cycle. Where the broadcaster skipped cycles, or one ran long, it is shared out among them.

        A command shows in the state of the next cycle, so the time that it covers may be the interval before.
        """
        gaps = np.diff([state.header.stamp.sec + state.header.stamp.nanosec * 1e-9 for state in self.states])
        cycles = np.maximum(gaps, [0, *gaps[:-1]]) / CYCLE
        steps = np.abs(np.diff(self.commanded(), axis=0)).max(axis=1)
        largest = (steps / np.maximum(cycles, 1)).max()
        print(f"largest step: {largest:.4f} rad")
        return largest

    def _positions(self, state):
        return tuple(state.position[state.name.index(name)] for name in self._joints)

    def _call(self, kind, name, /, **fields):
        service = getattr(import_module("controller_manager_msgs.srv"), kind)
        return self.graph.call(service, f"controller_manager/{name}", service.Request(**fields))
