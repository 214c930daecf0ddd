"""The calls that run a job. Their keywords become the keys of a job file, which the library reads and checks."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from . import _native
from ._arrays import Poses, poses_of
from ._notes import announce
from .options import Bake, File, Input, Job, Output
from .reports import BakeReport, Inspection

_SETTINGS = {"force": False, "allow_outside_files": False, "jobs": None, "progress": None}
# For each of these, one item may stand for a list of one.
_LISTS = {"sources", "clips", "onto", "profiles", "offsets", "files"}


def bake(sources: Input | Iterable[Input], *, in_memory: bool = False, **options: Unpack[Bake]) -> BakeReport:
    """Solves clips on characters and writes them, as `ikbake bake` does.

    Args:
        sources: Files of clips, or folders or zips to search for them.
        in_memory: Whether nothing is written. Each output in the report then has its content as `data`.
        options: See `ikbake.options.Bake`.

    Raises:
        Error: If anything failed. Whatever did not is still written, and is in the error's `report`.
    """
    job: dict[str, Any] = {key: value for key, value in options.items() if key not in Output.__annotations__}
    job["bake"] = {key: value for key, value in options.items() if key not in job}
    text, contents = _native.bake(*_encode(sources, job), in_memory)
    report: BakeReport = json.loads(text)
    if in_memory:
        for output, content in zip(report["outputs"], contents, strict=True):
            output["data"] = content
    announce(report, report)
    return report


def solve(sources: Input | Iterable[Input], **options: Unpack[Job]) -> list[Poses]:
    """Solves clips on characters, and returns their poses, by character and then by clip.

    Args:
        sources: Files of clips, or folders or zips to search for them.
        options: See `ikbake.options.Job`.

    Raises:
        Error: If anything failed.
    """
    notes, solved = _native.solve(*_encode(sources, options))
    announce(json.loads(notes))
    return [poses_of(clip) for clip in solved]


def inspect(file: Input, *, files: Iterable[File] = (), allow_outside_files: bool = False) -> Inspection:
    """Lists a file's clips and rigs, or a character's joints and bone map, as `ikbake inspect --json` does.

    Args:
        file: A file of clips, or a character.
        files: The buffers and textures of a model that is in memory.
        allow_outside_files: Whether a model on the disk may refer to files outside its own folder.

    Raises:
        Error: If the file cannot be read. Damaged clips in it are only listed.
    """
    job, settings = _encode([file], {"files": files, "allow_outside_files": allow_outside_files})
    inspection: Inspection = json.loads(_native.inspect(json.loads(job)["sources"][0], settings))
    return inspection


def _encode(sources: Input | Iterable[Input], options: Mapping[str, object]) -> tuple[str, dict[str, Any]]:
    """The job as JSON, and what a job file cannot say. Files in memory are taken out, and leave their names."""
    files: dict[str, bytes] = {}

    def plain(value: object) -> object:
        if isinstance(value, bytes | bytearray | memoryview):
            value = File(f"bytes{len(files) + 1}", bytes(value))
        if isinstance(value, File):
            if files.setdefault(value.name, bytes(value.data)) != value.data:
                raise ValueError(f"two files in memory are called {value.name!r}; give each a name of its own")
            return value.name
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        if isinstance(value, Mapping):
            return {str(key).replace("_", "-"): plain(item) for key, item in value.items()}
        if hasattr(value, "tolist"):
            return plain(value.tolist())
        if isinstance(value, Iterable) and not isinstance(value, str):
            return [plain(item) for item in value]
        return value

    job = {}
    for key, given in {"sources": sources, **options}.items():
        if key not in _SETTINGS:
            value = plain(given)
            job[key] = [value] if key in _LISTS and not isinstance(value, list | None) else value
    job.pop("files", None)
    settings = {key: options.get(key, default) for key, default in _SETTINGS.items()}
    return json.dumps(plain(job), allow_nan=False), {**settings, "files": list(files.items())}
