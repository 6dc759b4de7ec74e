"""Writes the parts of a Delta Lake table that deltalake cannot: any action, and deletion vectors."""

import base64
import itertools
import json
import struct
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
B85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
LOG = Path("t/_delta_log")


def field(name, kind, physical=None, number=None, **metadata):
    if physical:
        metadata |= {"delta.columnMapping.physicalName": physical, "delta.columnMapping.id": number}
    return {"name": name, "type": kind, "nullable": True, "metadata": metadata}


def struct_of(*fields):
    return {"type": "struct", "fields": fields}


def array_of(element):
    return {"type": "array", "elementType": element, "containsNull": True}


def map_of(key, value):
    return {"type": "map", "keyType": key, "valueType": value, "valueContainsNull": True}


def head(*fields, features=(), partitions=(), configuration=None):
    """A protocol and the metadata."""
    metadata = {
        "schemaString": json.dumps(struct_of(*fields)),
        "partitionColumns": list(partitions),
        "configuration": configuration or {},
    }
    return [{"protocol": {"minReaderVersion": 3, "readerFeatures": list(features)}}, {"metaData": metadata}]


def add(name, columns, row_group_size=None, **more):
    """Writes a data file, and gives its action."""
    LOG.mkdir(parents=True, exist_ok=True)
    path = Path("t", name)
    pq.write_table(pa.table(columns), path, row_group_size=row_group_size)
    return {"add": {"path": name, "size": path.stat().st_size, "partitionValues": {}, "modificationTime": 0} | more}


def commit(version, *actions, ending="json"):
    LOG.mkdir(parents=True, exist_ok=True)
    path = LOG / f"{version:020}.{ending}"
    path.write_text("".join(json.dumps(action) + "\n" for action in actions))
    return path


def write_actions(path, actions):
    """The same as Parquet, in which the maps that are empty are left out."""

    def pruned(value):
        return {k: pruned(v) for k, v in value.items() if v not in ({}, [])} if isinstance(value, dict) else value

    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_struct_array(pa.array([pruned(action) for action in actions])), path)
    return path


def z85(data):
    return base64.b85encode(data, pad=True).decode().translate(str.maketrans(B85, Z85))


def container(values):
    """Whether it is runs, and its bytes."""
    runs = [[v for _, v in run] for _, run in itertools.groupby(enumerate(values), lambda pair: pair[1] - pair[0])]
    if len(runs) * 4 < len(values) and len(runs) < 2000:
        return True, struct.pack("<H", len(runs)) + b"".join(struct.pack("<HH", r[0], len(r) - 1) for r in runs)
    if len(values) > 4096:
        return False, sum(1 << value for value in values).to_bytes(8192, "little")
    return False, struct.pack(f"<{len(values)}H", *values)


def bitmap(rows):
    groups = {key: [row & 0xFFFF for row in group] for key, group in itertools.groupby(sorted(rows), lambda r: r >> 16)}
    are_runs, bodies = zip(*map(container, groups.values()), strict=True)
    count = len(groups)
    flags = sum(is_runs << i for i, is_runs in enumerate(are_runs)).to_bytes((count + 7) // 8, "little")
    start = struct.pack("<HH", 12347, count - 1) + flags if any(are_runs) else struct.pack("<II", 12346, count)
    start += b"".join(struct.pack("<HH", key, len(values) - 1) for key, values in groups.items())
    if count >= 4 or not any(are_runs):
        offsets = itertools.accumulate(map(len, bodies[:-1]), initial=len(start) + 4 * count)
        start += struct.pack(f"<{count}I", *offsets)
    return struct.pack("<IQI", 1681511377, 1, 0) + start + b"".join(bodies)


def deletion_vector(rows, storage="i"):
    """Writes any file that it needs, and gives the descriptor."""
    data = bitmap(rows)
    descriptor = {"storageType": storage, "sizeInBytes": len(data), "cardinality": len(rows)}
    if storage == "i":
        return descriptor | {"pathOrInlineDv": z85(data)}
    path = Path("t/ab/deletion_vector_00010203-0405-0607-0809-0a0b0c0d0e0f.bin")
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.read_bytes() if path.exists() else b"\x01"
    path.write_bytes(before + struct.pack(">I", len(data)) + data + struct.pack(">I", zlib.crc32(data)))
    place = "ab" + z85(bytes(range(16))) if storage == "u" else path.resolve().as_uri()
    return descriptor | {"pathOrInlineDv": place, "offset": len(before)}
