"""The inputs and keywords of `bake` and `solve`. They are the keys of a job file, with `_` in place of `-`."""

from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from typing import Literal, NamedTuple, Required, TypeAlias, TypedDict


class File(NamedTuple):
    """A file in memory. Its name is a relative path, by which models find it and clips are named."""

    name: str
    data: bytes

    def __repr__(self) -> str:
        """Leaves out the content."""
        return f"File({self.name!r}, <{len(self.data)} bytes>)"


Input: TypeAlias = str | PathLike[str] | bytes | File
"""A path on the disk, or a file in memory. Bare bytes are called `bytes1`, `bytes2` and so on."""

Travel: TypeAlias = Literal["hips", "root", "in-place", "from-feet", "root-from-feet"]
Point: TypeAlias = Sequence[float]
_From = TypedDict("_From", {"from": str}, total=False)


class Edit(TypedDict, total=False):
    """What is done to a clip. `trim` is in frames, as `10..40`, or in shares, as `25%..75%`."""

    trim: str
    speed: float
    make_loop: bool
    repeat: int
    overlay: str


class ClipRule(Edit, _From, total=False):
    """Settings for the clips with this `name`, or with `from` a new clip that is cut from another."""

    name: Required[str]
    travel: Travel
    mirror: bool
    hands: str


class Part(Edit):
    """One part of a sequence."""

    clip: str


class ClipSequence(TypedDict, total=False):
    """A clip that is joined from parts."""

    name: Required[str]
    parts: Required[Sequence[Part]]
    fade: float


class Solver(TypedDict, total=False):
    """How clips are solved on their own rigs."""

    ignore_preferred: bool
    no_seed: bool
    sweeps: int


class FollowChain(_From, total=False):
    """Joints that swing behind the body, or follow its path."""

    to: str
    mode: Literal["swing", "path"]
    fixed: Literal["start", "end", "both"]
    end_at: str | Point
    stiffness: float
    slack: float
    damping: float
    drag: float
    gravity: float
    settle: float
    radius: float
    ground: float
    cone: float


class Wheel(TypedDict, total=False):
    """Joints that turn as wheels."""

    joint: Required[str]
    radius: float
    slip: float
    axle: Point


class _Placed(TypedDict, total=False):
    name: Required[str]
    file: Required[Input]
    at: Point
    turn: Point


class Prop(_Placed, total=False):
    """A model that is written into each output."""

    attach: str
    who: str


class Partner(_Placed, total=False):
    """Another character that is written into each output."""

    clip: str


class Pin(TypedDict, total=False):
    """What a hand, a foot or the gaze is held on."""

    hold: Required[Literal["leftHand", "rightHand", "leftFoot", "rightFoot", "gaze"]]
    who: str
    on: str
    joint: str
    at: Point
    frames: str
    ease: float


class Job(TypedDict, total=False):
    """What to solve, and how. `ikbake bake --help` explains the keys that it shares."""

    clips: str | Iterable[str]
    """Names, ids, or patterns with `*` and `?`. With none, all clips are taken."""
    onto: Input | Iterable[Input]
    """Characters, or folders of them. With none, clips play on their own rigs."""
    model: Input
    profiles: Input | Iterable[Input]
    reference: Input
    ik: Literal["keyed", "on", "off"]
    fps: float
    solver: Solver
    travel: Travel
    mirror: bool
    hands: str
    no_cleanup: bool
    edit: Edit
    clip: Sequence[ClipRule]
    merge: bool
    join: bool
    fade: float
    sequence: Sequence[ClipSequence]
    offsets: str | Iterable[str]
    follow: Sequence[FollowChain]
    wheel: Sequence[Wheel]
    springs: bool
    no_physics: bool
    no_loop: bool
    ground: Input
    prop: Sequence[Prop]
    partner: Sequence[Partner]
    pin: Sequence[Pin]
    files: Iterable[File]
    """More files in memory: the buffers and textures of models that are."""
    allow_outside_files: bool
    jobs: int
    """The number of threads. The default is one for each core, and the result is the same for any."""
    progress: Callable[[int, int], object]
    """Called on the caller's thread with the clips that are done and their total. An exception from it cancels."""


class Output(TypedDict, total=False):
    """Where baked files go, and in which format: the `[bake]` table of a job file."""

    output: str | PathLike[str]
    """One file, whose extension gives the format, or a folder. The default is `out`."""
    gltf: bool
    fbx: bool
    vrma: bool
    bvh: bool
    vmd: bool
    split: bool
    no_mesh: bool
    compress: Literal["none", "quantize", "meshopt"]
    tolerance: float
    vmd_tolerance: float
    bank_tolerance: float
    family: str
    replace: str
    add: bool
    strict: bool


class Bake(Job, Output, total=False):
    """The keywords of `bake`."""

    force: bool
    """Whether files that ikbake did not write may be replaced."""
