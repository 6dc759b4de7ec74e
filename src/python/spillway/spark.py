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
    """The query's result, with `df` as `table`, or with several DataFrames by name.

    `memory` caps each task. A query with windows over one DataFrame reads it now, to see how its keys are spread, and
    splits a partition that is too large for one task. Other queries run when their rows are needed. What must run in
    one task gives a warning. Executors need this package too.
    """
    from ._spark_plan import distribute  # It needs PySpark, which the rest of the package does not.

    check_names("query", options, EngineOptions)
    frames = df if isinstance(df, Mapping) else {table: df}
    if not frames:
        raise ValueError("query() needs at least one DataFrame")
    return distribute(frames, sql, {"memory": memory, **options})
