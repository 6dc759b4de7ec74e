"""What one Spark task does with its rows."""

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import TaskContext

from ._options import prepare
from ._result import Result

POSITION, FILE_NAME = "position", "file_name"
FILLER_POSITION = -1  # Of a row that only makes sure that a task starts.


@dataclass(frozen=True)
class Task:
    """Gets the columns that are read, each row's position, and its file's name if that is read too."""

    sql: str
    table: str
    options: dict[str, object]
    whole_schema: pa.Schema  # Every column of the table, then a position and a file's name.
    sent: list[int]  # Which of those Spark sends.
    result_schema: pa.Schema
    has_filler: bool = False

    def __call__(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        context = TaskContext.get()
        folders = [folder for folder in os.environ.get("SPARK_LOCAL_DIRS", "").split(",") if folder]
        options = {"threads": context.cpus() if context else 1, "spill_dir": folders} | self.options
        native = prepare({self.table: self._widen(iter(batches))}, options)
        native.start(self.sql)
        with Result(native) as result:
            for batch in result:
                columns = [column.cast(field.type) for column, field in zip(batch.columns, self.result_schema)]
                yield pa.RecordBatch.from_arrays(columns, schema=self.result_schema)

    def _widen(self, batches: Iterator[pa.RecordBatch]) -> pa.RecordBatchReader:
        """Puts NULLs in the place of the columns that stayed behind, so that the query binds as it did."""
        first = list(itertools.islice(batches, 1))
        fields = list(self.whole_schema)
        for place, arrived in zip(self.sent, first[0].schema if first else []):
            fields[place] = fields[place].with_type(arrived.type)
        schema = pa.schema(fields)

        def widened() -> Iterator[pa.RecordBatch]:
            blanks: dict[int, pa.Array] = {}
            for batch in itertools.chain(first, batches):
                if self.has_filler:
                    batch = batch.filter(pc.not_equal(batch.column(POSITION), FILLER_POSITION))
                columns = dict(zip(self.sent, batch.columns))
                for place, field in enumerate(fields):
                    if place not in columns:
                        if place not in blanks or len(blanks[place]) < len(batch):
                            blanks[place] = pa.nulls(len(batch), field.type)
                        columns[place] = blanks[place].slice(0, len(batch))
                yield pa.RecordBatch.from_arrays([columns[place] for place in sorted(columns)], schema=schema)

        return pa.RecordBatchReader.from_batches(schema, widened())
