import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    (tmp_path / "samples").symlink_to(Path(__file__).parents[2] / "samples")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def program():
    """Runs the Rust program, which the package must agree with."""
    return lambda line: subprocess.run([os.environ["IKBAKE_PROGRAM"], *line.split()], capture_output=True, text=True)
