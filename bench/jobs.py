"""The jobs of the comparison. Each gives `id` and `result`, from the generator's table."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

price, items, seen_at = pl.col("price"), pl.col("items"), pl.col("seen_at")
WIDTH = 100_000


@dataclass(frozen=True)
class Job:
    sql: str
    in_polars: Callable[[pl.LazyFrame], pl.LazyFrame]
    ending: str = "parquet"


def windowed(call: str) -> str:
    return f"SELECT id, {call} AS result FROM visits"


def in_time_order(result: pl.Expr) -> Callable[[pl.LazyFrame], pl.LazyFrame]:
    return lambda visits: visits.sort("seen_at").select("id", result=result)


def in_place(result: pl.Expr) -> Callable[[pl.LazyFrame], pl.LazyFrame]:
    return lambda visits: visits.select("id", result=result)


JOBS = {
    "numbering": Job(windowed("row_number() OVER (ORDER BY seen_at)"), in_place(seen_at.rank("ordinal"))),
    "running total": Job(
        windowed("sum(coalesce(items, 0)) OVER (PARTITION BY visitor ORDER BY seen_at)"),
        in_place(items.fill_null(0).cum_sum().over("visitor", order_by="seen_at")),
    ),
    "latest row": Job(
        """SELECT id, path, price AS result FROM (
           SELECT *, row_number() OVER (PARTITION BY visitor ORDER BY seen_at DESC) AS age FROM visits)
           WHERE age = 1""",
        lambda visits: visits.filter(seen_at == seen_at.max().over("visitor")).select("id", "path", result=price),
    ),
    "sessions": Job(
        """SELECT id, sum(begins) OVER (PARTITION BY path ORDER BY seen_at) AS result FROM (
           SELECT *, if(lag(seen_at) OVER (PARTITION BY path ORDER BY seen_at) + INTERVAL '1' HOUR >= seen_at, 0, 1)
           AS begins FROM visits)""",
        in_place((seen_at.diff() > pl.duration(hours=1)).fill_null(True).cum_sum().over("path", order_by="seen_at")),
    ),
    "skewed rank": Job(
        "SELECT id, rank() OVER (PARTITION BY site ORDER BY coalesce(price, 0)) AS result FROM visits",
        in_place(price.fill_null(0).rank("min").over("site")),
    ),
    "share of total": Job(
        windowed("price / sum(price) OVER (PARTITION BY site)"), in_place(price / price.sum().over("site"))
    ),
    "sliding max": Job(
        windowed(f"max(price) OVER (ORDER BY seen_at ROWS BETWEEN {WIDTH - 1} PRECEDING AND CURRENT ROW)"),
        in_time_order(price.rolling_max(WIDTH, min_samples=1)),
    ),
    "sliding median": Job(
        windowed(f"median(price) OVER (ORDER BY seen_at ROWS BETWEEN {WIDTH - 1} PRECEDING AND CURRENT ROW)"),
        in_time_order(price.rolling_median(WIDTH, min_samples=1)),
    ),
    "CSV to CSV": Job(
        windowed("path, price - lag(price) OVER (PARTITION BY visitor ORDER BY seen_at)"),
        lambda visits: visits.select("id", "path", result=price.diff().over("visitor", order_by="seen_at")),
        "csv",
    ),
}
