import math

import numpy as np
import pytest
from solver.reference import joint, robot

from ik2link_ros.config.configuration import Configuration
from ik2link_ros.config.sources import read_file, values_for
from ik2link_ros.config.values import ConfigError
from ik2link_ros.scene.mesh_cover import cover
from ik2link_ros.scene.shapes import top
from ik2link_ros.scene.urdf_shapes import MOST_MESH_BYTES

from arms import PALLETISER, limit, mimic
from oracles import load
from rig import SEVEN, Rig, box

BALL = '<sphere radius="0.02"/>'


def shaped(urdf, **shapes):
    """Each link gets a geometry, at an offset."""
    for link, (geometry, xyz) in shapes.items():
        collision = f'<collision><origin xyz="{xyz}" rpy="0 0 0"/><geometry>{geometry}</geometry></collision>'
        assert f'<link name="{link}"/>' in urdf
        urdf = urdf.replace(f'<link name="{link}"/>', f'<link name="{link}">{collision}</link>')
    return urdf


PLAIN = robot(
    joint("shoulder", "base_link", "upper"),
    joint("elbow", "upper", "fore", xyz="0.4 0 0"),
    joint("wrist", "fore", "tip", "fixed", xyz="0.35 0 0"),
)


def values(urdf, **more):
    return {"arm": "urdf", "urdf": str(urdf), "tip_link": "tip", "body": "urdf", **more}


def solids(settings, q):
    body = settings.scene.body
    return [(part.label, part.placed(body.links.at(q))) for part in body.parts]


def holds(found, point):
    return min(solid.clearance(tuple(point), tuple(point), 0.0) for solid in found) <= 1e-7


def tube(bend):
    """Triangles of a tube of 0.4 m, bent through an angle."""
    turn, along = np.meshgrid(np.linspace(0, math.tau, 13), np.linspace(0, bend, 9))
    out = 0.4 / bend + 0.03 * np.cos(turn)
    grid = np.stack([out * np.sin(along), out * np.cos(along) - 0.4 / bend, 0.03 * np.sin(turn)], axis=-1)
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return np.concatenate([np.stack(corners, axis=2).reshape(-1, 3, 3) for corners in ((a, b, c), (a, c, d))])


def save_stl(path, triangles, mode="BINARY"):
    stl = pytest.importorskip("stl")
    mesh = stl.Mesh(np.zeros(len(triangles), stl.Mesh.dtype))
    mesh.vectors[:] = triangles
    path.parent.mkdir(parents=True, exist_ok=True)
    mesh.save(str(path), mode=stl.Mode[mode])
    return path


def test_links_off_the_chain_are_where_yourdfpy_has_them_in_the_drivers_terms():
    urdf = shaped(PALLETISER, crank=(BALL, "-0.1 0 0"), forearm=(BALL, "0.1 0.02 0"), tip=(BALL, "0 0 0.03"))
    calibration = {"calibration.fore_motor.sign": -1, "calibration.fore_motor.offset": 0.3, "mount.xyz": [0, 0, 1]}
    settings, model = Configuration(values(urdf, **calibration)).settings, load(urdf)
    model.update_cfg({"turn": 0.4, "rear": 0.2, "fore_motor": 0.7})
    found = dict(solids(settings, (0.4, 0.2, 0.3 - 0.7)))
    for link in "crank", "forearm":
        there = (model.get_transform(link) @ model.link_map[link].collisions[0].origin)[:3, 3] + (0, 0, 1)
        assert found[f"link '{link}'"].start == pytest.approx(there)
    assert len(found) == 3


def test_fingers_are_held_however_far_they_are_open():
    fingers = (
        joint("grip", "tip", "left", axis="0 0 1", xyz="0 0.02 0", more=limit(0, 0.8))
        + joint("nail", "left", "left_end", "prismatic", xyz="0.05 0 0", axis="1 0 0", more=limit(0, 0.02))
        + joint("other", "tip", "right", "prismatic", axis="0 -1 0", more=mimic("grip", 0.05))
    )
    ends = {"left_end": (BALL, "0.03 0 0"), "right": (BALL, "0.06 0 0")}
    urdf = shaped(PLAIN.replace("</robot>", f"{fingers}</robot>"), **ends)
    found, model = [solid for _, solid in solids(Configuration(values(urdf)).settings, (0.3, 0.5))], load(urdf)
    for grip, nail in np.random.default_rng(0).uniform(0, (0.8, 0.02), (50, 2)):
        model.update_cfg({"shoulder": 0.3, "elbow": 0.5, "grip": grip, "nail": nail})
        for link in ends:
            centre = (model.get_transform(link) @ model.link_map[link].collisions[0].origin)[:3, 3]
            assert all(holds(found, centre + 0.02 * way) for way in (*np.eye(3), *-np.eye(3)))
    assert max(solid.radius for solid in found) < 0.05


def test_boxes_and_cylinders_are_taken_as_they_are_and_the_ceiling_counts_for_them():
    shapes = {
        "upper": ('<box size="0.4 0.1 0.06"/>', "0.2 0 0"),
        "fore": ('<cylinder radius=".05" length=".2"/>', "0 0 0"),
    }
    settings = Configuration(values(shaped(PLAIN, **shapes), ceiling_height=0.09)).settings
    assert [top(solid) for _, solid in solids(settings, (0, 0))] == pytest.approx([0.03, 0.1])
    assert "link 'fore' would be 0.010 m into the ceiling" in settings.scene.refuse_pose((0, 0)).detail


@pytest.mark.parametrize("bend", [0.01, 1.6, 3.0])
def test_a_few_capsules_hold_all_of_a_mesh_and_not_much_more(bend):
    triangles = tube(bend)
    capsules, generator = cover(triangles), np.random.default_rng(0)
    on_faces = np.einsum("nk,nkj->nj", generator.dirichlet([1, 1, 1], len(triangles)), triangles)
    assert all(holds(capsules, point) for point in (*triangles.reshape(-1, 3), *on_faces))
    assert len(capsules) <= 4 and max(capsule.radius for capsule in capsules) < 0.06


@pytest.mark.parametrize(
    "triangles", [np.zeros((1, 3, 3)), np.eye(3)[None], np.array([[[0, 0, 0], [1, 0, 0], [2, 0, 0.0]]])]
)
def test_a_mesh_with_no_volume_is_held_too(triangles):
    assert all(holds(cover(triangles), point) for point in triangles[0])


@pytest.mark.parametrize("mode", ["BINARY", "ASCII"])
@pytest.mark.parametrize("name", ["../meshes/a.STL", "package://my_arm/meshes/a.STL", "file://{}/my_arm/meshes/a.STL"])
def test_a_mesh_is_found_read_and_scaled(tmp_path, name, mode):
    save_stl(tmp_path / "my_arm/meshes/a.STL", 1000 * tube(0.01), mode)
    (path := tmp_path / "my_arm/urdf/arm.urdf").parent.mkdir()
    path.write_text(
        shaped(PLAIN, upper=(f'<mesh filename="{name.format(tmp_path)}" scale=".001 .001 .001"/>', "0 0 0"))
    )
    found = [solid for _, solid in solids(Configuration(values(path)).settings, (math.pi / 2, 0))]
    assert holds(found, (0, 0.39, 0.029)) and not holds(found, (0, 0.2, 0.04))


def test_a_package_is_found_where_ros_installs_it(tmp_path, monkeypatch):
    save_stl(tmp_path / "share/my_arm/a.stl", tube(0.01))
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"{tmp_path}/other:{tmp_path}")
    urdf = shaped(PLAIN, upper=('<mesh filename="package://my_arm/a.stl"/>', "0 0 0"))
    assert holds([solid for _, solid in solids(Configuration(values(urdf)).settings, (0, 0))], (0.39, 0, 0))


@pytest.mark.parametrize(
    ("mode", "saved"),
    [
        ("BINARY", lambda data: b"solid from CAD".ljust(80) + data[80:] + bytes(200)),
        ("ASCII", lambda data: b"\xef\xbb\xbf" + data.upper().replace(b"\n", b"\r\n") + b"\r\n\r\n"),
        ("ASCII", lambda data: data[: data.index(b"endfacet") + 9] + b"endsolid\n" + data),
    ],
)
def test_a_mesh_as_exporters_save_it_is_read_whole(tmp_path, mode, saved):
    path = save_stl(tmp_path / "a.stl", tube(0.01), mode)
    path.write_bytes(saved(path.read_bytes()))
    urdf = shaped(PLAIN, upper=(f'<mesh filename="{path}"/>', "0 0 0"))
    found = [solid for _, solid in solids(Configuration(values(urdf)).settings, (0, 0))]
    assert all(holds(found, corner) for corner in tube(0.01).reshape(-1, 3))


SPOILED = {
    "missing": (lambda path: path.unlink(), "not found"),
    "empty": (lambda path: path.write_bytes(b""), "STL|no triangles"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:3000]), "STL"),
    "text cut short": (lambda path: path.write_bytes(save_stl(path, tube(1), "ASCII").read_bytes()[:3000]), "STL"),
    "a pointer of Git LFS": (lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\n" * 3), "STL"),
    "NaN": (lambda path: save_stl(path, tube(1) * np.nan), "NaN"),
    "huge": (lambda path: path.write_bytes(bytes(MOST_MESH_BYTES + 1)), "limit of 10 MB"),
}


@pytest.mark.parametrize("how", SPOILED)
def test_a_mesh_that_cannot_be_read_is_an_error_that_names_it(tmp_path, how):
    spoil, words = SPOILED[how]
    spoil(save_stl(tmp_path / "upper.stl", tube(1)))
    urdf = shaped(PLAIN, upper=(f'<mesh filename="{tmp_path}/upper.stl"/>', "0 0 0"), fore=(BALL, "0 0 0"))
    with pytest.raises(ConfigError, match=f"upper.stl' of link 'upper' .*({words})"):
        Configuration(values(urdf))
    assert Configuration(values(urdf, body="skeleton")).settings.scene.body.parts


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (values(shaped(PLAIN, upper=('<mesh filename="a.dae"/>', "0 0 0"))), "'a.dae' of link 'upper' is no STL"),
        (values(shaped(PLAIN, upper=("<sphere/>", "0 0 0"))), "link 'upper' has a <sphere> whose radius is missing"),
        (values(shaped(PLAIN, upper=('<box size="1 2"/>', "0 0 0"))), "link 'upper' has <box size='1 2'>"),
        (values(shaped(PLAIN, upper=("<cone/>", "0 0 0"))), "link 'upper' has a <cone>"),
        (values(shaped(PLAIN, upper=("", "0 0 0"))), "needs a <geometry> with one shape"),
        (values(PLAIN), "no moving link has a <collision>"),
        ({"arm": "gp7", "body": "urdf"}, "does not come from a URDF"),
        ({"arm": "gp7", "detours": True}, "detours is on, but with output 'goal'"),
    ],
)
def test_a_body_with_a_gap_is_refused(given, words):
    with pytest.raises(ConfigError, match=words):
        Configuration(given)


FOLDING = shaped(PLAIN, base_link=(BALL, "0.05 0 0"), upper=(BALL, "0.1 0 0"), fore=(BALL, "0.35 0 0"))


def test_an_srdf_beside_the_parameter_file_excuses_its_pairs(tmp_path):
    (tmp_path / "arm.urdf").write_text(FOLDING)
    (tmp_path / "arm.srdf").write_text('<robot><disable_collisions link1="fore" link2="base_link"/></robot>')
    text = "/**:\n ros__parameters: {arm: urdf, urdf: arm.urdf, body: urdf, self_collision: true, srdf: arm.srdf}"
    (tmp_path / "arm.yaml").write_text(text)
    given = values_for(["/ik_node"], [read_file(tmp_path / "arm.yaml")])[0]
    assert Configuration(given).settings.scene.refuse_pose((0, math.pi)) is None
    refusal = Configuration(given | {"srdf": ""}).settings.scene.refuse_pose((0, math.pi))
    assert refusal.reason == "self_collision" and "link 'fore' would be 0.040 m into link 'base_link'" in refusal.detail


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (FOLDING, "is no SRDF"),
        ('<robot><disable_collisions link1="a" link2="b"/></robot>', "another robot"),
        ("<", "XML"),
    ],
)
def test_a_wrong_srdf_is_named(tmp_path, text, words):
    (tmp_path / "arm.srdf").write_text(text)
    with pytest.raises(ConfigError, match=f"arm.srdf .*{words}"):
        Configuration(values(FOLDING, self_collision=True, srdf=str(tmp_path / "arm.srdf")))


@pytest.mark.parametrize(
    ("more", "reason"),
    [({}, ""), ({"self_collision": True}, "self_collision"), ({"detours": True}, "self_collision")],
)
def test_a_skeleton_is_checked_against_itself_only_when_asked(more, reason):
    rig = Rig(at=[0] * 7, **SEVEN, link_radius=0.05, output="stream", **more)
    assert rig.send_joints(0, 1.5, 0, -3, 0, 0, 0).reason == reason
    assert rig.send_joints(0, 0.5, 0, -1, 0, 1, 0).outcome == "accepted"


def test_a_huge_keep_out_keeps_its_near_face():
    many = {key: value for k in range(40) for key, value in box(f"b{k}", [5, k, 0], [6, k + 1, 1]).items()}
    scene = Rig(**many, **box("wall", [0.6, -1e6, -1e6], [1e6] * 3)).settings.scene
    assert "0.050 m into keep-out 'wall'" in scene.refuse_pose((0, 0)).detail
    assert scene.refuse_pose((0.5, 0)) is None
