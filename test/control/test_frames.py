"""How the controller uses a tree of frames. test/real_ros has the same with tf2 itself."""

import pytest

from ik2link_ros.control.inbox import MOST_WAITING
from ik2link_ros.solver.geometry import Transform

from rig import Rig, near


class Tree(dict):
    def lookup(self, into, frame, stamp):
        return self.get((into, frame), "not in the tree")


def test_a_target_waits_for_its_transform_and_holds_nothing_up():
    tree = Tree({("arm_base", "other"): (Transform(), 0)})
    rig = Rig(at=(1.0, -2.0), tree=tree, **{"mount.xyz": [0, 0, 2]})
    assert rig.send(0.1, 0, 0.1, frame_id="camera") is None
    rig.run(0.2)
    tree["world", "camera"] = Transform(translation=(0.2, 0, 2)), 0
    assert rig.settle().outcome == "reached"
    assert rig.commands == [near(0.9968, -2.2300)]


def test_a_transform_that_never_comes_is_an_unknown_frame():
    rig = Rig(at=(1.0, -2.0), tree=Tree())
    for _ in range(MOST_WAITING + 1):
        rig.send(0.3, 0.1, frame_id="camera")
    assert rig.outcomes() == ["rejected unknown_frame"]
    assert "not in the tree" in rig.settle(limit=0.6).detail
    rig.assert_one_outcome_each()


def test_a_waiting_target_does_not_inherit_the_stall_of_another():
    rig = Rig(at=(1.0, -2.0), tree=Tree(), stall_timeout=0.2)
    rig.drivers.jammed = {0: 1.0, 1: -2.0}
    rig.send(0.3, 0.1)
    rig.send(0.3, 0.1, frame_id="camera")
    rig.settle()
    assert rig.outcomes() == ["accepted", "aborted stalled", "rejected unknown_frame"]


@pytest.mark.parametrize("event", ["newer target", "stop"])
def test_a_waiting_target_never_overtakes(event):
    tree = Tree()
    rig = Rig(at=(1.0, -2.0), tree=tree)
    rig.send(0.5, 0.1, frame_id="camera")
    if event == "stop":
        rig.stop()
        rig.controller.resume()
    else:
        rig.send(0.3, 0.1)
    tree["arm_base", "camera"] = Transform(), 0
    rig.settle()
    assert len(rig.commands) == 1
    assert ("rejected stopped" if event == "stop" else "rejected stale_target") in rig.outcomes()


@pytest.mark.parametrize(("age", "reason"), [(0.9, ""), (1.1, "stale_target"), (-1.1, "stale_target")])
def test_target_timeout_holds_for_the_stamp_and_for_the_latest_transform(age, reason):
    tree = Tree()
    rig = Rig(at=(1.0, -2.0), tree=tree, target_timeout=1)
    stamp = rig.ros_now - round(age * 1e9)
    tree["arm_base", "camera"] = Transform(), stamp
    assert rig.send(0.3, 0.1, stamp=stamp).reason == reason
    assert rig.send(0.3, 0.1, frame_id="camera").reason == reason
    assert rig.send(0.3, 0.1, stamp=0).outcome == "accepted"
