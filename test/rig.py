"""A controller with a clock, drivers and an arm of the test's own, so that minutes pass in milliseconds."""

from collections import defaultdict

import numpy as np
import pytest

from ik2link_ros.config.configuration import Configuration
from ik2link_ros.control.controller import Controller
from ik2link_ros.control.targets import Target
from ik2link_ros.nodes.sim.driver_model import DriverModel

LINKS = {"l1": 0.4, "l2": 0.25}
PERIOD = 0.01


def near(*q, within=1e-4):
    return pytest.approx(q, abs=within)


def box(name, low, high):
    return {f"keep_out.{name}.min": low, f"keep_out.{name}.max": high}


class Rig:
    command_topic, feedback_topic = "/joint_commands", "/joint_states"

    def __init__(self, at=None, tree=None, **parameters):
        links = LINKS if parameters.get("arm", "two_link") in ("two_link", "turret") else {}
        self.configuration = Configuration({**links, **parameters})
        self.settings = self.configuration.settings
        self.arm = self.settings.arm
        self.now, self.ros_now, self.ticks, self.sent = 100.0, 10**12, 0, 0
        self.listens = self.reports = self.clock_runs = True
        self.jammed, self.sag = {}, 0.0
        self.commands, self.velocities, self.plans, self.statuses = [], [], [], []
        self.model = DriverModel(self.settings)
        self.controller = Controller(self.settings, self, self, self.statuses.append, tree)
        if at is not None:
            self.put(at)

    # What the controller sees.
    def steady(self):
        return self.now

    def ros(self):
        return self.ros_now

    def listening(self):
        return self.listens

    def send_goal(self, q):
        self.commands.append(q)
        self.model.command(self.arm.joint_names, q)

    def send_setpoint(self, setpoint):
        self.velocities.append(setpoint.velocity)
        self.send_goal(setpoint.q)

    def send_plan(self, plan):
        self.plans.append(plan.waypoints())
        self.model.follow(self.arm.joint_names, [(time * 1e-9, *point) for time, point in self.plans[-1]])

    # What a test does.
    @property
    def q(self):
        return tuple(self.jammed.get(index, q) - self.sag for index, q in enumerate(self.model.state.q))

    def put(self, q):
        """Moves the arm by hand."""
        self.model.state = self.model.state.at_rest(tuple(map(float, q)))
        self.model.command(self.arm.joint_names, self.model.state.q)
        self.controller.hear(self.arm.joint_names, self.q)

    def set(self, **changes):
        configuration = self.configuration.changed(changes)
        self.controller.reconfigure(configuration.settings, list(changes))
        self.configuration, self.settings = configuration, configuration.settings

    def send(self, x, y, z=0.0, **fields):
        """Sends a target, and gives the first thing said of it, if anything is said at once."""
        self.sent += 1
        target = Target((float(x), float(y), float(z)), **fields)
        before = len(self.statuses)
        self.controller.take(target)
        return next((status for status in self.statuses[before:] if status.target is target), None)

    def run(self, seconds):
        for _ in range(round(seconds / PERIOD)):
            self.now += PERIOD
            self.ros_now += round(PERIOD * 1e9) * self.clock_runs
            self.ticks += 1
            self.controller.tick()
            self.model.advance(PERIOD * self.clock_runs)
            if self.reports:
                self.controller.hear(self.arm.joint_names, self.q)
            if self.ticks % 5 == 0:
                self.controller.watch()

    def settle(self, limit=120.0):
        """Runs until the controller is idle, and gives the last status."""
        deadline = self.now + limit
        while self.controller.busy:
            assert self.now < deadline, "the controller is still busy"
            self.run(PERIOD)
        return self.statuses[-1]

    def go(self, *position, **fields):
        status = self.send(*position, **fields)
        assert status.outcome == "accepted", status
        assert self.settle().outcome == "reached", self.statuses[-1]

    def hand(self, q):
        return self.arm.forward(q)[:3, 3]

    def outcomes(self):
        return [f"{status.outcome} {status.reason}".strip() for status in self.statuses]

    def assert_one_outcome_each(self):
        stories = defaultdict(list)
        for status in self.statuses:
            stories[id(status.target)].append(status.outcome)
        assert len(stories) == self.sent
        endings = [["accepted", end] for end in ("reached", "superseded", "aborted")]
        assert all(story in (["rejected"], *endings) for story in stories.values())

    def assert_within_pace(self, start, commands=None):
        """From rest at `start` to rest, judged on the positions alone."""
        commands = self.commands if commands is None else commands
        q = np.array([start, start, *commands, *commands[-1:]])
        assert (np.abs(np.diff(q, axis=0)) / PERIOD <= np.add(self.settings.limits.velocity, 1e-6)).all()
        assert (np.abs(np.diff(q, 2, axis=0)) / PERIOD**2 <= np.add(self.settings.limits.acceleration, 1e-5)).all()
