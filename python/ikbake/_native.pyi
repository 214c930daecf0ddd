from collections.abc import Sequence
from typing import Any

__all__ = ["VERSION", "arrays_to_bvh", "bake", "inspect", "main", "solve"]

VERSION: str

def arrays_to_bvh(
    names: Sequence[str],
    parents: Sequence[int],
    arrays: Sequence[tuple[bytes, Sequence[int]]],
    form: str,
    frame_rate: float,
) -> bytes: ...
def bake(options: str, settings: dict[str, Any], in_memory: bool) -> tuple[str, list[bytes]]: ...
def inspect(path: str, settings: dict[str, Any]) -> str: ...
def main(arguments: Sequence[str]) -> int: ...
def solve(options: str, settings: dict[str, Any]) -> tuple[str, list[dict[str, Any]]]: ...
