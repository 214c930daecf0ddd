"""Times one bake from Python beside the command line: python benches/bake.py PROGRAM BANK CHARACTER

PROGRAM is a release build of `ikbake`, and the package must be installed. The ways take turns, so that they meet the
same load.
"""

import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import ikbake

ROUNDS = 9


def main(program: str, bank: str, character: str) -> None:
    """Prints the median time of each way, and its ratio to the program's."""
    warnings.simplefilter("ignore", ikbake.IkbakeWarning)
    script = "import ikbake, sys; ikbake.bake(sys.argv[1], onto=sys.argv[2], output=sys.argv[3])"

    def run(*command: str | Path) -> None:
        subprocess.run(command, check=True, capture_output=True)

    ways: dict[str, Callable[[Path], object]] = {
        "the program": lambda out: run(program, "bake", bank, "--onto", character, "-o", out),
        "ikbake.bake": lambda out: ikbake.bake(bank, onto=character, output=out),
        "a whole script": lambda out: run(sys.executable, "-c", script, bank, character, out),
    }
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(ROUNDS):
        for name, way in ways.items():
            with tempfile.TemporaryDirectory() as folder:
                start = time.perf_counter()
                way(Path(folder, "baked.glb"))
                seconds[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    for name, median in medians.items():
        print(f"{name:16}{median:7.3f} s{median / medians['the program']:7.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
