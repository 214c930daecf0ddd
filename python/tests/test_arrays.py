import numpy as np
import pytest

import ikbake

# SMPL's tree, with lengths of our own. Its joints are not in depth-first order, and nothing ends its head.
NAMES = (
    "pelvis left_hip right_hip spine1 left_knee right_knee spine2 left_ankle right_ankle spine3 left_foot right_foot "
    "neck left_collar right_collar head left_shoulder right_shoulder left_elbow right_elbow left_wrist right_wrist"
).split()
PARENTS = np.array([-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19])
LEFT = {
    "pelvis": [0, -0.22, 0.03],
    "spine1": [0, 0.12, -0.03],
    "spine2": [0, 0.14, 0.02],
    "spine3": [0, 0.06, 0],
    "neck": [0, 0.21, -0.03],
    "head": [0, 0.08, 0.05],
    "hip": [0.06, -0.09, -0.01],
    "knee": [0.04, -0.38, 0],
    "ankle": [-0.01, -0.41, -0.04],
    "foot": [0.03, -0.06, 0.12],
    "collar": [0.08, 0.12, -0.02],
    "shoulder": [0.11, 0.04, -0.01],
    "elbow": [0.26, -0.01, -0.02],
    "wrist": [0.26, 0.01, 0],
}
OFFSETS = np.array([np.multiply(LEFT[name.split("_")[-1]], [-1 if "right" in name else 1, 1, 1]) for name in NAMES])
FRAMES = 45


def squat():
    """The figure squats on still feet, and raises its left arm."""
    rotations, bend = np.zeros((FRAMES, len(NAMES), 3)), 0.8 * np.sin(np.linspace(0, np.pi, FRAMES)) ** 2
    rotations[:, [1, 2, 4, 5, 7, 8], 0] = np.outer(bend, [-1, -1, 2, 2, -1, -1])
    rotations[:, 16, 2], rotations[:, 17, 2] = np.linspace(-1.2, 1, FRAMES), 1.2
    arrays = {"names": NAMES, "parents": PARENTS, "offsets": OFFSETS, "rotations": rotations, "form": "axis-angle"}
    return {**arrays, "root_path": [0.1, 0.08, 0] - kinematics(rotations)[:, 7], "fps": 30}


def matrices(vectors):
    angle = np.linalg.norm(vectors, axis=-1)[..., None, None]
    cross = np.cross(np.eye(3), vectors[..., None, :]) / np.maximum(angle, 1e-12)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def kinematics(rotations):
    world, positions = matrices(rotations), np.zeros(rotations.shape)
    for joint, parent in list(enumerate(PARENTS))[1:]:
        positions[:, joint] = positions[:, parent] + world[:, parent] @ OFFSETS[joint]
        world[:, joint] = world[:, parent] @ world[:, joint]
    return positions


def on_lanky(arrays):
    return ikbake.solve(ikbake.from_arrays("squat", **arrays), onto="samples/characters/lanky.glb")[0]


def test_its_bones_are_found():
    [rig] = ikbake.inspect(ikbake.from_arrays("squat", **squat()))["rigs"]
    bones = {joint["bone"]: joint["name"] for joint in rig["joints"]}
    expected = {"hips": "pelvis", "head": "head", "leftFoot": "left_ankle", "leftToes": "left_foot"}
    expected |= {"rightShoulder": "right_collar", "rightUpperArm": "right_shoulder", "rightHand": "right_wrist"}
    assert expected.items() <= bones.items()


def test_on_its_own_rig_it_has_the_poses_of_forward_kinematics():
    arrays = squat()
    [poses] = ikbake.solve(ikbake.from_arrays("squat", **arrays))
    ours = poses.positions[:, [poses.names.index(name) for name in NAMES]]
    theirs = kinematics(arrays["rotations"]) + arrays["root_path"][:, None]
    # Only the level of the floor may differ.
    assert np.abs((ours - ours[0, 0]) - (theirs - theirs[0, 0])).max() < 1e-4
    assert poses.clip == "squat"


def test_z_up_in_centimetres_with_strided_matrices_gives_the_same_on_a_character():
    arrays, z_up = squat(), np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    expected = on_lanky(arrays)
    assert expected.quality["faults"] == [] and expected.contacts.all(0).sum() >= 2
    # As in AMASS, only the root is turned.
    rotations = matrices(arrays["rotations"])
    rotations[:, 0] = z_up @ rotations[:, 0]
    arrays |= {"rotations": np.asfortranarray(rotations), "form": "matrix", "offsets": OFFSETS * 100}
    arrays["root_path"] = arrays["root_path"] @ z_up.T * 100
    assert np.abs(on_lanky(arrays).positions - expected.positions).max() < 1e-3


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rotations": np.zeros((FRAMES, 66))}, r"shape \[45, 66\], and must have \[45, 22, 3\]"),
        ({"rotations": 0}, r"shape \[\]"),
        ({"root_path": np.full((FRAMES, 3), np.inf)}, r"root_path\[0, 0\]` is inf"),
        ({"parents": PARENTS.astype(np.uint32)}, r"parents\[0\]` is 4294967295"),
        ({"form": "euler"}, "axis-angle"),
        ({"fps": -1}, "frame rate"),
    ],
)
def test_wrong_arrays_are_named(change, words):
    with pytest.raises(ikbake.Error, match=words):
        ikbake.from_arrays("squat", **squat() | change)
