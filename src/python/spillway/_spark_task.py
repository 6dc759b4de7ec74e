"""What one Spark task does with its rows."""

import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import TaskContext

from ._options import prepare
from ._result import Result

POSITION, FILE_NAME = "position", "file_name"
FILLER_POSITION = -1  # Of a row that only makes sure that a task starts.
TABLE, COPY = "table", "copy"  # Where tables come together: which one a row is of, and which copy of a broadcast one.


@dataclass(frozen=True)
class Input:
    """A table, of which Spark sends the columns that are read, each row's position, and its file's name if read."""

    name: str
    whole_schema: pa.Schema  # Every column of the table, then a position and a file's name.
    sent: list[int]  # Which of those Spark sends.

    def widen(self, batches: Iterator[pa.RecordBatch]) -> pa.RecordBatchReader:
        """Puts NULLs in the place of the columns that stayed behind, so that the query binds as it did."""
        first = list(itertools.islice(batches, 1))
        fields = list(self.whole_schema)
        for place, arrived in zip(self.sent, first[0].schema if first else []):
            fields[place] = fields[place].with_type(arrived.type)
        schema = pa.schema(fields)

        def widened() -> Iterator[pa.RecordBatch]:
            blanks: dict[int, pa.Array] = {}
            for batch in itertools.chain(first, batches):
                columns = dict(zip(self.sent, batch.columns))
                for place, field in enumerate(fields):
                    if place not in columns:
                        if place not in blanks or len(blanks[place]) < len(batch):
                            blanks[place] = pa.nulls(len(batch), field.type)
                        columns[place] = blanks[place].slice(0, len(batch))
                yield pa.RecordBatch.from_arrays([columns[place] for place in sorted(columns)], schema=schema)

        return pa.RecordBatchReader.from_batches(schema, widened())


def _one_copy(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Spark may give one task the rows that were meant for several, and so several copies of a broadcast table."""
    kept = None
    for batch in batches:
        copies = batch.column(COPY)
        if kept is None:
            kept = pc.min(copies).as_py()
        yield batch if kept is None else batch.filter(pc.fill_null(pc.equal(copies, kept), True))


@dataclass(frozen=True)
class Task:
    """With several inputs, a row has the columns of each in turn, of which only its own table's are set."""

    sql: str
    inputs: list[Input]
    options: dict[str, object]
    result_schema: pa.Schema
    has_filler: bool = False

    def __call__(self, arriving: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        batches = iter(arriving)
        first = next(batches, None)
        if first is None:
            return
        batches = itertools.chain([first], batches)
        if self.has_filler:
            batches = (batch.filter(pc.not_equal(batch.column(POSITION), FILLER_POSITION)) for batch in batches)
        context = TaskContext.get()
        folders = [folder for folder in os.environ.get("SPARK_LOCAL_DIRS", "").split(",") if folder]
        options = {"threads": context.cpus() if context else 1, "spill_dir": folders} | self.options
        with ExitStack() as files:
            streams = [batches] if len(self.inputs) == 1 else self._separate(batches, first, options, files)
            native = prepare({table.name: table.widen(rows) for table, rows in zip(self.inputs, streams)}, options)
            native.start(self.sql)
            with Result(native) as result:
                for batch in result:
                    columns = [column.cast(field.type) for column, field in zip(batch.columns, self.result_schema)]
                    yield pa.RecordBatch.from_arrays(columns, schema=self.result_schema)

    def _separate(
        self, batches: Iterator[pa.RecordBatch], model: pa.RecordBatch, options: dict[str, object], files: ExitStack
    ) -> list[Iterator[pa.RecordBatch]]:
        """Tables arrive mixed, but the query reads one at a time, so each waits in a file that has no name."""
        folders = options["spill_dir"]
        folder = next(iter(folders), None) if isinstance(folders, list | tuple) else str(folders)
        spools = [files.enter_context(tempfile.TemporaryFile(dir=folder)) for _ in self.inputs]
        ends = list(itertools.accumulate(len(table.sent) for table in self.inputs))
        columns = [list(range(end - len(table.sent), end)) for table, end in zip(self.inputs, ends)]
        writers = [pa.ipc.new_stream(spool, model.select(own).schema) for spool, own in zip(spools, columns)]
        for batch in _one_copy(batches):
            for number, (writer, own) in enumerate(zip(writers, columns)):
                writer.write_batch(batch.select(own).filter(pc.equal(batch.column(TABLE), number)))
        for writer, spool in zip(writers, spools):
            writer.close()
            spool.seek(0)
        return [iter(pa.ipc.open_stream(spool)) for spool in spools]
