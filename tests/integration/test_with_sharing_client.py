"""The official Python client, in a process of its own since it needs an older pyarrow and pandas."""

import json
import os
import subprocess

import pytest

import deltaic
from shares import KINDS, make_history, sharing
from support import ROOT, python_command, tuples

CLIENT = """
import json, sys
import delta_sharing as ds

profile, is_plain = sys.argv[1], sys.argv[2] == "plain"
url = profile + "#s.d.t"
client = ds.SharingClient(profile)
(share,) = client.list_shares()
(schema,) = client.list_schemas(share)
hint = {"op": "isNull", "children": [{"op": "column", "name": "part", "valueType": "string"}]}
frames = {
    "latest": ds.load_as_pandas(url),
    "as delta": ds.load_as_pandas(url, use_delta_format=True),
    "earlier": ds.load_as_pandas(url, version=2),
    "by time": ds.load_as_pandas(url, timestamp=sys.argv[3]),
    "hinted": ds.load_as_pandas(url, jsonPredicateHints=json.dumps(hint)),
}
if is_plain:
    frames["changes"] = ds.load_table_changes_as_pandas(url, 1)
# Its Delta Kernel reads no changes across a change of the schema.
frames["delta changes"] = ds.load_table_changes_as_pandas(url, 1, 3, use_delta_format=True)
found = {name: json.loads(frame.to_json(orient="records", date_format="iso")) for name, frame in frames.items()}
found["names"] = [table.name for table in [*client.list_tables(schema), *client.list_all_tables()]]
found["version"] = ds.get_table_version(url)
found["limited"] = len(ds.load_as_pandas(url, limit=3))
print(json.dumps(found))
"""


@pytest.mark.parametrize("kind", KINDS)
def test_the_official_client_lists_loads_and_reads_changes(lake, path, kind):
    table = f"delta.`{make_history(lake, path, **KINDS[kind])}`"
    time = tuples(lake.sql(f"DESCRIBE HISTORY {table}"))[3][1].isoformat().replace("+00:00", "Z")
    with sharing({"t": path}) as server:
        environment = {k: v for k, v in os.environ.items() if not k.upper().endswith("_PROXY")}
        environment["PYTHONPATH"] = str(ROOT / "build/sharing_client")
        command = python_command(CLIENT, server.profile, kind, time)
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout.splitlines()[-1])
    assert (found.pop("names"), found.pop("version"), found.pop("limited")) == (["t", "t"], 5, 3)
    feed = "id, part, note, _change_type, _commit_version FROM table_changes"
    queries = {
        "latest": f"* FROM {table}",
        "as delta": f"* FROM {table}",
        "earlier": f"* FROM {table} VERSION AS OF 2",
        "by time": f"* FROM {table} VERSION AS OF 2",
        "hinted": f"* FROM {table} WHERE part IS NULL",
        "changes": f"extra, {feed}('{path}', 1)",
        "delta changes": f"{feed}('{path}', 1, 3)",
    }
    for name, records in found.items():
        expected = deltaic.sql(f"SELECT {queries[name]}").to_pyarrow_table()
        own = [tuple(record[column] for column in expected.column_names) for record in records]
        assert len(own) == len(expected), name
        assert set(own) == set(tuples(expected)), name
