"""Delta Standalone and Delta Kernel, which underlie the Hive, Flink and Presto connectors."""

import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import servers
from deltaic import CommitProperties, DeltaTable, Transaction
from sql_client import typed
from support import append, entry, every_type, tuples, unordered, values


def rows_from(first, library):
    data = every_type(first).append_column("part", pa.array(["a b", "c:d+e"] * 2))
    if library == "Kernel":
        return data
    # Standalone has no timestamps without a zone. Its row reader has no lists of lists, huge
    # decimals, or nulls within a list or a map.
    data = data.drop_columns(["local", "points", "huge"])
    plain = {
        "numbers": [[], [1, 3], None, None],
        "lookup": [[], [("a", 1.0)], None, None],
        "point": [{"x": None, "tags": None}, {"x": 1, "tags": ["a"]}, None, None],
    }
    return pa.table(data.to_pydict() | plain, schema=data.schema)


@pytest.mark.parametrize("library", ["Standalone", "Kernel"])
def test_each_reads_and_extends_the_other(library, path):
    def run(*files):
        expected = pa.table(DeltaTable(path).scan())
        for name in ("cents", "money", "instant") if library == "Standalone" else ():
            index = expected.column_names.index(name)  # Left out by Standalone.java.
            expected = expected.set_column(index, name, pa.nulls(len(expected)))
        command = servers.java(
            library.lower(), Path(__file__).with_name(f"{library}.java"), path, *files
        )
        environment = servers.environment_with(LC_ALL="C.UTF-8", TZ="UTC")
        result = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, result.stderr
        found = typed(result.stdout.splitlines(), expected.schema)
        assert unordered(found) == unordered(tuples(expected))

    properties = {"delta.enableDeletionVectors": "true"} if library == "Kernel" else {}
    for first in (0, 4):
        append(path, rows_from(first, library), partition_by=["part"], configuration=properties)
    table = DeltaTable(path)
    table.delete("id = 1")
    table.create_checkpoint()
    table.update({"long": "75"}, predicate="id = 2")
    merge = table.merge(pa.table({"id": [3]}), "t.id = s.id", "s", "t")
    merge.when_matched_update({"text": "'merged'"}).execute()
    names = [f"{n}.parquet" for n in range(8, 17)]
    for n, name in enumerate(names, 8):
        pq.write_table(pa.table({"id": [n]}), path / name)
    run(*names)

    # From here on, the transaction id and the earlier files are known through their checkpoint.
    assert (path / f"_delta_log/{10:020}.checkpoint.parquet").exists()
    for version in range(10):
        entry(path, version).unlink()
    assert DeltaTable(path, 10).transaction_version("flink") == 6
    assert DeltaTable(path).transaction_version("flink") == len(names)

    for version in (len(names), len(names) + 1):
        once = CommitProperties(app_transactions=[Transaction("flink", version)])
        append(path, rows_from(17, library), commit_properties=once)
    DeltaTable(path).delete("id = 8")
    assert values(path) == [n for n in range(21) if n not in (1, 8)]
    run()
