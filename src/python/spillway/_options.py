"""Keyword arguments and tables, as the library takes them."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from typing import Any, Literal, Protocol, TypedDict

from ._native import Query
from ._variables import typed_variable

Path = str | os.PathLike[str]
Size = str | int


class ArrowStream(Protocol):
    """A pyarrow Table or reader, a Polars or pandas DataFrame, a DuckDB relation, or a Result."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class LazyFrame(Protocol):
    """Polars'."""

    def collect_batches(self) -> Any: ...


class Dataset(Protocol):
    """pyarrow's, in any of its formats."""

    def scanner(self) -> Any: ...


Table = Path | Sequence[Path] | ArrowStream | LazyFrame | Dataset
Tables = Mapping[str, Table] | Table


class EngineOptions(TypedDict, total=False):
    """Those that apply to any input and output."""

    threads: int | None
    spill_dir: Path | Sequence[Path] | None
    spill_limit: Size | None
    spill_io: Literal["auto", "uring", "sync"]
    keep_order: bool
    null_order: Literal["smallest", "largest", "first", "last"]
    double_quotes: Literal["auto", "strings", "names"]
    variables: Mapping[str, object]
    load: Path | Sequence[Path] | None


class TableOptions(TypedDict, total=False):
    """Those that one table can have for itself."""

    sorted_by: str | None
    input_format: Literal["csv", "tsv", "hive", "jsonl", "parquet", "arrow", "arrows"] | None
    schema: str | None
    delimiter: str | None
    quote: str | None
    escape: str | None
    header: bool
    no_header: bool
    allow_missing_columns: bool
    skip_lines: int | None
    empty_rows: Literal["auto", "skip", "keep"]
    null: str | Sequence[str] | None
    decimal_mark: str | None
    date_format: str | None
    encoding: str | None


class Options(EngineOptions, TableOptions, total=False):
    """The command's long flags, with _ for -. `variables` fill ${NAME}. None leaves an option unset."""

    memory: Size | None
    time_zone: str | None
    warehouse: Path | None
    table_options: Mapping[str, TableOptions] | None
    rejects: Path | None
    overwrite: bool
    stats: Path | None


class OutputOptions(Options, total=False):
    """The same, with those for a result that goes to files."""

    output_format: Literal["csv", "tsv", "hive", "jsonl", "parquet", "arrow", "arrows", "table"] | None
    compression: Literal["zstd", "snappy", "gzip", "lz4", "none"] | None
    output_delimiter: str | None
    output_null: str | None
    no_output_header: bool
    guard_formulas: bool
    partition_by: str | Sequence[str] | None
    max_file_size: Size | None
    overwrite_partitions: bool
    append: bool
    parquet_version: Literal[1, 2] | None
    no_sync: bool


def check_names(function: str, options: Mapping[str, object], known: type) -> None:
    for name in options:
        if name not in known.__annotations__:
            raise TypeError(f"{function}() has no option {name!r}; it takes {', '.join(sorted(known.__annotations__))}")


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else str(value)


def _settings(name: str, value: object) -> Iterator[tuple[str, str]]:
    if name == "variables" and isinstance(value, Mapping):
        yield from (("typed-var", typed_variable(*variable)) for variable in value.items())
    elif name == "table_options" and isinstance(value, Mapping):
        for table, options in value.items():
            for option in options.items():
                yield from (("table-option", f"{table}.{flag}={text}") for flag, text in _settings(*option))
    elif name == "partition_by" and isinstance(value, list | tuple):
        yield "partition-by", ", ".join("`" + column.replace("`", "``") + "`" for column in value)
    elif name in ("spill_dir", "load", "null") and isinstance(value, list | tuple):
        yield from ((name.replace("_", "-"), _text(item)) for item in value)
    elif value is not None:
        yield name.replace("_", "-"), _text(value)


def _warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=3)


def _add_table(native: Query, name: str, table: Any) -> None:
    """A stream that may give its rows only once serves one statement. Any other is opened for each."""
    if isinstance(table, str | os.PathLike):
        native.set("table", os.fsencode(f"{name}={_text(table)}"))
    elif isinstance(table, list | tuple) and all(isinstance(path, str | os.PathLike) for path in table):
        if not table:
            raise ValueError(f"table {name} is an empty list; pass at least one path")
        for path in table:
            native.set("table-path", os.fsencode(f"{name}={_text(path)}"))
    elif hasattr(table, "__arrow_c_stream__"):
        open_stream = table.__arrow_c_stream__
        if isinstance(table, Sized):
            native.add_source(name, open_stream)
        else:
            native.add_stream(name, open_stream())
    elif hasattr(table, "collect_batches"):
        native.add_source(name, lambda: table.collect_batches().__arrow_c_stream__())
    elif hasattr(table, "scanner"):
        native.add_source(name, lambda: table.scanner().to_reader().__arrow_c_stream__())
    else:
        raise TypeError(
            f"table {name} is a {type(table).__name__}; pass a path, a list of paths, a Polars LazyFrame, "
            "a pyarrow Dataset, or anything with __arrow_c_stream__, "
            "such as a pyarrow Table or reader, a Polars or pandas DataFrame, or a DuckDB relation"
        )


def prepare(
    tables: Tables | None,
    options: Mapping[str, object],
    on_progress: Callable[..., object] | None = None,
) -> Query:
    native = Query(on_progress, _warn)
    for option in options.items():
        for name, value in _settings(*option):
            native.set(name, os.fsencode(value))
    readers: dict[int, str] = {}
    named = tables if isinstance(tables, Mapping) else {} if tables is None else {"t": tables}
    for name, table in named.items():
        if isinstance(table, Iterator) and readers.setdefault(id(table), name) != name:
            raise ValueError(
                f"tables {readers[id(table)]} and {name} are one reader, whose rows only one would get; "
                "pass it once, and use that name twice"
            )
        _add_table(native, name, table)
    return native
