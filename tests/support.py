"""What the Python suites share."""

import json
import os
import subprocess
import sys
import textwrap
import time
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq

import deltaic

ROOT = Path(__file__).parents[1]
ANY_RETENTION = "SET spark.databricks.delta.retentionDurationCheck.enabled = false"


def tuples(data):
    """The rows of any Arrow data, in order."""
    return list(zip(*(column.to_pylist() for column in pa.table(data).columns), strict=True))


def unordered(rows):
    """A form in which NaN equals NaN, and order does not count."""
    return sorted(map(repr, rows))


def rows(path, where=None, version=None):
    found = tuples(deltaic.DeltaTable(path, version).scan(predicate=where))
    return sorted(found, key=lambda row: [(value is None, repr(value)) for value in row])


def values(path, where=None, version=None):
    """The first column, sorted."""
    found = [row[0] for row in rows(path, where, version)]
    return sorted(found, key=lambda value: (value is None, value))


def peer_rows(path):
    return tuples(deltalake.DeltaTable(path).scan().read_all())


def select(lake, table="t"):
    return tuples(lake.sql(f"SELECT * FROM {table} ORDER BY ALL"))


def agreed(spark, lake, query):
    """Deltaic's rows, which must be Spark's."""
    ours = tuples(lake.sql(query))
    assert unordered(ours) == unordered(tuples(spark.sql(query).toArrow())), query
    return ours


def folder_of(lake, table):
    return Path(tuples(lake.sql(f"SELECT location FROM (DESCRIBE DETAIL {table})"))[0][0])


def append(path, data, **options):
    data = pa.table(data) if isinstance(data, dict) else data
    deltaic.write_deltalake(path, data, **{"mode": "append", **options})


def entry(path, version):
    return Path(path) / "_delta_log" / f"{version:020}.json"


def actions(path, version, kind):
    lines = map(json.loads, entry(path, version).read_text().splitlines())
    return [line[kind] for line in lines if kind in line]


def commit(path, version, *lines):
    entry(path, version).parent.mkdir(parents=True, exist_ok=True)
    entry(path, version).write_text("\n".join(map(json.dumps, lines)))


def edit_actions(path, version, kind, change):
    lines = [json.loads(line) for line in entry(path, version).read_text().splitlines()]
    for line in lines:
        if kind in line:
            change(line[kind])
    commit(path, version, *lines)


def definition(fields, features=None, writer_features=(), partitions=(), properties=None):
    """The first two actions of a log written by the test itself."""
    protocol = {"minReaderVersion": 1, "minWriterVersion": 2}
    if features is not None:
        protocol = {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": features}
        protocol["writerFeatures"] = [*features, *writer_features]
    columns = [{"name": n, "type": t, "nullable": True, "metadata": {}} for n, t in fields.items()]
    metadata = {
        "id": "test",
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": columns}),
        "partitionColumns": list(partitions),
        "configuration": properties or {},
    }
    return {"protocol": protocol}, {"metaData": metadata}


def add_file(path, name, table, add=None, **parquet_options):
    """Write a Parquet file with pyarrow, and return its action."""
    Path(path).mkdir(exist_ok=True)
    pq.write_table(table, Path(path) / name, **parquet_options)
    size = (Path(path) / name).stat().st_size
    known = {"path": name, "size": size, "partitionValues": {}, "modificationTime": 0}
    return {"add": {**known, "dataChange": True, **(add or {})}}


def files_of(path):
    return sorted(file for file in Path(path).rglob("*") if file.is_file())


def age(files, days):
    for file in files:
        os.utime(file, (time.time() - days * 86400,) * 2)


def option_flags(options):
    return [f"--option={name}={value}" for name, value in options.items()]


def cli(*arguments, status=0, **options):
    command = ["deltaic", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == status, result.stderr
    return result


def python_command(code, *arguments):
    return [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]


def run_python(code, *arguments):
    command = python_command(code, *arguments)
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (result.returncode, result.stderr) == (0, ""), (result.returncode, result.stderr)
    return result.stdout.strip()


PEAK_MEGABYTES = """
def peak():
    lines = open("/proc/self/status").read().splitlines()
    return next(int(line.split()[1]) // 1024 for line in lines if line.startswith("VmHWM"))
"""

SCALARS = {
    "flag": (pa.bool_(), [True, False]),
    "tiny": (pa.int8(), [-128, 127, 0]),
    "small": (pa.int16(), [-32768, 32767, 5]),
    "int": (pa.int32(), [-(2**31), 2**31 - 1, 7]),
    "long": (pa.int64(), [-(2**63), 2**63 - 1, 9]),
    "single": (pa.float32(), [-1.5, 1e10, float("inf")]),
    "double": (pa.float64(), [-1e-300, 0.1, float("nan")]),
    "cents": (pa.decimal128(7, 2), [Decimal("-99999.99"), Decimal("4.20")]),
    "money": (pa.decimal128(18, 4), [Decimal("12345678901234.5678"), Decimal("0.0001")]),
    "huge": (pa.decimal128(38, 10), [Decimal("-" + "9" * 28 + "." + "9" * 10), Decimal("1.5")]),
    "text": (pa.string(), ["a b/c:d=%2F+", "naïve 日本語 " * 5, "z"]),
    "day": (pa.date32(), [date(1900, 1, 1), date(9999, 12, 31), date(2024, 2, 29)]),
    "instant": (
        pa.timestamp("us", "UTC"),
        [datetime(1969, 12, 31, 23, 59, 58, 500001, UTC), datetime(2031, 3, 9, 8, 15, tzinfo=UTC)],
    ),
    "local": (pa.timestamp("us"), [datetime(1950, 6, 1, 0, 0, 0, 1), datetime(2030, 1, 1, 12)]),
}
POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
OTHERS = {
    "bytes": (pa.binary(), [b"", b"\x00\xff" * 20]),
    "numbers": (pa.list_(pa.int64()), [[], [1, None, 3]]),
    "lookup": (pa.map_(pa.string(), pa.float64()), [[], [("a", 1.0), ("b", None)]]),
    "point": (POINT, [{"x": None, "tags": None}, {"x": 1, "tags": ["a long enough tag", None]}]),
    "points": (pa.list_(pa.list_(POINT)), [[None, []], [[None, {"x": 2, "tags": []}]]]),
}


def every_type(first_id=0):
    """Four rows, each column padded with nulls."""
    columns = {"id": pa.array(range(first_id, first_id + 4))}
    for name, (kind, samples) in (SCALARS | OTHERS).items():
        columns[name] = pa.array(samples + [None] * (4 - len(samples)), kind)
    return pa.table(columns)
