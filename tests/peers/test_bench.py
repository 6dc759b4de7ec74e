"""The benchmarks run, at a size that proves only that."""

import json
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

BENCH = Path(__file__).parents[2] / "bench"


def test_the_generator_follows_its_options_and_its_seed(tmp_path):
    def table(seed):
        shape = "--rows 20000 --partitions 50 --skew 0.3 --nulls 0.1 --width 40".split()
        return subprocess.run([BENCH / "generate.sh", *shape, "--seed", seed], capture_output=True, check=True).stdout

    assert table("7") == table("7") != table("8")
    (tmp_path / "t.csv").write_bytes(table("7"))
    shape = duckdb.sql(f"""SELECT count(DISTINCT seen_at), count(DISTINCT visitor), max(length(padding)),
        avg((visitor = 0)::INT), avg((price IS NULL)::INT) FROM '{tmp_path}/t.csv'""").fetchone()
    assert shape == pytest.approx((20000, 50, 40, 0.314, 0.1), abs=0.015)


def test_the_peers_agree_on_every_job(tmp_path):
    options = ["--rows", "30000", "--nulls", "0.1", "--repeat", "1", "--peers", "DuckDB", "Polars", "--out", tmp_path]
    subprocess.run([sys.executable, BENCH / "compare.py", *options], check=True)
    records = json.loads((tmp_path / "compare.json").read_text())
    assert len(records) == 22 * 4 and all(record["seconds"] > 0 for record in records)
    assert "Polars" in (tmp_path / "compare.svg").read_text()


def test_each_curve_is_drawn(tmp_path):
    subprocess.run([sys.executable, BENCH / "curves.py", "--scale", "0.0001", "--out", tmp_path], check=True)
    assert sorted(path.stem for path in tmp_path.glob("*.svg")) == ["cap", "rows", "threads", "width"]


def test_each_shape_stays_in_both_caps():
    printed = subprocess.run(["bash", BENCH / "shapes.sh", "50000"], stdout=subprocess.PIPE, text=True, check=True)
    assert printed.stdout.count(" s |\n") == 18
