"""The ways to run a query in this process."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._options import Options, OutputOptions, Path, Tables, check_names, prepare
from ._progress import Progress, Reporter
from ._result import Result, running

if TYPE_CHECKING:
    from typing_extensions import Unpack

ProgressOption = bool | Callable[[Progress], object]


def _reporter_for(progress: ProgressOption) -> Reporter | None:
    if callable(progress):
        return Reporter(progress)
    return Reporter(None) if progress else None


def query(
    sql: str, tables: Tables | None = None, *, progress: ProgressOption = False, **options: Unpack[Options]
) -> Result:
    """Runs as far as the first rows, and gives a stream that computes the rest as it is read.

    A table is a path, a list of paths, a Polars LazyFrame, a pyarrow Dataset or anything with `__arrow_c_stream__`.
    A lone one is named `t`. `memory` caps what Spillway allocates.
    `progress` is True for a line on standard error, or a function, which may raise to stop the query.
    """
    check_names("query", options, Options)
    reporter = _reporter_for(progress)
    native = prepare(tables, options, reporter)
    with running(reporter):
        native.start(sql)
    return Result(native, reporter)


def run(
    sql: str,
    tables: Tables | None = None,
    *,
    output: Path | None = None,
    progress: ProgressOption = False,
    **options: Unpack[OutputOptions],
) -> dict[str, Any]:
    """Runs a query or a script as the command does, and gives the figures of --stats. Any rows go to `output`."""
    check_names("run", options, OutputOptions)
    reporter = _reporter_for(progress)
    native = prepare(tables, {"output": output, **options}, reporter)
    with running(reporter):
        native.run(sql)
    stats: dict[str, Any] = json.loads(native.stats() or "{}")
    return stats


def explain(sql: str, tables: Tables | None = None, **options: Unpack[Options]) -> str:
    """The plan, as --explain prints it."""
    check_names("explain", options, Options)
    return prepare(tables, options).explain(sql)


def get_include() -> str:
    """The folder of spillway.h, for building a library for `load`."""
    return os.path.join(os.path.dirname(__file__), "include")
