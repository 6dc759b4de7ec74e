"""A query's rows, as they are computed."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ._native import Error, Query, UsageError
from ._progress import Reporter

if TYPE_CHECKING:
    import pyarrow


@contextmanager
def running(reporter: Reporter | None) -> Iterator[None]:
    """Ctrl-C may strike while an input runs Python code. It then comes back through Arrow as a message."""
    try:
        yield
    except Error as error:
        if "its stream failed" in str(error) and "KeyboardInterrupt" in str(error):
            raise KeyboardInterrupt from None
        raise
    finally:
        if reporter:
            reporter.clear()


class Result:
    """A stream that can be read once, by pyarrow, Polars, pandas, DuckDB or another query.

    It holds the query's memory and spill files until it is read to the end, closed or dropped.
    Only `schema`, `read_all` and iteration need pyarrow.
    """

    def __init__(self, native: Query, reporter: Reporter | None = None) -> None:
        self._native = native
        self._reporter = reporter

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:
        return self._native.stream()

    def __arrow_c_schema__(self) -> object:
        return self._native.schema()

    @property
    def schema(self) -> pyarrow.Schema:
        import pyarrow

        return pyarrow.schema(self)

    def __iter__(self) -> Iterator[pyarrow.RecordBatch]:
        """Unlike other readers, this one raises Spillway's own exceptions."""
        import pyarrow

        with running(self._reporter):
            try:
                with pyarrow.RecordBatchReader.from_stream(self) as reader:
                    yield from reader
                return
            except (pyarrow.ArrowException, OSError) as error:
                failure = error
            self._native.check()
            raise UsageError(str(failure))

    def read_all(self) -> pyarrow.Table:
        """All the rows, in memory and outside the cap."""
        import pyarrow

        return pyarrow.Table.from_batches(self, self.schema)

    @property
    def stats(self) -> dict[str, Any] | None:
        """The figures of --stats, once the last row has been read."""
        text = self._native.stats()
        return json.loads(text) if text else None

    def cancel(self) -> None:
        """Makes the reader fail. Safe from any thread, and in a callback."""
        self._native.cancel()

    def close(self) -> None:
        self._native.close()
        if self._reporter:
            self._reporter.clear()

    def __enter__(self) -> Result:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()
