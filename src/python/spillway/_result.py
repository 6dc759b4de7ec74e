"""A query's rows, as they are computed."""

from __future__ import annotations

import html
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NoReturn

from ._native import Error, Query, UsageError
from ._preview import Preview
from ._progress import Reporter

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

SHOWN_ROWS = 10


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


@dataclass(frozen=True)
class _Stream:
    capsule: object

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:
        return self.capsule


class Result:
    """A stream that can be read once, by pyarrow, Polars, pandas, DuckDB or another query.

    It holds the query's memory and spill files until it is read to the end, closed or dropped.
    Showing its first rows does not use them up. That needs pyarrow, as do `schema`, iteration and `to_arrow`.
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
        return self._batches(self)

    def _batches(self, stream: Result | _Stream) -> Iterator[pyarrow.RecordBatch]:
        import pyarrow

        with running(self._reporter):
            try:
                with pyarrow.RecordBatchReader.from_stream(stream) as reader:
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

    to_arrow = read_all

    def to_pandas(self) -> pandas.DataFrame:
        return self.read_all().to_pandas()

    def to_polars(self) -> polars.DataFrame:
        import polars

        try:
            return polars.DataFrame(self)
        except Exception:
            self._native.check()
            raise

    def __array__(self, *arguments: object, **keywords: object) -> NoReturn:
        """Without this, `pandas.DataFrame(result)` would make a cell of each batch."""
        raise TypeError("a spillway.Result is not an array; call its to_pandas(), or to_arrow()")

    def _preview(self, rows: int) -> Preview:
        """Reads one row more, to tell whether there is any, and puts back all that it has read."""
        import pyarrow

        schema = self.schema
        batches = [pyarrow.RecordBatch.from_pylist([], schema)]
        count = 0
        try:
            for batch in self._batches(_Stream(self._native.stream(True))):
                batches.append(batch)
                count += len(batch)
                if count > rows:
                    break
        finally:
            head = batches[1] if len(batches) == 2 else pyarrow.concat_batches(batches)
            if count:
                self._native.unread(head.__arrow_c_array__()[1])
        note = f"the first {rows} rows" if count > rows else f"{count} row{'s' * (count != 1)}"
        return Preview.of(head.slice(0, rows), note)

    def show(self, rows: int = 20) -> None:
        """Prints the first rows, which stay to be read."""
        print(self._preview(rows).text())

    def _shown(self) -> Preview | str:
        if not self._native.is_unread():
            return "<spillway.Result that has been read or closed>"
        if not find_spec("pyarrow"):
            return "<spillway.Result; install pyarrow to see its first rows>"
        try:
            return self._preview(SHOWN_ROWS)
        except Error as error:
            return f"<spillway.Result that has failed: {error}>"

    def __repr__(self) -> str:
        shown = self._shown()
        return shown if isinstance(shown, str) else shown.text()

    def _repr_html_(self) -> str:
        shown = self._shown()
        return html.escape(shown) if isinstance(shown, str) else shown.html()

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
