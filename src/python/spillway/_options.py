"""Keyword arguments and tables, as the library takes them."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, Protocol, TypedDict

from ._native import Query
from ._variables import typed_variable

Path = str | os.PathLike[str]
Size = str | int


class ArrowStream(Protocol):
    """A pyarrow Table or reader, a Polars or pandas DataFrame, a DuckDB relation, or a Result."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Tables = Mapping[str, Path | ArrowStream]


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
    input_format: Literal["csv", "tsv", "hive", "jsonl", "parquet"] | None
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
    table_options: Mapping[str, TableOptions] | None
    rejects: Path | None
    overwrite: bool
    stats: Path | None


class OutputOptions(Options, total=False):
    """The same, with those for a result that goes to files."""

    output_format: Literal["csv", "tsv", "hive", "jsonl", "parquet", "table"] | None
    compression: Literal["zstd", "snappy", "gzip", "none"] | None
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


def _warn(message: bytes) -> None:
    warnings.warn(message.decode(errors="replace"), RuntimeWarning, stacklevel=3)


def prepare(
    tables: Tables | None,
    options: Mapping[str, object],
    on_progress: Callable[[str, int, float, float, int], object] | None = None,
) -> Query:
    native = Query(on_progress, _warn)
    for option in options.items():
        for name, value in _settings(*option):
            native.set(name, os.fsencode(value))
    readers: dict[int, str] = {}
    for name, table in (tables or {}).items():
        if isinstance(table, Iterator) and readers.setdefault(id(table), name) != name:
            raise ValueError(
                f"tables {readers[id(table)]} and {name} are one reader, whose rows only one would get; "
                "pass it once, and use that name twice"
            )
        if isinstance(table, str | os.PathLike):
            native.set("table", os.fsencode(f"{name}={_text(table)}"))
        elif hasattr(table, "__arrow_c_stream__"):
            native.add_stream(name, table.__arrow_c_stream__())
        else:
            raise TypeError(
                f"table {name} is a {type(table).__name__}; pass a path, or anything with __arrow_c_stream__, "
                "such as a pyarrow Table or reader, a Polars or pandas DataFrame, or a DuckDB relation"
            )
    return native
