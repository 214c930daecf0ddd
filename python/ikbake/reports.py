"""What `bake` and `inspect` return: the dictionaries that the command line prints with `--json`."""

import builtins
from typing import Any, Literal, NotRequired, TypedDict


class Note(TypedDict):
    """A failure or a warning. `options` are those that it is about, as the command line spells them."""

    kind: Literal["usage", "failed", "unrelated", "cancelled"]
    file: str | None
    clip: str | None
    message: str
    options: NotRequired[list[str]]


class Notes(TypedDict):
    """What went wrong, and what was worked around."""

    errors: list[Note]
    warnings: list[Note]


class Fault(TypedDict):
    """A figure that is past its limit, with the frame on which it is worst."""

    kind: Literal["slide", "sink", "floor", "penetration", "lost_contact", "flip", "reach"]
    value: float
    frame: int


class Quality(TypedDict):
    """How well a clip came out. A figure is `None` if the clip was not retargeted."""

    frames: int
    residual_cm: float
    frames_out_of_reach: int
    slide_cm_per_s: float | None
    sink_cm: float | None
    floor_cm: float | None
    penetration_cm: float | None
    lost_contact_cm: float | None
    flip_degrees: float | None
    faults: list[Fault]
    limits_hit: list[list[Any]]
    pins_missed: list[dict[str, Any]]


class Event(TypedDict):
    """A footstep, or one of a source's own events."""

    time: float
    frame: int
    type: str
    data: list[int]
    foot: NotRequired[str]


class BakedClip(Quality):
    """One animation of an output."""

    name: str
    loop: bool
    ground_speed: float | None
    events: list[Event]


class BakedFile(TypedDict):
    """One output. It has `data` if it was baked in memory."""

    path: str
    character: str
    bytes: int
    partial: bool
    avatar: bool
    clips: list[BakedClip]
    dropped: list[str]
    data: NotRequired[builtins.bytes]


class BakeReport(Notes):
    """What a bake did. `left_out` counts what was rightly passed over, by the reason."""

    outputs: list[BakedFile]
    left_out: dict[str, int]


class ClipSummary(TypedDict):
    """One clip of a source."""

    name: str
    id: int | None
    kind: Literal["motion", "overlay", "placeholder", "object", "damaged"]
    rig: str | None
    frames: int | None
    frame_rate: float | None
    seconds: float | None
    loop: bool
    goals: list[str]
    events: list[Event]


class JointSummary(TypedDict):
    """One joint, with the VRM `bone` that it plays."""

    index: int
    name: str
    parent: int | None
    bone: str | None
    position: list[float]


class RigSummary(TypedDict):
    """A skeleton, and the body that was found in it."""

    name: str
    humanoid: dict[str, Any] | None
    creature: dict[str, Any] | None
    not_humanoid: str | None
    joints: list[JointSummary]


class Inspection(Notes):
    """What a file holds."""

    format: str
    is_character: bool
    rigs: list[RigSummary]
    clips: list[ClipSummary]
    bvh: NotRequired[dict[str, Any]]
    rig_text: NotRequired[dict[str, Any]]
    terms: NotRequired[dict[str, Any]]
