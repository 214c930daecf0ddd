"""Solves IK animation clips on any rig, and bakes them to glTF with planted feet.

`bake` writes files, `solve` gives poses as NumPy arrays, `inspect` lists what a file holds, and `from_arrays` makes a
source of the arrays that a motion model gives. The types of options and reports are in `ikbake.options` and
`ikbake.reports`.
"""

from ._arrays import Poses, from_arrays
from ._jobs import bake, inspect, solve
from ._native import VERSION
from ._notes import Error, IkbakeWarning
from .options import File

__all__ = ["Error", "File", "IkbakeWarning", "Poses", "bake", "from_arrays", "inspect", "solve"]
__version__ = VERSION
