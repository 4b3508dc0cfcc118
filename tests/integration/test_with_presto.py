"""Presto's Delta connector, which only reads."""

import json
import subprocess

import pyarrow as pa

from deltaic import DeltaTable
from sql_client import to_the_millisecond, typed
from support import ROOT, append, every_type, python_command, tuples, unordered

ASK = """
    import json, pathlib, sys
    sys.path.append(sys.argv[1])
    import servers

    servers.raise_loopback()
    with servers.presto(pathlib.Path.cwd()) as presto:
        print(json.dumps([presto.sql(query) for query in sys.argv[2:]]))
"""


def ask_presto(queries):
    """In a network of its own, since the server listens on every interface."""
    command = [
        "unshare",
        "--map-root-user",
        "--net",
        *python_command(ASK, ROOT / "tests", *queries),
    ]
    return json.loads(subprocess.check_output(command))


def test_presto_reads_deltaics_tables(tmp_path):
    queries, expected = [], []
    for partitions in ([], ["flag", "int", "text", "day"]):
        path = tmp_path / f"by{len(partitions)}"
        for first in (0, 4):
            data = to_the_millisecond(every_type(first)).drop_columns("local")
            append(path, data, partition_by=partitions)
        table = DeltaTable(path)
        table.delete("id = 1")
        table.create_checkpoint()
        table.update({"long": "75"}, predicate="id = 2")
        merge = table.merge(pa.table({"id": [4, 8], "small": [1, 2]}), "t.id = s.id", "s", "t")
        values = {"id": "s.id", "small": "s.small"}
        merge.when_matched_update(values).when_not_matched_insert(values).execute()
        for where in ("true", "long = 75"):
            queries.append(f'SELECT * FROM "$path$"."file://{path}" WHERE {where}')
            expected.append(pa.table(table.scan(predicate=where)))
    for found, wanted in zip(ask_presto(queries), expected, strict=True):
        assert len(wanted) in (8, 1)
        assert unordered(typed(found, wanted.schema)) == unordered(tuples(wanted))
