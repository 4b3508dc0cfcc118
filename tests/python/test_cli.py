import json
import os
import pty
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stand_ins import files_in, serving
from support import append, cli, every_type, rows, tuples, unordered


@pytest.fixture
def table(path):
    Path("a.csv").write_text("id,name\n1,Ada\n2,\n")
    Path("b.jsonl").write_text('{"name": "Bo, Jr", "id": 3}\n')
    assert "2 rows" in cli("import", "a.csv", path).stderr
    cli("import", "b.jsonl", path, "--mode", "append")
    return path


def test_read(table):
    assert cli("read", table).stdout == 'id,name\n1,Ada\n2,\n3,"Bo, Jr"\n'
    assert cli("read", table, "--version", 0, "--columns", "id").stdout == "id\n1\n2\n"
    result = cli("read", table, "--where", "id % 2 = 1", "--limit", 1, "--format", "json")
    assert json.loads(result.stdout) == {"id": 1, "name": "Ada"}


def test_a_variant_is_printed_as_json(path):
    document = """parse_json('{"a": [1, "x"]}')"""
    cli("sql", f"CREATE TABLE delta.`{path}` AS SELECT {document} AS v, array({document}) AS vs")
    printed = cli("read", path, "--format", "json").stdout
    assert json.loads(printed) == {"v": {"a": [1, "x"]}, "vs": [{"a": [1, "x"]}]}
    assert cli("sql", f"SELECT {document} AS v").stdout == 'v\n"{""a"":[1,""x""]}"\n'
    lookalike = "SELECT named_struct('metadata', X'07', 'value', X'08') AS s"
    printed = cli("sql", lookalike, "--format", "json").stdout
    assert json.loads(printed) == {"s": {"metadata": "0x07", "value": "0x08"}}


def test_sql_runs_each_statement(table):
    script = f"SELECT count(*) AS n FROM delta.`{table}`; SELECT max(id) AS m FROM csv.`a.csv`;"
    assert cli("sql", script).stdout == cli("sql", "-f", "-", input=script).stdout == "n\n3\nm\n2\n"


@pytest.mark.parametrize("output", [["--format", "parquet"], ["--format", "arrow"]])
def test_a_binary_stream_holds_one_result(output):
    result = subprocess.run(["deltaic", "sql", "SELECT 1; SELECT 2", *output], capture_output=True)
    assert (result.returncode, b"only the first" in result.stderr) == (2, True)


def test_a_wrong_output_runs_nothing(table):
    assert "no format" in cli("sql", f"DELETE FROM delta.`{table}`", "-o", "a.b", status=2).stderr
    assert len(rows(table)) == 3


def test_messages_hide_the_secrets_of_urls(table):
    with serving(files_in(table.parent)) as port:
        url = f"http://me:hunter2@127.0.0.1:{port}/table"
        for arguments, status in [
            (["import", "a.csv", url, "--mode", "ignore"], 0),
            (["read", table, url], 2),
        ]:
            assert "me:***@" in cli(*arguments, status=status).stderr


def test_describe_and_history(table):
    detail = json.loads(cli("describe", table, "--format", "json").stdout)
    assert (detail["version"], detail["numRows"], detail["numFiles"]) == (1, 3, 2)
    assert "bigint" in cli("describe", table, "--format", "table").stdout
    lines = cli("history", table, "--format", "json").stdout.splitlines()
    assert [json.loads(line)["version"] for line in lines] == [1, 0]


def test_every_type_through_files(path, tmp_path):
    append(path, every_type())
    cli("read", path, "-o", "all.parquet")
    cli("read", path, "-o", "all.arrow")
    cli("import", "all.parquet", tmp_path / "copy", "--partition-by", "flag,day")
    expected = unordered(tuples(every_type()))
    assert unordered(tuples(pq.read_table("all.parquet"))) == expected
    assert unordered(tuples(pa.ipc.open_file("all.arrow").read_all())) == expected
    assert unordered(rows(tmp_path / "copy")) == expected


def test_the_machines_zone_does_not_matter(path):
    Path("t.csv").write_text("p,t\n2030-07-01T23:30:00Z,2030-07-02 05:00:00+05:30\n")
    cli("import", "t.csv", path, "--partition-by", "p", env={**os.environ, "TZ": "Asia/Kolkata"})
    query = f"SELECT p = t AS same, hour(p) AS h, CAST(t AS STRING) AS s FROM delta.`{path}`"
    result = cli("sql", query, env={**os.environ, "TZ": "America/Lima"})
    assert result.stdout == "same,h,s\ntrue,23,2030-07-01 23:30:00\n"
    assert rows(path) == [(datetime(2030, 7, 1, 23, 30, tzinfo=UTC),) * 2]


def test_a_terminal_gets_a_table_without_control_characters(path):
    append(path, {"text": ["\x1b[2J"]})
    controller, terminal = pty.openpty()
    subprocess.run(["deltaic", "read", path], stdout=terminal, check=True)
    shown = os.read(controller, 4096).decode()
    assert "│ \\x1b[2J │" in shown


def test_a_reader_that_leaves_is_no_failure(path):
    append(path, {"n": range(1_000_000)})
    script = 'set -o pipefail; deltaic read "$0" | head -2'
    assert subprocess.check_output(["bash", "-c", script, path], text=True) == "n\n0\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["read"], 2, "TABLE"),
        (["read", "./table", "--columns", "nme"], 2, "Did you mean 'name'"),
        (["read", "./table", "--version", "7"], 1, "latest is 1"),
        (["read", "table"], 2, "./table"),
        (["import", "a.csv", "./table"], 1, "already exists"),
        (["import", "none.csv", "./other"], 1, "none.csv"),
        (["sql", "SELECT 1 +"], 1, "line 1, position 11"),
    ],
)
def test_failures(table, arguments, status, message):
    result = cli(*arguments, status=status)
    assert message in result.stderr
    assert result.stdout == ""
