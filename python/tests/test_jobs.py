import json
import multiprocessing
import pickle
import signal
import subprocess
import sys
import typing
import zipfile
from pathlib import Path

import numpy as np
import pytest

import ikbake
from ikbake import File, options, reports

MOVES, LANKY = "samples/moves.motn", "samples/characters/lanky.glb"


def in_memory(path):
    return File(Path(path).name, Path(path).read_bytes())


def positions_in(sources, **keywords):
    return ikbake.solve(sources, **keywords)[0].positions


@pytest.mark.parametrize(
    ("sources", "keywords", "flags"),
    [
        (MOVES, {}, ""),
        (MOVES, {"onto": Path("samples/characters")}, "--onto samples/characters"),
        (
            [MOVES],
            {"clips": "walk", "onto": [LANKY], "mirror": True, "edit": {"repeat": np.int64(2)}, "no_mesh": True},
            f"--clip walk --onto {LANKY} --mirror --repeat 2 --no-mesh",
        ),
        ("samples/fbx/robot.fbx", {"fbx": True, "fps": 60, "model": None}, "--fbx --fps 60"),
        ("samples/mmd/march.vmd", {"model": "samples/mmd/doll.pmx"}, "--model samples/mmd/doll.pmx"),
    ],
)
def test_a_bake_gives_the_files_and_the_report_of_the_program(program, sources, keywords, flags):
    expected = json.loads(program(f"bake {np.ravel(sources)[0]} {flags} -o out --json").stdout)
    Path("out").rename("expected")
    assert ikbake.bake(sources, **keywords) == expected
    assert expected["outputs"]
    for file in Path("expected").iterdir():
        assert Path("out", file.name).read_bytes() == file.read_bytes()


def test_files_in_memory_give_the_same_poses_and_nothing_is_written():
    expected = positions_in(MOVES, clips="walk", onto=LANKY)
    with zipfile.ZipFile("hero.zip", "w") as archive:
        archive.write(LANKY, "hero/lanky.glb")
    for hero in [in_memory(LANKY), in_memory(LANKY).data, bytearray(in_memory(LANKY).data), in_memory("hero.zip")]:
        assert np.array_equal(positions_in(in_memory(MOVES).data, clips="walk", onto=hero), expected)
    [output] = ikbake.bake(in_memory(MOVES), clips="walk", onto=LANKY, output="a.glb", in_memory=True)["outputs"]
    assert not Path("a.glb").exists()
    assert [clip["name"] for clip in ikbake.inspect(output["data"])["clips"]] == ["walk"]


def test_a_model_in_memory_finds_its_side_files_only_there():
    gltf = {"asset": {"version": "2.0"}, "nodes": [{}], "buffers": [{"uri": "a.bin", "byteLength": 4}]}
    model = File("a.gltf", json.dumps(gltf).encode())
    Path("a.bin").write_bytes(bytes(4))
    with pytest.raises(ikbake.Error, match=r"a\.bin"):
        ikbake.inspect(model)
    assert ikbake.inspect(model, files=[File("a.bin", bytes(4))])["errors"] == []


def test_poses_are_those_of_the_programs_file(program):
    program(f"bake {MOVES} --clip walk --onto {LANKY} --tolerance 0 -o walk.glb")
    [played], [walk] = ikbake.solve("walk.glb"), ikbake.solve(MOVES, clips="walk", onto=LANKY)
    joints = [played.names.index(name) for name in walk.names]
    assert (walk.character, walk.clip, walk.quality["faults"]) == ("lanky", "walk", [])
    assert np.allclose(walk.times, np.arange(33) / 30)
    assert np.abs(walk.positions - played.positions[:, joints]).max() < 1e-4
    assert np.abs((walk.rotations * played.rotations[:, joints]).sum(-1)).min() > 1 - 1e-5
    assert (walk.parents < np.arange(len(joints))).all()
    planted = walk.contacts.any(0)
    assert planted.sum() >= 2 and not walk.contacts.all(0).any()
    assert walk.positions[walk.contacts][:, 1].max() < 0.25
    assert walk.positions.flags.writeable


def test_an_inspection_is_the_programs(program):
    for file in [MOVES, LANKY]:
        assert ikbake.inspect(file) == json.loads(program(f"inspect {file} --json").stdout)


def test_reports_have_the_keys_of_their_types():
    def check(value, kind):
        if typing.is_typeddict(kind):
            assert kind.__required_keys__ <= value.keys() <= kind.__annotations__.keys(), kind
            for key, item in value.items():
                check(item, typing.get_type_hints(kind)[key])
        elif typing.get_origin(kind) is list:
            for item in value:
                check(item, typing.get_args(kind)[0])

    check(ikbake.bake(MOVES, onto=LANKY, in_memory=True), reports.BakeReport)
    for file in [MOVES, LANKY, "samples/rigs/crane.rig"]:
        check(ikbake.inspect(file), reports.Inspection)


@pytest.mark.parametrize(
    ("kind", "place"),
    [
        (options.Job, lambda table: table),
        (options.Output, lambda table: {"bake": table}),
        (options.Edit, lambda table: {"edit": table}),
        (options.Solver, lambda table: {"solver": table}),
        (options.ClipRule, lambda table: {"clip": [table]}),
        (options.ClipSequence, lambda table: {"sequence": [table]}),
        (options.FollowChain, lambda table: {"follow": [table]}),
        (options.Wheel, lambda table: {"wheel": [table]}),
        (options.Prop, lambda table: {"prop": [table]}),
        (options.Partner, lambda table: {"partner": [table]}),
        (options.Pin, lambda table: {"pin": [table]}),
    ],
)
def test_the_typed_options_are_those_that_the_library_lists(kind, place):
    with pytest.raises(ikbake.Error, match="expected one of") as raised:
        ikbake.solve(MOVES, **place({"0": 0}))
    known = {word.replace("-", "_") for word in str(raised.value).split("`")[3::2]}
    assert known ^ kind.__annotations__.keys() <= {"sources", "files", "allow_outside_files", "jobs", "progress"}


@pytest.mark.parametrize(
    ("keywords", "kind", "words"),
    [
        ({"mirorr": True}, ikbake.Error, "did you mean `mirror`"),
        ({"travel": "root!"}, ikbake.Error, "did you mean `root`"),
        ({"mirror": "yes"}, ikbake.Error, "mirror"),
        ({"fps": 0}, ikbake.Error, "fps"),
        ({"fps": float("nan")}, ValueError, "Out of range"),
        ({"edit": {"repeat": -1}}, ikbake.Error, "repeat"),
        ({"edit": {"repeat": 10**30}}, ikbake.Error, "repeat"),
        ({"onto": "no\x1b[2J.glb"}, ikbake.Error, r"no\\x1b\[2J.glb: cannot"),
        ({"onto": b""}, ikbake.Error, "bytes1: .*empty"),
        ({"onto": object()}, TypeError, "object"),
        ({"onto": [File("a.glb", b"1"), File("a.glb", b"2")]}, ValueError, "a name of its own"),
        ({"jobs": 0}, TypeError, "jobs"),
    ],
)
def test_a_wrong_call_names_its_fault(keywords, kind, words):
    with pytest.raises(kind, match=words):
        ikbake.bake(MOVES, **keywords)


def test_a_failure_spoils_nothing_else_and_can_leave_a_worker_process():
    with pytest.raises(ikbake.Error, match=r"bad\.glb") as raised:
        ikbake.bake(MOVES, onto=[File("bad.glb", b"glTF"), LANKY])
    error = pickle.loads(pickle.dumps(raised.value))
    assert [(note["kind"], note["file"]) for note in error.notes] == [("failed", "bad.glb")]
    assert Path(error.report["outputs"][0]["path"]).stat().st_size == error.report["outputs"][0]["bytes"]


def test_warnings_point_at_the_caller():
    with pytest.warns(ikbake.IkbakeWarning, match="no effect") as issued:
        ikbake.bake(MOVES, clips="walk", strict=True)
    assert issued[0].filename == __file__


def test_progress_ends_at_the_total():
    calls = []
    poses = ikbake.solve(MOVES, onto=LANKY, progress=lambda *call: calls.append(call))
    assert calls[-1] == (len(poses), len(poses))


def test_ctrl_c_cancels():
    def press(done, total):
        calls.append((done, total))
        signal.raise_signal(signal.SIGINT)

    # Far longer than it takes to cancel.
    sources, calls = [File(f"{n}.motn", Path(MOVES).read_bytes()) for n in range(40)], []
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        ikbake.bake(sources, onto="samples/characters", fps=480, jobs=1, progress=press)
    signal.signal(signal.SIGINT, previous)
    assert len(calls) == 1 and calls[0][0] < calls[0][1]
    assert not list(Path().glob("out/*"))


def test_other_threads_run_while_a_job_waits():
    # The pipe opens only once the job reads it, and the job ends only once the other thread has written.
    script = f"""
import ikbake, os, pathlib, threading
os.mkfifo("pipe")
def write():
    with open("pipe", "wb") as pipe:
        pipe.write(pathlib.Path("{MOVES}").read_bytes())
threading.Thread(target=write).start()
print(ikbake.inspect("pipe")["clips"][0]["name"])
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=120) == b"walk\n"


def test_a_forked_child_can_solve():
    expected = positions_in(MOVES)
    ikbake.inspect(MOVES)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(positions_in, [MOVES]).get(timeout=120), expected)


@pytest.mark.parametrize("line", ["--version", f"inspect {MOVES}", "inspect missing.glb", "bake --nonsense"])
def test_the_command_is_the_program(program, line):
    command = Path(sys.executable).with_name("ikbake")
    ours, theirs = subprocess.run([command, *line.split()], capture_output=True, text=True), program(line)
    assert (ours.returncode, ours.stdout, ours.stderr) == (theirs.returncode, theirs.stdout, theirs.stderr)


def test_inspect_takes_only_one_file():
    with pytest.raises(TypeError, match="list"):
        ikbake.inspect([MOVES, LANKY])
