"""Scripts and Spark take turns on the same tables."""

from pathlib import Path
from urllib.parse import urlparse

import pytest

ROWS = """
SELECT CAST(id AS INT) AS n, CAST(id / 8 AS DECIMAL(9,3)) AS d, if(id = 2, NULL, 'a "b"\\\\' || id) AS s,
       timestamp_seconds(1700000000 + id) AS ts, {nested} CAST(id % 2 AS STRING) AS y, 'k/' || (id % 3) AS m
FROM range({first}, {end})
"""
WRITES = [
    "INSERT INTO {t} {more}",
    "INSERT OVERWRITE TABLE {t} PARTITION (y = '1', m = 'k/0') SELECT * EXCEPT (y, m) FROM ({more}) WHERE n < 13",
    "INSERT INTO {t} (m, y, n) VALUES (NULL, '0', 99L)",
    "SET spark.sql.sources.partitionOverwriteMode=dynamic",
    "INSERT OVERWRITE {t} PARTITION (y = '0', m) SELECT * EXCEPT (y) FROM ({more}) WHERE n = 10",
    "INSERT OVERWRITE {t} PARTITION (y = '1', m = 'k/1') SELECT * EXCEPT (y, m) FROM ({more}) WHERE false",
    "SET spark.sql.sources.partitionOverwriteMode=static",
    "INSERT INTO {t} BY NAME SELECT '2' AS y, 'old' AS m, 5 AS n",
    "INSERT OVERWRITE {t} PARTITION (y = '2', m) SELECT * EXCEPT (y) FROM ({more}) WHERE n = 11",
]


def rows(first, end, format):
    nested = "" if format == "csv" else "named_struct('a', array(id, NULL)) AS o,"
    return ROWS.format(first=first, end=end, nested=nested)


def contents(spark, table):
    spark.sql(f"MSCK REPAIR TABLE {table} SYNC PARTITIONS")
    spark.sql(f"REFRESH TABLE {table}")
    return sorted(map(repr, spark.table(table).collect()))


@pytest.mark.parametrize("creator", ["spark", "spillway"])
@pytest.mark.parametrize("format", ["parquet", "csv", "json"])
def test_a_table_is_the_same_whichever_engine_writes_it(spark, spillway, creator, format):
    warehouse = Path(urlparse(spark.conf.get("spark.sql.warehouse.dir")).path)
    database = f"{creator}_{format}"
    spark.sql(f"CREATE DATABASE {database}")
    ours, theirs = f"{database}.ours", f"{database}.theirs"
    create = f"CREATE TABLE {{t}} USING {format} PARTITIONED BY (y, m) AS {rows(0, 10, format)}"
    spark.sql(create.format(t=theirs))
    columns = spark.table(theirs).schema.toDDL()
    declaration = f"CREATE TABLE {ours} ({columns}) USING {format} PARTITIONED BY (y, m)"
    writes = [statement.format(t=ours, more=rows(10, 20, format)) for statement in WRITES]
    if creator == "spark":
        spark.sql(create.format(t=ours))
        script = writes if format == "parquet" else [declaration, *writes]
    else:
        script = [create.format(t=ours), *writes]
    spillway("--warehouse", warehouse, "--time-zone", "America/New_York", ";\n".join(script))
    if creator == "spillway":
        spark.sql(f"{declaration} LOCATION '{warehouse}/{database}.db/ours'")
    for statement in WRITES:
        spark.sql(statement.format(t=theirs, more=rows(10, 20, format)))
    assert contents(spark, ours) == contents(spark, theirs) != []
