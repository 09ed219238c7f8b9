import math

import numpy as np
import pytest
from solver.reference import PUMA, catalogue_urdf, gap, joint, robot, shared_arm, shared_file

from ik2link_ros.solver import Ik2linkError, make_arm
from ik2link_ros.solver.sources.sizes import MOST_URDF_BYTES

SHOULDER = joint(
    "épaule", "base_link", "upper", xyz="0 0.1 1", axis="0 2 0", more='<limit lower="-1" upper="2" velocity="3"/>'
)
ELBOW = joint("elbow", "upper", "fore", "continuous", xyz="0 0.1 0.4", axis="0 -1 0")
HAND = joint("grip", "fore", "hand", "fixed", xyz="0.25 0 0")
PAIR = robot(SHOULDER, ELBOW, HAND)


def from_urdf(urdf, **ends):
    return make_arm("urdf", urdf=urdf, **ends)


def test_joints_carry_their_limits_and_speeds():
    first, second = from_urdf(PAIR).chain.joints
    assert (first.name, first.lower, first.upper, first.max_velocity) == ("épaule", -1, 2, 3)
    assert (second.lower, second.upper, second.max_velocity) == (-math.inf, math.inf, math.inf)


def test_a_planar_pair_gets_the_closed_form():
    arm = from_urdf(PAIR)
    assert arm.family == make_arm("two_link", l1=1, l2=1).family
    assert arm.plane.height((7, 0.2, 7)) == pytest.approx(0)
    assert arm.posture_at((0, 0)) == "elbow_up"
    for q in np.random.default_rng(0).uniform(-3, 3, (50, 2)):
        found = arm.solve(arm.forward(q))
        assert gap(q, found) < 1e-9
        assert [words for _, words in found] == [arm.posture_at(q) for q, _ in found] == ["elbow_up", "elbow_down"]
        assert arm.dexterity(q) == pytest.approx(abs(math.cos(q[1])))
    assert arm.closest((0.3, 0.3, 1), (0, 0)).reason == "off_plane"
    assert "0.35 m too far" in arm.closest((1, 0.2, 1), (0, 0)).detail


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("rrbot", "two links"),
        ("gp7_ros1", "spherical"),
        ("abb_irb2400", "spherical"),
        ("ur5e", "three parallel"),
        ("xarm6", "offset"),
        ("scara", "search"),
    ],
)
def test_makers_files_need_no_link_names(name, family):
    arm = from_urdf(shared_file(f"{name}.urdf"))
    q = [0.2] * len(arm.joint_names)
    assert family in arm.family
    assert arm.forward(q) == pytest.approx(shared_arm(name).forward(q))


@pytest.mark.parametrize("name", ["gp7", "hc10"])
def test_the_catalogue_agrees_with_the_makers_file(name):
    arm, q = from_urdf(shared_file(f"{name}.urdf"), base_link="base"), (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
    assert make_arm(name).forward(q) == pytest.approx(arm.forward(q), abs=1e-14)
    assert make_arm(name).chain.bounds == arm.chain.bounds


def test_the_base_is_base_link_unless_another_is_named():
    mount, table = (
        joint("mount", "world", "base_link", "fixed", "0 0 2"),
        joint("t", "world", "table", "fixed", "1 0 0"),
    )
    urdf = robot(mount, table, SHOULDER, ELBOW, HAND, root="world")
    for base, hand in ((None, (0.25, 0.2, 1.4)), ("world", (0.25, 0.2, 3.4)), ("table", (-0.75, 0.2, 3.4))):
        assert from_urdf(urdf, base_link=base).forward((0, 0))[:3, 3] == pytest.approx(hand)


def test_a_choice_of_tips_is_listed_and_what_is_off_the_chain_does_not_matter():
    urdf = robot(SHOULDER, ELBOW, HAND, joint("f", "fore", "finger", more='<mimic joint="elbow"/>'))
    with pytest.raises(Ik2linkError, match="set tip_link to one of finger, hand"):
        from_urdf(urdf)
    assert from_urdf(urdf, tip_link="hand").joint_names == ("épaule", "elbow")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_file_may_be_saved_as_windows_editors_do(encoding, tmp_path):
    path = tmp_path / "my arm.urdf"
    path.write_bytes(f'\n<?xml version="1.0" encoding="utf-16"?>\n{PAIR}'.replace("\n", "\r\n").encode(encoding))
    assert from_urdf(path).chain.joints == from_urdf(str(path)).chain.joints == from_urdf(PAIR).chain.joints


def test_a_doctype_is_passed_by_and_its_dtd_is_never_read(tmp_path):
    (dtd := tmp_path / "urdf.dtd").write_text("not a DTD")
    assert from_urdf(f'<!DOCTYPE robot SYSTEM "{dtd}">{PAIR}').chain.joints == from_urdf(PAIR).chain.joints


def link_between(name, parent, child):
    return f'<joint name="{name}" type="fixed"><parent link="{parent}"/><child link="{child}"/></joint>'


BAD_URDFS = {
    "unexpanded xacro .it holds <xacro:include>": robot('<xacro:include filename="arm.xacro"/>'),
    "unexpanded xacro .it holds '..l1. 0 0'": PAIR.replace("0.25 0 0", "${l1} 0 0"),
    "link 'upper', the parent of joint 'elbow', is missing": robot(ELBOW),
    "missing its child link": PAIR.replace('<child link="hand"/>', ""),
    "loop: link 'upper' is the child of both": robot(SHOULDER, ELBOW, link_between("back", "fore", "upper")),
    "loop: no root link": robot(SHOULDER, ELBOW, link_between("back", "fore", "base_link")),
    "'elbow' is a mimic of 'x'": robot(SHOULDER, joint("elbow", "upper", "fore", more='<mimic joint="x"/>')),
    "'elbow' is of type 'floating'": PAIR.replace("continuous", "floating"),
    "sliding joint 'elbow' needs a <limit>": PAIR.replace("continuous", "prismatic"),
    "no room between its limits": PAIR.replace('upper="2"', 'upper="-2"'),
    "axis of length 0": PAIR.replace("0 2 0", "0 0 0"),
    "xyz='0,25 0 0'.*three finite numbers": PAIR.replace("0.25", "0,25"),
    "xyz='nan 0 0'": PAIR.replace("0.25", "nan"),
    "length of 1e.300 m": PAIR.replace("0.25", "1e300"),
    "name of its own": PAIR.replace("épaule", "elbow"),
    "no moving joint": robot(),
    "has 33 moving joints": robot(*(joint(n, n, n + 1) for n in range(33)), root=0),
    "larger than the limit of 4 MB": robot(" " * MOST_URDF_BYTES),
    "entity 'a'": '<!DOCTYPE r [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><robot name="&b;"/>',
    "not valid XML: .* on line 9": PAIR.replace("</robot>", "</robt>"),
    "starts with <sdf>": "<sdf/>",
    "cannot read no_such.urdf": "no_such.urdf",
    "path of a file, or the XML itself": 7,
}


@pytest.mark.parametrize("cause", BAD_URDFS)
def test_a_bad_urdf_names_the_cause(cause):
    with pytest.raises(Ik2linkError, match=cause):
        from_urdf(BAD_URDFS[cause])


@pytest.mark.parametrize(
    ("ends", "cause"),
    [
        ({"tip_link": "hands"}, "did you mean hand"),
        ({"base_link": "hand", "tip_link": "base_link"}, "swapped"),
        ({"base_link": "fore", "tip_link": "hand"}, "0 moving joints"),
        ({"base_link": "alone", "tip_link": "hand"}, "no joints lead"),
    ],
)
def test_bad_ends_name_the_cause(ends, cause):
    with pytest.raises(Ik2linkError, match=cause):
        from_urdf(robot(SHOULDER, ELBOW, HAND, '<link name="alone"/>'), **ends)


def test_a_damaged_urdf_is_an_arm_or_a_clear_error():
    text, generator, outcomes = catalogue_urdf("gp7"), np.random.default_rng(0), set()
    for at, length in generator.integers((1, 1), (len(text), 5), (300, 2)):
        try:
            outcomes.add(len(from_urdf(text[:at] + text[at + length :]).joint_names))
        except Ik2linkError:
            outcomes.add("error")
    assert outcomes >= {6, "error"}


def test_dh_parameters_are_the_standard_ones():
    theta, q, expected = [0.1, -0.2, 0.3, 0, 1, 2], [0.5, 0.4, -0.3, 0.2, 0.1, -0.6], np.eye(4)
    for a, alpha, d, angle in zip(*PUMA.values(), np.add(theta, q)):
        c, s, ca, sa = math.cos(angle), math.sin(angle), math.cos(alpha), math.sin(alpha)
        expected = expected @ [[c, -s * ca, s * sa, a * c], [s, c * ca, -c * sa, a * s], [0, sa, ca, d], [0, 0, 0, 1]]
    assert make_arm("dh", **PUMA, theta=theta).forward(q) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"d": [0, 1]}, "a has 6, alpha has 6, d has 2"),
        ({"a": 0.4}, "one number for each joint"),
        ({"theta": [math.inf] * 6}, "finite"),
        ({"alpha": "steep"}, "numbers"),
        ({"a": [], "alpha": [], "d": []}, "0 moving joints"),
    ],
)
def test_a_bad_dh_table_names_the_cause(change, cause):
    with pytest.raises(Ik2linkError, match=cause):
        make_arm("dh", **(PUMA | change))
