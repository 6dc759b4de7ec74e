"""What was released stays. Add to these lists; never remove or change anything."""

import dataclasses
import inspect

import pytest

import spillway

SIGNATURES = [
    (spillway.query, "(sql, tables=None, *, progress=False, **options)"),
    (spillway.run, "(sql, tables=None, *, output=None, progress=False, **options)"),
    (spillway.explain, "(sql, tables=None, **options)"),
    (spillway.get_include, "()"),
    (spillway.spark.query, "(df, sql, memory='512MiB', *, table='t', **options)"),
    (spillway.Result.__arrow_c_stream__, "(self, requested_schema=None)"),
    *(
        (getattr(spillway.Result, name), "(self)")
        for name in "__arrow_c_schema__ __iter__ read_all cancel close".split()
    ),
]
OPTIONS = """threads spill_dir spill_limit spill_io keep_order null_order variables load memory time_zone sorted_by
    input_format schema delimiter no_header skip_lines empty_rows null decimal_mark date_format encoding rejects
    overwrite stats header quote escape allow_missing_columns double_quotes""".split()
OUTPUT_OPTIONS = """output_format compression output_delimiter output_null no_output_header guard_formulas partition_by
    max_file_size overwrite_partitions no_sync append parquet_version""".split()


@pytest.mark.parametrize(("function", "released"), SIGNATURES, ids=[function.__name__ for function, _ in SIGNATURES])
def test_a_signature_is_as_released(function, released):
    bare = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    assert str(inspect.Signature(bare)) == released


def test_every_option_is_still_taken():
    assert len(spillway.query("SELECT 1", **dict.fromkeys(OPTIONS)).read_all()) == 1
    assert spillway.run("SELECT 1", output="a.csv", **dict.fromkeys(OPTIONS + OUTPUT_OPTIONS))["rows_out"] == 1


def test_the_other_names_are_still_there():
    assert issubclass(spillway.UsageError, spillway.Error) and issubclass(spillway.Cancelled, spillway.Error)
    assert issubclass(spillway.InternalError, spillway.Error)
    assert {"ArrowStream", "Options", "OutputOptions", "__version__"} <= set(dir(spillway))
    assert {"schema", "stats", "__enter__", "__exit__"} <= set(dir(spillway.Result))
    names = [field.name for field in dataclasses.fields(spillway.Progress)]
    assert names[:5] == ["phase", "rows", "fraction", "seconds", "spilled_bytes"]
