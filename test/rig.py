"""A controller with a clock and drivers of the test's own, so that minutes pass in milliseconds.

The clock runs on while the controller computes, by a count of its geometry calls, so every run is the same.
"""

import math
from collections import defaultdict, deque
from contextlib import contextmanager
from itertools import repeat

import numpy as np
import pytest
from fake_drivers import CYCLE, FakeDrivers
from fake_servers import FakeMotoRos, FakeServer

from ik2link_ros.config.configuration import Configuration
from ik2link_ros.control.controller import IDLE_PERIOD, WATCH_PERIOD, Controller
from ik2link_ros.control.targets import Target
from ik2link_ros.scene.box import Box
from ik2link_ros.scene.links import Links
from ik2link_ros.scene.screen import Screen
from ik2link_ros.solver.chain import Chain

LINKS = {"l1": 0.4, "l2": 0.25}
SEVEN = {
    "arm": "dh",
    "dh.a": [0] * 7,
    "dh.alpha": [math.pi / 2 * side for side in (-1, 1, 1, -1, -1, 1, 0)],
    "dh.d": [0.34, 0, 0.4, 0, 0.4, 0, 0.13],
}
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
        self.now, self.ros_now, self.sent = 100.0, 10**12, 0
        self.listens = self.reports = self.clock_runs = True
        self.report_every = 1
        """Cycles from one feedback message to the next."""
        self.slowness = 1.0
        """How much longer the controller's computing takes than on a desktop."""
        self.commands, self.velocities, self.plans, self.statuses, self.sent_at = [], [], [], [], []
        self.longest_call = 0.0
        self.drivers = FakeDrivers(
            self.settings.initial_positions or self.settings.rest_pose, self.settings.limits.velocity
        )
        self.server = (FakeServer if self.settings.action_preempt else FakeMotoRos)(self.drivers)
        self._feedback, self._cycles = deque(maxlen=20), 0
        self._cycle_at, self._tick_at, self._watch_at = self.now + CYCLE, None, self.now + IDLE_PERIOD
        self.controller = Controller(self.settings, self, self, self._on_status, tree)
        self.on_status = None
        if at is not None:
            self.put(at)

    # What the controller sees.
    def steady(self):
        return self.now

    cpu = steady

    def ros(self):
        return self.ros_now

    def listening(self):
        return self.listens

    def why_not_listening(self):
        return f"no driver is listening on {self.command_topic}"

    def send_action_goal(self, waypoints):
        self.plans.append(waypoints)
        self.sent_at.append(self.now)
        return self.server.receive(waypoints)

    def send_goal(self, q):
        self._send(self.commands, "goal", q)

    def send_setpoint(self, setpoint):
        self.velocities.append(setpoint.velocity)
        self._send(self.commands, "setpoint", setpoint.q)

    def send_waypoints(self, waypoints):
        self._send(self.plans, "trajectory", waypoints)

    # What a test does.
    @property
    def q(self):
        return self.drivers.q

    def put(self, q):
        """Moves the arm by hand."""
        self.drivers.put(q)
        self._feedback.clear()
        self.report(self.arm.joint_names, self.drivers.reported)

    def report(self, names, positions):
        self.controller.on_joint_states([(names, positions)])

    def set(self, **changes):
        configuration = self.configuration.changed(changes)
        self.controller.reconfigure(configuration.settings, list(changes))
        self.configuration, self.settings = configuration, configuration.settings
        self.arm = self.settings.arm

    def post(self, x, y, z=0.0, **fields):
        """Sends a target, and waits for nothing."""
        self.sent += 1
        target = Target((float(x), float(y), float(z)), **fields)
        self._call(self.controller.on_target, target)
        return target

    def send(self, *position, **fields):
        """Sends a target, and gives the first thing said of it, unless it waits for its transform."""
        before, target = len(self.statuses), self.post(*position, **fields)
        while self.controller.planning:
            self.run(0.001)
        return next((status for status in self.statuses[before:] if status.target is target), None)

    def send_joints(self, *values, names=None):
        return self._send_target(
            Target(tuple(map(float, values)), names=self.arm.joint_names if names is None else names)
        )

    def send_path(self, points, orientations=None, **fields):
        points = [tuple(map(float, (*point, 0.0)[:3])) for point in points]
        poses = tuple(
            Target(*pose) for pose in zip(points, repeat(""), repeat(0), orientations or repeat((0, 0, 0, 1)))
        )
        return self._send_target(Target(points[-1] if points else (0, 0, 0), straight=True, poses=poses, **fields))

    def _send_target(self, target):
        self.sent += 1
        self._call(self.controller.on_target, target)
        while self.controller.planning:
            self.run(0.001)
        return next(status for status in self.statuses if status.target is target)

    def override(self, share):
        self._call(self.controller.on_override, share)

    def cancel(self):
        return self._call(self.controller.cancel)

    def mark(self, *markers):
        self._call(self.controller.on_obstacles, markers)

    def stop(self):
        return self._call(self.controller.stop, "test")

    def run(self, seconds):
        """Serves whatever is due, one of each in turn, as the node's executor does."""
        controller, end = self.controller, self.now + seconds
        while True:
            if self._feedback:
                self.deliver_feedback(len(self._feedback) if controller.moving else 1)
            if self._tick_at is not None and self.now >= self._tick_at - 1e-9:
                period = 1 / self.settings.rate
                self._tick_at += period * (1 + (self.now - self._tick_at + 1e-9) // period)
                self._call(controller.tick)
            if self.now >= self._watch_at - 1e-9:
                self._watch_at = self.now + IDLE_PERIOD
                self._call(controller.watch)
            if controller.planning or controller.questions:
                self._call(controller.work)
                self._pass(0.0001)
            elif not self._feedback:
                self._pass(min(self._cycle_at, self._tick_at or end, self._watch_at, end) - self.now)
            if self.now >= end - 1e-9 and not self._feedback and (self._tick_at or np.inf) > self.now + 1e-9:
                return

    def deliver_feedback(self, count):
        self._call(
            self.controller.on_joint_states, [(self.arm.joint_names, self._feedback.popleft()) for _ in range(count)]
        )

    def freeze(self, seconds):
        """The node's process stands still, while the arm goes on and its feedback queues up."""
        self._pass(seconds)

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

    def largest_step(self):
        """The most that the drivers asked of a joint in one cycle, in multiples of what its speed limit allows."""
        steps = np.abs(np.diff([*self.drivers.asked, self.drivers.command], axis=0))
        return (steps / self.settings.limits.velocity).max() / CYCLE

    def _on_status(self, status):
        self.statuses.append(status)
        if self.on_status:
            self.on_status(status)

    def _send(self, record, kind, message):
        record.append(message)
        self.sent_at.append(self.now)
        if self.listens:
            self.drivers.receive(kind, message)

    def _pass(self, seconds):
        seconds = max(seconds, 0.0)
        self.now += seconds
        self.ros_now += round(seconds * 1e9) * self.clock_runs
        while self._cycle_at <= self.now + 1e-9:
            self._cycle_at += CYCLE
            if self.clock_runs:
                self.server.cycle()
                self.drivers.cycle()
            self._cycles += 1
            if self.reports and not self.settings.open_loop and self._cycles % self.report_every == 0:
                self._feedback.append(self.drivers.reported)

    def _call(self, method, *arguments):
        controller, start = self.controller, self.now
        with self._charging():
            result = method(*arguments)
        self.longest_call = max(self.longest_call, self.now - start)
        if not controller.executor.streaming:
            self._tick_at = None
        elif self._tick_at is None:
            self._tick_at = start + 1 / self.settings.rate
        if controller.busy:
            self._watch_at = min(self._watch_at, self.now + WATCH_PERIOD)
        return result

    @contextmanager
    def _charging(self):
        def charged(function, seconds):
            def call(*arguments):
                self._pass(seconds * self.slowness)
                return function(*arguments)

            return call

        joints = len(self.arm.joint_names)
        costs = (
            (Chain, "skeleton", 12e-6 * joints),
            (Links, "at", 12e-6 * joints),
            (Box, "clearance", 2e-6),
            (Screen, "_measure", 3e-4),
            (type(self.arm), "solutions", 1e-5 * joints),
        )
        plain = [(owner, name, getattr(owner, name)) for owner, name, _ in costs]
        for owner, name, seconds in costs:
            setattr(owner, name, charged(getattr(owner, name), seconds))
        try:
            yield
        finally:
            for owner, name, function in plain:
                setattr(owner, name, function)
