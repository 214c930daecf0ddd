"""Prints the fewest milliseconds that a job takes in the installed package. `cargo bench --bench jobs` calls it.

Its arguments are the number of runs, and a job file's keys as JSON.
"""

import json
import sys
import timeit
import warnings

import ikbake


def main(runs: str, text: str) -> None:
    """Bakes the job in the current folder."""
    warnings.simplefilter("ignore", ikbake.IkbakeWarning)
    job = json.loads(text)
    job |= job.pop("bake")
    options = {key.replace("-", "_"): value for key, value in job.items()}
    print(1e3 * min(timeit.repeat(lambda: ikbake.bake(**options), number=1, repeat=int(runs))))


if __name__ == "__main__":
    main(*sys.argv[1:])
