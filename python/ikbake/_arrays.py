"""Motion from NumPy arrays, and poses as such arrays.

NumPy is imported only where it is used, because that takes longer than most jobs do.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from .options import File

if TYPE_CHECKING:
    from collections.abc import Iterable

    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from .reports import Quality


@dataclass(frozen=True, eq=False)
class Poses:
    """One clip on one character, in the world of the character's file.

    Attributes:
        character: The character's name, as its output file would have it.
        clip: The clip's name.
        names: The joints that are posed. The character's others go along with their parents.
        parents: The index of each joint's parent, which comes before it, or -1.
        times: The seconds of each frame.
        positions: Frames by joints by 3.
        rotations: Frames by joints by 4: quaternions in the world, with W last.
        contacts: Frames by joints: whether the joint is planted.
        quality: The figures and faults of the report.
    """

    character: str
    clip: str
    names: list[str] = field(repr=False)
    parents: NDArray[np.int64] = field(repr=False)
    times: NDArray[np.float64] = field(repr=False)
    positions: NDArray[np.float32] = field(repr=False)
    rotations: NDArray[np.float32] = field(repr=False)
    contacts: NDArray[np.bool_] = field(repr=False)
    quality: Quality = field(repr=False)


def poses_of(solved: dict[str, Any]) -> Poses:
    """Shapes what the native module gives."""
    import numpy as np

    shape = len(solved["times"]), len(solved["names"])
    contacts = np.zeros(shape, bool)
    for joint, start, end in solved["contacts"]:
        contacts[start:end, joint] = True
    return Poses(
        character=solved["character"],
        clip=solved["clip"],
        names=solved["names"],
        parents=np.array(solved["parents"], np.int64),
        times=np.array(solved["times"]),
        positions=np.frombuffer(solved["positions"], np.float32).reshape(*shape, 3),
        rotations=np.frombuffer(solved["rotations"], np.float32).reshape(*shape, 4),
        contacts=contacts,
        quality=json.loads(solved["quality"]),
    )


def from_arrays(
    name: str,
    *,
    names: Iterable[str],
    parents: ArrayLike,
    offsets: ArrayLike,
    rotations: ArrayLike,
    form: Literal["axis-angle", "xyzw", "wxyz", "matrix"],
    root_path: ArrayLike,
    fps: float,
) -> File:
    """Makes a source of a skeleton and its motion, for `bake` and `solve`.

    The result is the BVH file `NAME.bvh`, so the unit, the up axis, the floor and the bones are found from the data.

    Args:
        name: The clip's name.
        names: The name of each joint.
        parents: The index of each joint's parent, in any order, and -1 for the one root.
        offsets: Joints by 3: from each joint's parent to itself while nothing is turned. The root's is not used.
        rotations: Frames by joints by 3, 4 or 3 by 3: each joint's rotation in its parent, and the root's in the world.
        form: Axes times angles in radians, quaternions with W last or first, or matrices that turn column vectors.
        root_path: Frames by 3: where the root is in the world.
        fps: Frames a second.

    Raises:
        Error: For a wrong shape, a number that is not finite, or parents that are not a tree.
    """
    import numpy as np

    floats = [np.asarray(array, np.float32) for array in (offsets, rotations, root_path)]
    arrays = [(array.tobytes(), array.shape) for array in floats]
    return File(f"{name}.bvh", _native.arrays_to_bvh(list(names), np.asarray(parents).tolist(), arrays, form, fps))
