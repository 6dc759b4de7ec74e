"""The tables of the comparison. DuckDB writes all but the generator's, as another program would."""

from pathlib import Path

import duckdb
from harness import generate


def draw(use: int, below: str | int, row: str = "i") -> str:
    """A number from 0 that depends only on the row and the use."""
    return f"(hash(hash({row}) // 64 + {use}) % greatest({below}, 1))::BIGINT"


def uuid(number: str) -> str:
    return f"md5('key ' || ({number}))::UUID::VARCHAR"


def prose(use: int, words: str | int) -> str:
    """Words of a vocabulary in which some are far more common than others."""
    word = draw(use, f"1 + {draw(use + 1, 20000, 'i * 512 + w')}", "i * 512 + w")
    return f"list_aggregate([md5({word}::VARCHAR)[: 3 + {word} % 6] FOR w IN range({words})], 'string_agg', ' ')"


IN_ORDER = "TIMESTAMP '2025-01-01' + to_microseconds(i * (28 * 86400000000 // n)) AS seen_at"
DETAILS = [
    f"""{draw(20 + k, 40 * 30**k)}::INT AS units_{k}, ({draw(30 + k, 500000)} / 100)::DECIMAL(10, 2) AS fee_{k},
    if({draw(40 + k, 4)} = 0, NULL, {draw(50 + k, 10**8)} / 3) AS ratio_{k},
    'segment ' || {draw(60 + k, 3 * 12**k)} AS segment_{k}, DATE '2018-06-01' + {draw(70 + k, 2400)}::INT AS due_{k}"""
    for k in range(4)
]

# Each table's part of the rows, and its columns for row i of n.
TABLES = {
    "changes": (
        5,
        f"""i AS id, {uuid(draw(1, "n // 6"))} AS contract, {IN_ORDER}, {uuid("-i")} AS request,
        ['create', 'amend', 'amend', 'close'][1 + {draw(2, 4)}] AS action, {draw(3, 3)} > 0 AS is_signed,
        'client' || {draw(1, "n // 6")} || '@example.org' AS contact, {prose(4, 3)} AS title, {prose(6, 7)} AS remark,
        {draw(8, 90)}::INT AS office, {", ".join(DETAILS)}""",
    ),
    "purchases": (
        1,
        f"""i AS id, {draw(1, "n // 15", "i // 6")} AS buyer, {draw(2, 25000)} AS article,
        'aisle ' || article % 14 AS aisle, 'maker ' || article % 600 AS maker, {draw(3, 16, "i // 6")}::INT AS shop,
        DATE '2025-01-01' + (i * 360 // n)::INT AS bought, 1 + {draw(4, 30)} AS items,
        ({draw(5, 800000)} / 100)::DECIMAL(10, 2) AS price""",
    ),
    "requests": (
        5,
        f"""i AS id, {uuid(draw(1, "n // 25"))} AS device, {IN_ORDER},
        'https://www.example.org/topics/' || {draw(2, 150)} || '/page/' || {draw(3, 300000)} || '?from=' ||
        {draw(4, 10**6)} AS url, 'Browser/' || {draw(5, 90)} || '.0 (Windows NT 10.0; Win64)' AS agent,
        {draw(6, 250000)} AS size""",
    ),
    "events": (
        1,
        f"""i AS id, {IN_ORDER}, struct_pack(visitor := {draw(1, "n // 40", f"i // 4000 * 500 + {draw(2, 500)}")},
        country := 'country ' || {draw(3, 60)}, screen := struct_pack(width := 320 + {draw(4, 9)} * 200)) AS client,
        json_object('kind', ['view', 'click', 'scroll'][1 + {draw(5, 3)}], 'millis', {draw(6, 9000)},
        'page', '/topics/' || {draw(7, 2000)}, 'tags', [{draw(8, 50)}, {draw(9, 50)}])::VARCHAR AS details""",
    ),
    "messages": (20, f"i AS id, {draw(1, 'n // 8')} AS topic, {prose(2, f'40 + {draw(4, 220)}')} AS body"),
}


def write_table(path: Path, rows: int, generator_options: list[str]) -> None:
    """The file's name is a table's, and an ending."""
    name = path.name.partition(".")[0]
    if name == "visits":
        generate("--rows", rows, *generator_options, "--no-sync", "-o", path)
        return
    part, columns = TABLES[name]
    numbers = f"SELECT i, {rows // part} AS n FROM range({rows // part}) AS numbers(i)"
    duckdb.sql(f"COPY (SELECT {columns} FROM ({numbers})) TO '{path}'")
