"""The jobs of the comparison. Each reads one table, named `t`, and gives at least `id` and `result`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import polars as pl

price, items, seen_at = pl.col("price"), pl.col("items"), pl.col("seen_at")
WIDTH = 100_000


@dataclass(frozen=True)
class Job:
    sql: str
    in_polars: Callable[[pl.LazyFrame], pl.LazyFrame]
    columns: str  # Those that it reads.
    source: str = "visits.parquet"
    ending: str = "parquet"  # Of the output.
    codec: Literal["snappy", "zstd"] = "snappy"
    folders: str = ""  # The column that partitions the output.
    in_duckdb: str = ""  # Where its SQL differs.


def windowed(call: str) -> str:
    return f"SELECT id, {call} AS result FROM t"


def in_time_order(result: pl.Expr) -> Callable[[pl.LazyFrame], pl.LazyFrame]:
    return lambda t: t.sort("seen_at").select("id", result=result)


def in_place(result: pl.Expr) -> Callable[[pl.LazyFrame], pl.LazyFrame]:
    return lambda t: t.select("id", result=result)


PREVIOUS_PAGE = Job(
    "SELECT *, size AS result, lag(url) OVER (PARTITION BY device ORDER BY seen_at) AS came_from FROM t",
    lambda t: t.with_columns(result="size", came_from=pl.col("url").shift().over("device", order_by="seen_at")),
    "*",
    source="requests.parquet",
)
SESSION_PATHS = """SELECT min(id) AS id, visitor, session, {path} AS path, count(*) AS result FROM (
    SELECT *, sum(begins) OVER (PARTITION BY visitor ORDER BY seen_at)::BIGINT AS session FROM (
    SELECT id, seen_at, client.visitor, {page} AS page,
    if(lag(seen_at) OVER (PARTITION BY client.visitor ORDER BY seen_at) + INTERVAL '30' MINUTE >= seen_at, 0, 1)
    AS begins FROM t)) GROUP BY visitor, session"""


def session_paths(events: pl.LazyFrame) -> pl.LazyFrame:
    visitor, page = pl.col("client").struct["visitor"], pl.col("details").str.json_path_match("$.page")
    begins = (seen_at.diff() > pl.duration(minutes=30)).fill_null(True)
    return (
        events.select("id", "seen_at", visitor, page=page)
        .sort("visitor", "seen_at")
        .group_by("visitor", session=begins.cum_sum().over("visitor"))
        .agg(pl.col("id").min(), path="page", result=pl.len())
    )


JOBS = {
    "numbering": Job(
        windowed("row_number() OVER (ORDER BY seen_at)"), in_place(seen_at.rank("ordinal")), "id, seen_at"
    ),
    "running total": Job(
        windowed("sum(coalesce(items, 0)) OVER (PARTITION BY visitor ORDER BY seen_at)"),
        in_place(items.fill_null(0).cum_sum().over("visitor", order_by="seen_at")),
        "id, visitor, seen_at, items",
    ),
    "latest row": Job(
        """SELECT id, path, price AS result FROM (
           SELECT *, row_number() OVER (PARTITION BY visitor ORDER BY seen_at DESC) AS age FROM t)
           WHERE age = 1""",
        lambda t: t.filter(seen_at == seen_at.max().over("visitor")).select("id", "path", result=price),
        "id, visitor, seen_at, price, path",
    ),
    "sessions": Job(
        """SELECT id, sum(begins) OVER (PARTITION BY path ORDER BY seen_at) AS result FROM (
           SELECT *, if(lag(seen_at) OVER (PARTITION BY path ORDER BY seen_at) + INTERVAL '1' HOUR >= seen_at, 0, 1)
           AS begins FROM t)""",
        in_place((seen_at.diff() > pl.duration(hours=1)).fill_null(True).cum_sum().over("path", order_by="seen_at")),
        "id, seen_at, path",
    ),
    "skewed rank": Job(
        "SELECT id, rank() OVER (PARTITION BY site ORDER BY coalesce(price, 0)) AS result FROM t",
        in_place(price.fill_null(0).rank("min").over("site")),
        "id, site, price",
    ),
    "share of total": Job(
        windowed("price / sum(price) OVER (PARTITION BY site)"),
        in_place(price / price.sum().over("site")),
        "id, site, price",
    ),
    "sliding max": Job(
        windowed(f"max(price) OVER (ORDER BY seen_at ROWS BETWEEN {WIDTH - 1} PRECEDING AND CURRENT ROW)"),
        in_time_order(price.rolling_max(WIDTH, min_samples=1)),
        "id, seen_at, price",
    ),
    "sliding median": Job(
        windowed(f"median(price) OVER (ORDER BY seen_at ROWS BETWEEN {WIDTH - 1} PRECEDING AND CURRENT ROW)"),
        in_time_order(price.rolling_median(WIDTH, min_samples=1)),
        "id, seen_at, price",
    ),
    "CSV to CSV": Job(
        windowed("path, price - lag(price) OVER (PARTITION BY visitor ORDER BY seen_at)"),
        lambda t: t.select("id", "path", result=price.diff().over("visitor", order_by="seen_at")),
        "id, visitor, seen_at, price, path",
        source="visits.csv",
        ending="csv",
    ),
    "deduplicate a log": Job(
        """SELECT *, office AS result FROM (
           SELECT *, row_number() OVER (PARTITION BY contract ORDER BY seen_at DESC) AS age FROM t) WHERE age = 1""",
        lambda t: t.filter(seen_at == seen_at.max().over("contract")).with_columns(age=1, result="office"),
        "*",
        source="changes.parquet",
    ),
    "history of a key": Job(
        """SELECT *, lead(seen_at) OVER w AS replaced_at, row_number() OVER w AS result FROM t
           WINDOW w AS (PARTITION BY contract ORDER BY seen_at)""",
        lambda t: t.with_columns(
            replaced_at=seen_at.shift(-1).over("contract", order_by="seen_at"),
            result=seen_at.cum_count().over("contract", order_by="seen_at"),
        ),
        "*",
        source="changes.parquet",
        codec="zstd",
    ),
    "three windows": Job(
        """SELECT *, row_number() OVER (PARTITION BY buyer ORDER BY id) AS result,
           dense_rank() OVER (PARTITION BY article ORDER BY price) AS tier,
           lead(items) OVER (PARTITION BY shop ORDER BY id) AS next_items FROM t""",
        lambda t: t.with_columns(
            result=pl.col("id").cum_count().over("buyer", order_by="id"),
            tier=price.rank("dense").over("article"),
            next_items=items.shift(-1).over("shop", order_by="id"),
        ),
        "*",
        source="purchases.parquet",
    ),
    "best groups": Job(
        """SELECT * FROM (SELECT min(id) AS id, aisle, maker, shop, sum(price * items) AS result,
           rank() OVER (PARTITION BY aisle ORDER BY sum(price * items) DESC) AS place
           FROM t GROUP BY aisle, maker, shop) WHERE place <= 50""",
        lambda t: (
            t.group_by("aisle", "maker", "shop")
            .agg(pl.col("id").min(), result=(price * items).sum())
            .with_columns(place=pl.col("result").rank("min", descending=True).over("aisle"))
            .filter(pl.col("place") <= 50)
        ),
        "id, aisle, maker, shop, items, price",
        source="purchases.parquet",
    ),
    "many groups": Job(
        "SELECT max(id) AS id, buyer, count(*) AS lines, sum(price) AS result FROM t GROUP BY buyer",
        lambda t: t.group_by("buyer").agg(pl.col("id").max(), lines=pl.len(), result=price.sum()),
        "id, buyer, price",
        source="purchases.parquet",
    ),
    "distinct by group": Job(
        "SELECT shop AS id, count(DISTINCT buyer) AS result, count(DISTINCT article) AS articles FROM t GROUP BY shop",
        lambda t: t.group_by(id="shop").agg(result=pl.col("buyer").n_unique(), articles=pl.col("article").n_unique()),
        "buyer, article, shop",
        source="purchases.parquet",
    ),
    "medians by group": Job(
        """SELECT article AS id, median(CAST(price AS DOUBLE)) AS result, median(items) AS usual_items
           FROM t GROUP BY article""",
        lambda t: t.group_by(id="article").agg(result=price.cast(pl.Float64).median(), usual_items=items.median()),
        "article, items, price",
        source="purchases.parquet",
    ),
    "sort wide rows": Job(
        "SELECT *, office AS result FROM t ORDER BY contract, id",
        lambda t: t.sort("contract", "id").with_columns(result="office"),
        "*",
        source="changes.parquet",
    ),
    "long text": Job(
        "SELECT *, row_number() OVER (PARTITION BY topic ORDER BY id) AS result FROM t",
        lambda t: t.with_columns(result=pl.col("id").rank("ordinal").over("topic")),
        "*",
        source="messages.parquet",
    ),
    "paths of sessions": Job(
        SESSION_PATHS.format(path="collect_list(page)", page="get_json_object(details, '$.page')"),
        session_paths,
        "id, seen_at, client.visitor, details",
        source="events.parquet",
        in_duckdb=SESSION_PATHS.format(path="list(page ORDER BY seen_at)", page="details ->> '$.page'"),
    ),
    "JSON Lines": replace(PREVIOUS_PAGE, source="requests.jsonl"),
    "gzip CSV": replace(PREVIOUS_PAGE, source="requests.csv.gz"),
    "daily folders": replace(
        PREVIOUS_PAGE,
        sql=PREVIOUS_PAGE.sql.replace("*", "*, CAST(seen_at AS DATE) AS day"),
        in_polars=lambda t: PREVIOUS_PAGE.in_polars(t).with_columns(day=seen_at.dt.date()),
        codec="zstd",
        folders="day",
    ),
}
