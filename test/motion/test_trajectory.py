import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ik2link_ros.motion.joint_moves import blend, straight
from ik2link_ros.motion.limits import MotionLimits

LIMITS = MotionLimits((1.0, 2.0), (2.0, 3.0))
STEP = 0.005

points = st.tuples(st.floats(-3, 3), st.floats(-3, 3))
parts = st.floats(0, 1)


def spliced(first, second, part):
    """A straight move, and part-way along it a blend to another goal."""
    before = straight((0.0, 0.0), first, LIMITS)
    time = part * before.duration
    onward = blend(before.at(time), second, LIMITS)
    return before.then(onward, time) if onward else before


@given(points, points, parts, parts)
def test_braking_along_the_path_keeps_the_limits_also_through_a_blend(first, second, splice, brake):
    trajectory = spliced(first, second, splice)
    time = brake * trajectory.duration
    whole = trajectory.then(trajectory.braked_at(time), time)
    q = np.array([whole.position(t) for t in np.arange(0, min(whole.duration, 10) + 3 * STEP, STEP)])
    assert (np.abs(np.diff(q, axis=0)) / STEP <= np.add(LIMITS.velocity, 1e-6)).all()
    assert (np.abs(np.diff(q, 2, axis=0)) / STEP**2 <= np.add(LIMITS.acceleration, 1e-3)).all()


@given(points, points, parts, parts)
def test_what_remains_is_the_same_motion_and_its_path_ends_where_it_does(first, second, splice, part):
    trajectory = spliced(first, second, splice)
    time = part * trajectory.duration
    rest = trajectory.after(time)
    for later in np.linspace(0, rest.duration, 7):
        assert np.array(rest.at(later)) == pytest.approx(np.array(trajectory.at(time + later)), abs=1e-6)
    ends = [rest.position(0), *(end for curve in rest.path() for end in (curve.start, curve.end)), rest.end]
    assert np.array(ends[::2]) == pytest.approx(np.array(ends[1::2]), abs=1e-6)
