"""From a query to a DataFrame: numbering, the shuffle, the tasks, and what is left to Spark."""

import functools
import json
import re
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_type
from pyspark.sql.types import DataType, IntegralType, StringType, StructField, StructType

from ._native import Query, UsageError
from ._options import prepare
from ._spark_rounds import Round, RoundInput, can_host, run_rounds, shuffle_partitions
from ._spark_task import COPY, FILE_NAME, FILLER_POSITION, POSITION, ROW_BITS, TABLE, Input, RoundTask, Task

MOST_LIMIT = 2**31 - 1
SPARK_TYPE = b"spillway:spark_type"  # In a field's metadata: what its Arrow type does not tell.
SOURCE = b"spillway:source"  # Likewise: the input column whose type a nested one has, as TABLE.COLUMN.
EXTENSION = b"ARROW:extension:name"  # Spillway passes such a column on, and computes nothing from it.
CHAR_TYPE = "__CHAR_VARCHAR_TYPE_STRING"  # Spark's own metadata, for a string that is a CHAR(n).
UNSENDABLE = pa.struct([("a type that Arrow lacks", pa.null())])


@dataclass(frozen=True)
class Capsule:
    schema: object

    def __arrow_c_schema__(self) -> object:
        return self.schema


def _arrow_type(spark_type: DataType) -> pa.DataType:
    try:
        return to_arrow_type(spark_type)
    except TypeError:
        return UNSENDABLE


def _arrow_field(place: str, field: StructField) -> pa.Field:
    arrow_type = _arrow_type(field.dataType)
    if pa.types.is_nested(arrow_type):
        name = field.dataType.simpleString()
        is_described = from_arrow_type(arrow_type, prefer_timestamp_ntz=True).simpleString() == name
        is_described &= not re.search(r"(^|[:<,])variant($|[>,])", name)  # Arrow has it as a struct.
        return pa.field(field.name, arrow_type, metadata={SOURCE: place} | ({} if is_described else {EXTENSION: name}))
    spark_type = field.metadata.get(CHAR_TYPE) or field.dataType.simpleString()
    return pa.field(field.name, arrow_type, metadata={SPARK_TYPE: spark_type})


def _restored(column: Column, field: pa.Field) -> Column:
    """Gives a column of the result its name, and the type that Arrow could not carry."""
    spark_type = (field.metadata or {}).get(SPARK_TYPE, b"").decode()
    if spark_type.startswith("char("):
        return column.alias(field.name, metadata={CHAR_TYPE: spark_type})
    return (column.cast(spark_type) if spark_type else column).alias(field.name)


def _plain_names(names: list[str]) -> list[str]:
    """Names that Spark can tell apart. They are the result's own where possible, since renaming copies each row."""
    are_plain = all(map(str.isidentifier, names)) and len({name.lower() for name in names}) == len(names)
    return names if are_plain else [f"r{i}" for i in range(len(names))]


def _whole_schema(number: int, df: DataFrame) -> pa.Schema:
    fields = [_arrow_field(f"{number}.{place}", field) for place, field in enumerate(df.schema)]
    return pa.schema([*fields, (POSITION, pa.int64()), (FILE_NAME, pa.string())])


class Source:
    """A DataFrame that the query reads. Spark sees each column under a name of ours, since the user's may repeat."""

    def __init__(self, name: str, df: DataFrame, schema: pa.Schema, split: dict[str, Any]) -> None:
        self.df, self.split = df, split
        for field in (schema[c] for c in split["columns"]):
            if field.type == UNSENDABLE:
                raise UsageError(f"Spark cannot send column {field.name} as Arrow; cast it first, or leave it out")
        width = len(df.schema)
        self.input = Input(name, schema, [*split["columns"], width, *[width + 1] * split["reads_file_name"]])
        self.names = [f"c{c}" for c in range(width)] + [POSITION, FILE_NAME]

    def hash(self) -> Column:
        """Equal keys of two tables must hash alike, whatever their width or collation. Without keys, rows spread."""
        keys = []
        for c in self.split["keys"]:
            key, spark_type = F.col(self.names[c]), self.df.schema[c].dataType
            if isinstance(spark_type, IntegralType | StringType):
                key = key.cast("long" if isinstance(spark_type, IntegralType) else "string")
            keys.append(key)
        return F.xxhash64(*(keys or [F.col(POSITION)]))

    def sent(self) -> DataFrame:
        """The rows for tasks that no shuffle comes before. Those can count the positions, unless they are read."""
        if self.split["reads_position"] or self.split["reads_file_name"] or not self.split["columns"]:
            return self.numbered()
        return self.df.toDF(*self.names[:-2]).select(*(self.names[c] for c in self.split["columns"]))

    def numbered(self) -> DataFrame:
        """Spark's ids are in input order, which is all that ties need. A query that reads them gets no gaps."""
        rows = self.df.toDF(*self.names[:-2]).select(
            *(self.names[c] for c in self.split["columns"]),
            F.monotonically_increasing_id().alias(POSITION),
            *[F.input_file_name().alias(FILE_NAME)] * self.split["reads_file_name"],
        )
        if not self.split["reads_position"]:
            return rows
        rows = rows.localCheckpoint(eager=False)  # They are read twice, and must not change between.
        parted = rows.withColumn("part", F.shiftright(POSITION, ROW_BITS))
        earlier = F.sum("count").over(Window.orderBy("part")) - F.col("count")
        shifts = parted.groupBy("part").count().select("part", (earlier - F.shiftleft("part", ROW_BITS)).alias("shift"))
        shifted = parted.join(F.broadcast(shifts), "part").withColumn(POSITION, F.col(POSITION) + F.col("shift"))
        return shifted.select(*rows.columns)


class Planner:
    def __init__(self, frames: Mapping[str, DataFrame], sql: str, options: dict[str, object]) -> None:
        self.frames, self.sql = list(frames.values()), sql
        self.session = self.frames[0].sparkSession
        self.options = {name: value for name, value in options.items() if value is not None} | {
            "time_zone": self.session.conf.get("spark.sql.session.timeZone"),
            "current_time": time.time_ns() // 1000,
            "numbered_input": True,
        }
        self.schemas = {name: _whole_schema(number, df) for number, (name, df) in enumerate(frames.items())}
        self.split: dict[str, Any] = json.loads(self._query("whole").split(sql))
        self.sources = []
        for split in self.split["tables"]:
            name = list(frames)[split["stream"]]
            self.sources.append(Source(name, frames[name], self.schemas[name], split))

    def _query(self, task: str) -> Query:
        tables = {name: pa.RecordBatchReader.from_batches(schema, []) for name, schema in self.schemas.items()}
        return prepare(tables, self.options | {"task": task})

    def gathered(self, is_split: bool) -> DataFrame:
        """The rows of all the sources in one DataFrame, each in the task that needs it."""
        if len(self.sources) == 1:
            rows = self.sources[0].numbered()
            return self._shuffled(rows) if is_split else rows
        tasks = shuffle_partitions(self.session)
        parts: list[DataFrame] = []
        names: list[str] = []
        for number, source in enumerate(self.sources):
            rows, is_broadcast = source.numbered(), source.split["broadcast"]
            task = F.explode(F.sequence(F.lit(0), F.lit(tasks - 1))) if is_broadcast else F.pmod(source.hash(), tasks)
            own = {f"t{number}_{name}": F.col(name) for name in rows.columns}
            names += own
            part = rows.select(*(column.alias(name) for name, column in own.items()), task.alias("task"), POSITION)
            copy = F.col("task") if is_broadcast else F.lit(None)
            parts.append(part.withColumns({TABLE: F.lit(number), COPY: copy.cast("int")}))
        rows = functools.reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), parts)
        if not is_split:
            return rows.select(*names, TABLE, COPY, POSITION)
        return rows.repartition("task").select(*names, TABLE, COPY)

    def _spark_field(self, name: str, field: pa.Field) -> tuple[StructField, pa.Field]:
        """The JVM takes timestamps only in microseconds. An input's nested type keeps what Arrow cannot say of it."""
        arrow_type = field.type
        if pa.types.is_timestamp(arrow_type):
            arrow_type = pa.timestamp("us", arrow_type.tz and "UTC")
        if SOURCE in (field.metadata or {}):
            number, place = map(int, field.metadata[SOURCE].split(b"."))
            return StructField(name, self.frames[number].schema[place].dataType), pa.field(name, arrow_type)
        if str(arrow_type) == "month_interval":
            raise UsageError(f"Spark cannot take column {field.name}, an interval of months; cast it to a string")
        spark_type = from_arrow_type(arrow_type, prefer_timestamp_ntz=True)
        sent_type = to_arrow_type(spark_type) if pa.types.is_nested(arrow_type) else arrow_type
        return StructField(name, spark_type), pa.field(name, sent_type)

    def _describe(self, native: Query) -> tuple[pa.Schema, StructType, pa.Schema]:
        """A task's fields in the query; then as Spark gets them, and as the task sends them."""
        described = pa.schema(Capsule(native.describe(self.sql)))
        spark_fields, arrow_fields = zip(*map(self._spark_field, _plain_names(described.names), described))
        return described, StructType(list(spark_fields)), pa.schema(arrow_fields)

    def run(self, rows: DataFrame, task: str) -> tuple[DataFrame, pa.Schema]:
        """The task's columns, and their fields in the query."""
        described, spark_schema, sent_schema = self._describe(self._query(task))
        inputs = [source.input for source in self.sources]
        work = Task(self.sql, inputs, self.options | {"task": task}, sent_schema, task == "whole")
        return rows.mapInArrow(work, spark_schema), described

    def run_in_rounds(self) -> tuple[DataFrame, pa.Schema]:
        """The same for a query that reads one DataFrame, which it does at once."""
        source = self.sources[0]
        table = source.sent()
        adds_positions = POSITION not in table.columns

        def run(current: Round, rows: DataFrame) -> DataFrame:
            native = self._query("whole")
            native.set_task(current.instructions[0], None)
            _, spark_schema, sent_schema = self._describe(native)
            instructions = self.session.sparkContext.broadcast(current.instructions)
            reads_table = current.input == RoundInput.TABLE
            work = RoundTask(
                self.sql, source.input, self.options, sent_schema, instructions, reads_table, adds_positions
            )
            return rows.mapInArrow(work, spark_schema)

        described, _, _ = self._describe(self._query("whole"))
        return run_rounds(self._query("whole"), self.sql, table, run), described

    def _shuffled(self, rows: DataFrame) -> DataFrame:
        source, keys = self.sources[0], self.split["keys"]
        if None not in keys:
            return rows.repartition(*(source.names[key] for key in keys)) if keys else rows
        keyed, _ = self.run(rows, "keys")
        kept = keyed.columns[: len(source.input.sent)]
        return keyed.repartition(*keyed.columns[-len(keys) :]).select(*kept).toDF(*rows.columns)


def _sort_key(column: Column, descending: bool, nulls_first: bool) -> Column:
    if descending:
        return column.desc_nulls_first() if nulls_first else column.desc_nulls_last()
    return column.asc_nulls_first() if nulls_first else column.asc_nulls_last()


def _ordered(rows: DataFrame, left: dict[str, Any]) -> DataFrame:
    """Does the ORDER BY and LIMIT that the tasks have left, whose keys come last."""
    if not left["order"]:
        return rows
    keys = rows.columns[-len(left["order"]) :]
    rows = rows.orderBy(*(_sort_key(F.col(name), **key) for name, key in zip(keys, left["order"])))
    return (rows if left["limit"] is None else rows.limit(left["limit"])).drop(*keys)


def distribute(frames: Mapping[str, DataFrame], sql: str, options: dict[str, object]) -> DataFrame:
    planner = Planner(frames, sql, options)
    rounds = planner.split["rounds"] if can_host(planner.sources[0].df) else None
    left = rounds or planner.split
    obstacle = None if rounds else planner.split["obstacle"]
    if (left["limit"] or 0) > MOST_LIMIT:
        obstacle = "its LIMIT is beyond Spark's"
    if obstacle:
        warnings.warn(f"one task runs the whole query, since {obstacle}", RuntimeWarning, stacklevel=3)
        filler = planner.session.range(0, 1, 1, 1).select(F.lit(FILLER_POSITION).cast("long").alias(POSITION))
        rows = planner.gathered(is_split=False).unionByName(filler, allowMissingColumns=True)
        result, fields = planner.run(rows.repartition(1), "whole")
    else:
        result, fields = planner.run_in_rounds() if rounds else planner.run(planner.gathered(is_split=True), "part")
        result = _ordered(result, left)
    return result.select(*(_restored(F.col(name), field) for name, field in zip(result.columns, fields)))
