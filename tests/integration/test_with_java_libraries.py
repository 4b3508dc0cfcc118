"""Delta Standalone and Delta Kernel, which underlie the Hive, Flink and Presto connectors."""

import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import servers
from deltaic import CommitProperties, DeltaTable, Transaction
from support import append, every_type, tuples, values


def rows_from(first, library):
    # Standalone has no timestamps without a zone, and its reader no lists of lists or huge decimals.
    unknown = ["local", "points", "huge"] if library == "Standalone" else []
    return (
        every_type(first).drop_columns(unknown).append_column("part", pa.array(["a b", "c:d"] * 2))
    )


@pytest.mark.parametrize("library", ["Standalone", "Kernel"])
def test_each_reads_and_extends_the_other(library, path):
    def run(*files):
        expected = sorted(
            " ".join(map(str, row)) for row in tuples(DeltaTable(path).scan(["id", "part", "long"]))
        )
        command = servers.java(
            library.lower(), Path(__file__).with_name(f"{library}.java"), path, *files
        )
        result = subprocess.run(
            command, env=servers.environment_with(), capture_output=True, text=True
        )
        assert sorted(result.stdout.splitlines()) == expected, result.stderr
        assert result.returncode == 0, result.stderr

    properties = {"delta.enableDeletionVectors": "true"} if library == "Kernel" else {}
    for first in (0, 4):
        append(path, rows_from(first, library), partition_by=["part"], configuration=properties)
    table = DeltaTable(path)
    table.delete("id = 1")
    table.create_checkpoint()
    table.update({"long": "75"}, predicate="id = 2")
    names = [f"{n}.parquet" for n in range(8, 17)]
    for n, name in enumerate(names, 8):
        pq.write_table(pa.table({"id": [n]}), path / name)
    run(*names)

    for version in (len(names), len(names) + 1):
        once = CommitProperties(app_transactions=[Transaction("flink", version)])
        append(path, rows_from(17, library), commit_properties=once)
    DeltaTable(path).delete("id = 8")
    assert values(path) == [n for n in range(21) if n not in (1, 8)]
    run()
