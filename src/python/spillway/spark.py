"""Spillway on Spark's executors: Spark shuffles the rows by key, and each task runs the query on its share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ._options import EngineOptions, Size, check_names

if TYPE_CHECKING:
    from pyspark.sql import DataFrame
    from typing_extensions import Unpack

__all__ = ["query"]


def query(
    df: DataFrame | Mapping[str, DataFrame],
    sql: str,
    memory: Size = "512MiB",
    *,
    table: str = "t",
    **options: Unpack[EngineOptions],
) -> DataFrame:
    """The query's result, with `df` as `table`, or with several DataFrames by name. Nothing runs until it is needed.

    `memory` caps each task. Rows go to tasks by the keys that all the query's joins, windows, groups and table
    functions share, and a DataFrame that lacks those keys goes to every task. Where there are none, one task gets all
    the rows, with a warning. Executors need this package too.
    """
    from ._spark_plan import distribute  # It needs PySpark, which the rest of the package does not.

    check_names("query", options, EngineOptions)
    frames = df if isinstance(df, Mapping) else {table: df}
    if not frames:
        raise ValueError("query() needs at least one DataFrame")
    return distribute(frames, sql, {"memory": memory, **options})
