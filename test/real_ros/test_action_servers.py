"""The action's adapter against servers that misbehave, and against the simulated driver's."""

import signal

import pytest
from rclpy.action import ActionServer
from sensor_msgs.msg import JointState

from graph import LINKS, joints

FollowJointTrajectory = pytest.importorskip("control_msgs.action").FollowJointTrajectory

MOTOROS = {**LINKS, "output": "action", "action.preempt": False, "action.max_points": 200}


def test_a_goal_has_motoros2s_form_and_an_abort_comes_back_in_its_words(graph):
    goals = []

    def abort(goal):
        goals.append(goal.request)
        goal.abort()
        return FollowJointTrajectory.Result(error_code=-100_206, error_string="You must call start_traj_mode")

    ActionServer(graph.node, FollowJointTrajectory, "follow_joint_trajectory", abort)
    graph.start("ik_node", **MOTOROS)
    graph.report(joints(1.00004, -2))
    graph.await_feedback()
    graph.await_driver()
    assert 'code -100206: "You must call start_traj_mode"' in graph.outcome(graph.aim(0.5, 0.1)).detail
    (goal,) = goals
    first, *_, last = points = goal.trajectory.points
    assert (list(first.positions), first.time_from_start.sec, first.time_from_start.nanosec) == ([1.00004, -2], 0, 0)
    assert len(points) <= 6 and all(point.time_from_start.nanosec % 1_000_000 == 0 for point in points)
    assert list(last.velocities) == [0, 0] and goal.goal_time_tolerance.sec > 1


def test_a_frozen_server_hangs_nothing_and_does_not_run_the_goal_when_it_wakes(graph):
    given = {**LINKS, "output": "action", "initial_positions": [1, -2], "stall_timeout": 1}
    driver = graph.start("sim_driver", "-r", "joint_states:=real", **given)
    graph.start("ik_node", **given)
    real = graph.listen(JointState, "real")
    graph.report(joints(1, -2))
    graph.await_feedback()
    graph.await_driver()
    driver.send_signal(signal.SIGSTOP)
    assert "has not answered the goal" in graph.outcome(graph.aim(-0.5, 0.1)).detail
    assert graph.trigger("stop").success
    driver.send_signal(signal.SIGCONT)
    count = len(real)
    graph.until(lambda: len(real) > count + 150)
    assert tuple(real[-1].position) == pytest.approx((1, -2), abs=0.15) and not any(real[-1].velocity)


@pytest.mark.parametrize("preempt", [True, False])
def test_a_shutdown_in_mid_move_halts_the_arm(graph, preempt):
    node, _ = graph.start_arm(**LINKS, output="action", **{"action.preempt": preempt})
    states = graph.listen(JointState, "joint_states")
    graph.await_driver()
    stamp = graph.aim(0, 0.65)
    graph.until(lambda: states and states[-1].position[0] > -1.2)
    node.send_signal(signal.SIGTERM)
    assert graph.outcome(stamp).reason == "stopped" and node.wait() == 0
    count = len(states)
    graph.until(lambda: len(states) > count + 100 and not any(states[-1].velocity))
    assert states[-1].position[0] < 0


def test_the_simulated_driver_serves_the_action(graph):
    given = {**LINKS, "output": "action"}
    node, _ = graph.start_arm(**given)
    graph.await_driver()
    first = graph.ask(0.3, 0.1).stamp
    assert graph.outcome(graph.aim(0.1, -0.6)).outcome == "reached" and graph.outcome(first).outcome == "superseded"
    node.close()
    graph.start("ik_node", **given, **{"action.preempt": False})
    graph.await_feedback()
    states = graph.listen(JointState, "joint_states")
    graph.until(lambda: graph.trigger("resume") and graph.ask(0.3, 0.1) and states and any(states[-1].velocity))
    assert graph.outcome(graph.aim(0.1, -0.6)).outcome == "reached"


def test_a_server_under_another_name_is_offered(graph):
    graph.spawn("sim_driver", "-r", "follow_joint_trajectory:=arm/follow", **LINKS, output="action")
    graph.start("ik_node", **LINKS, output="action")
    graph.await_feedback()
    remedy = f"remap follow_joint_trajectory to {graph.namespace}/arm/follow"
    graph.until(lambda: remedy in graph.outcome(graph.aim(0.3, 0.1)).detail)
