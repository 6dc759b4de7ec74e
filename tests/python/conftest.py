import os
import sys

import pytest
from pyspark.sql import SparkSession


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Two executors, each a process of its own."""
    import pyspark

    os.environ.update(
        SPARK_HOME=os.path.dirname(pyspark.__file__), SPARK_SCALA_VERSION="2.13", PYSPARK_PYTHON=sys.executable
    )
    session = (
        SparkSession.builder.master("local-cluster[2,1,1024]")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.shuffle.partitions", "3")
        .config("spark.sql.adaptive.coalescePartitions.enabled", "false")
        .config("spark.sql.session.timeZone", "America/New_York")
        .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
        .config("spark.task.maxFailures", "2")
        .getOrCreate()
    )
    yield session
    session.stop()
