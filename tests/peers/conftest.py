import subprocess
from pathlib import Path

import pytest

PROGRAM = Path(__file__).parents[2] / "build" / "spillway"


@pytest.fixture
def spillway(tmp_path, monkeypatch):
    """Runs the command in an empty folder, in the least memory, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        command = [PROGRAM, "-m", "32MiB", "--spill-dir", ".", "--no-sync", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
