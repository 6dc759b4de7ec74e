import subprocess
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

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


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    session = (
        SparkSession.builder.master("local[2]")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.shuffle.partitions", "2")
        .config("spark.sql.session.timeZone", "America/New_York")
        .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
        .getOrCreate()
    )
    yield session
    session.stop()
