import json
import pickle
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import deltaic
import deltaic.distributed
from deltaic.exceptions import DeltaError, TableNotFoundError
from docs import run_examples
from shares import KINDS, TOKEN, make_history, sharing, write_profile
from stand_ins import Answer, Proxy, serving
from support import add_file, append, cli, definition, every_type, rows, tuples, unordered, values


def changes(table, *ends):
    return unordered(
        tuples(deltaic.sql(f"SELECT * FROM table_changes('{table}', {', '.join(map(repr, ends))})"))
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_share_reads_as_the_table_does(lake, path, kind):
    make_history(lake, path, **KINDS[kind])
    with sharing({"t": path}, queryTablePageSizeLimit=2) as server:
        shared = server.table()
        for version in [None, *range(6)]:
            assert rows(shared, version=version) == rows(path, version=version)
        assert rows(shared, "part = 'x' AND id > 20") == rows(path, "part = 'x' AND id > 20")
        time = str(tuples(lake.sql(f"DESCRIBE HISTORY delta.`{path}`"))[3][1])
        earlier = lake.sql(f"SELECT * FROM delta.`{shared}` TIMESTAMP AS OF '{time}'")
        assert unordered(tuples(earlier)) == unordered(rows(path, version=2))
        for ends in [(0,), (2, 3), (4, 4), (3, 99), (time,), (time, time)]:
            assert changes(shared, *ends) == changes(path, *ends)


def test_every_type(path):
    append(path, every_type(), partition_by=["text", "day", "instant"])
    with sharing({"t": path}) as server:
        assert unordered(rows(server.table())) == unordered(rows(path))


def test_a_share_is_a_table_wherever_one_is_read(lake, path):
    with sharing({"t": {"location": str(make_history(lake, path, **KINDS["vectors"]))}}) as server:
        name = "open.share#s.d.t"
        assert (
            cli("read", name, "--where", "id = 100", "--columns", "note").stdout == "note\nlast\n"
        )
        assert "29" in cli("describe", name, "--format", "table").stdout
        assert json.loads(cli("describe", name, "--format", "json").stdout)["version"] == 5
        assert deltaic.DeltaTable.is_deltatable(name)
        assert not deltaic.DeltaTable.is_deltatable("open.share#s.d.none")
        assert len(deltaic.DeltaTable(name).to_pandas()) == 29
        assert len(deltaic.scan_polars(name).collect()) == 29
        assert rows(name, version=5) == rows(path)
        tasks = deltaic.distributed.plan_scan(deltaic.DeltaTable(name))
        assert sum(len(tuples(deltaic.distributed.Worker().read(task))) for task in tasks) == 29
        lake.sql(f"""CREATE TABLE named LOCATION '{name}';
                     CREATE TABLE copied AS SELECT * FROM named;
                     CREATE TABLE cloned DEEP CLONE delta.`{name}`""")
        for table in ["named", "copied", "cloned", name]:
            assert unordered(tuples(lake.table(table).scan())) == unordered(rows(path))
        lake.sql("DROP TABLE named")

        for statement in [
            "INSERT INTO {} (id) VALUES (1)",
            "DELETE FROM {}",
            "OPTIMIZE {}",
            "ALTER TABLE {} ADD COLUMN c INT",
        ]:
            with pytest.raises(OSError, match="read only"):
                lake.sql(statement.format(f"delta.`{name}`"))
        for command in ["history", "vacuum", "verify"]:
            assert "Delta Sharing has no way" in cli(command, name, status=1).stderr
        assert (
            "history of s.d.t is not shared" in cli("read", name, "--version", "1", status=1).stderr
        )
        assert server.ask("version").headers["delta-table-version"] == "5"


def test_following_the_changes(lake, path):
    with sharing({"t": make_history(lake, path)}) as server:
        command = [
            "deltaic",
            "changes",
            server.table(),
            "--from",
            "5",
            "--follow",
            "--format",
            "json",
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
            try:
                assert json.loads(follower.stdout.readline())["id"] == 100
                lake.sql(f"DELETE FROM delta.`{path}` WHERE id = 9")
                assert json.loads(follower.stdout.readline())["_change_type"] == "delete"
            finally:
                follower.kill()


@pytest.mark.parametrize("shares_history", [False, True])
def test_urls_that_expire_in_mid_scan_are_renewed(lake, path, shares_history):
    make_history(lake, path, **KINDS["vectors"])
    expected = unordered(rows(path))
    with sharing({"t": {"location": str(path), "historyShared": shares_history}}) as server:
        proxy = Proxy(server.port)
        with serving(proxy) as port:
            name = f"{write_profile('near.share', f'http://127.0.0.1:{port}/delta-sharing/')}#s.d.t"
            table = deltaic.DeltaTable(name)
            feed = table.load_cdf(0) if shares_history else None
            lake.sql(f"DELETE FROM delta.`{path}` WHERE id < 20")
            expired = set()

            def expire_one(request, send):
                if "/files/" in request.path and not expired:
                    expired.add(request.target)
                return Answer(403) if request.target in expired else send()

            proxy.fault = expire_one
            assert unordered(tuples(table.scan())) == expected
            assert expired
            if feed:
                expired.clear()
                assert unordered(tuples(feed)) == unordered(
                    tuples(deltaic.DeltaTable(path).load_cdf(0, 5))
                )
            assert all(
                ("authorization" in one.headers) != ("/files/" in one.path) for one in proxy.seen
            )

            proxy.fault = lambda request, send: Answer(403) if "/files/" in request.path else send()
            with pytest.raises(OSError, match="403"):
                tuples(table.scan())


class OldServer:
    """Knows only the parquet format, and neither pages nor ranges. `edit` may change its lines."""

    def __init__(self, path):
        self.path = path
        self.files = [add_file(path, f"{n}.parquet", pa.table({"id": [n]}))["add"] for n in (1, 2)]
        self.edit = lambda lines: lines
        self.headers = {"delta-table-version": 7}
        self.authorization = f"Bearer {TOKEN}"

    def __call__(self, request):
        if request.path == "/token":
            assert request.form == {"grant_type": "client_credentials"}
            assert request.headers["authorization"] == "Basic aWQ6a2V5"
            return Answer(body=json.dumps({"access_token": TOKEN, "expires_in": 3600}))
        if request.path.endswith(".parquet"):
            return Answer(body=(self.path / request.path[1:]).read_bytes())
        if request.headers["authorization"] != self.authorization:
            return Answer(401, json.dumps({"message": "Who is it?"}))
        metadata = definition({"id": "long", "p": "integer"}, partitions=["p"])[1]
        lines = [{"protocol": {"minReaderVersion": 1}}, metadata]
        for kind, file in zip(["add", "remove"], self.files, strict=True):
            line = {
                "url": f"http://{request.headers['host']}/{file['path']}",
                "id": f"../{file['path']}%",
                "size": file["size"],
                "partitionValues": {"p": "5" if kind == "add" else ""},
            }
            is_feed = request.path.endswith("/changes")
            lines.append(
                {kind: line | {"version": 7, "timestamp": 1000}} if is_feed else {"file": line}
            )
        return Answer(body="\n".join(map(json.dumps, self.edit(lines))), headers=self.headers)


@pytest.fixture
def old(path):
    server = OldServer(path)
    with serving(server) as port:
        server.url = f"http://127.0.0.1:{port}"
        write_profile("old.share", server.url)
        yield server


def test_an_old_server(old):
    assert rows("old.share#a.b.c") == [(1, 5), (2, None)]
    found = tuples(
        deltaic.sql(
            "SELECT id, _change_type, _commit_version FROM table_changes('old.share#a.b.c', 7)"
        )
    )
    assert sorted(found) == [(1, "insert", 7), (2, "delete", 7)]


@pytest.mark.parametrize(
    ("edit", "error"),
    [
        (lambda lines: lines[:1], "does not define the table"),
        (lambda lines: [*lines, {"endStreamAction": {"errorMessage": "No disk"}}], "No disk"),
        (lambda lines: [*lines, {"endStreamAction": {"nextPageToken": "a"}}], "same page again"),
        (lambda lines: [{"protocol": {"minReaderVersion": 2}}, *lines[1:]], "later version"),
        (
            lambda lines: [*lines, {"file": lines[2]["file"] | {"url": "file:///etc/passwd"}}],
            "not http",
        ),
        (lambda lines: [*lines, "cut"], "not JSON"),
    ],
)
def test_a_doubtful_answer_gives_no_rows(old, edit, error):
    old.edit = edit
    assert error in cli("read", "old.share#a.b.c", status=1).stderr


def test_a_promised_last_line_must_come(old):
    old.headers["delta-sharing-capabilities"] = "responseformat=parquet;includeEndStreamAction=true"
    assert "lacks the last line" in cli("read", "old.share#a.b.c", status=1).stderr


def test_profiles(old):
    Path("saved.json").write_text("\ufeff" + Path("old.share").read_text() + "\r\n")
    assert values("./saved.json#a.b.c") == [1, 2]
    write_profile(
        "oauth.share",
        old.url,
        shareCredentialsVersion=2,
        type="oauth_client_credentials",
        tokenEndpoint=f"{old.url}/token",
        clientId="id",
        clientSecret="key",
    )
    assert values("oauth.share#a.b.c") == [1, 2]
    old.authorization = "Basic aWQ6a2V5"
    write_profile(
        "basic.share",
        old.url,
        shareCredentialsVersion=2,
        type="basic",
        username="id",
        password="key",
    )
    assert values("basic.share#a.b.c") == [1, 2]

    write_profile("stale.share", old.url, expirationTime="2021-11-12T00:12:29.0Z")
    write_profile("future.share", old.url, shareCredentialsVersion=3)
    Path("page.share").write_text("<html>")
    for name, error in {
        "old.share#a.b.c": "Who is it?",
        "old.share#a.b": "share.schema.table",
        "stale.share#a.b.c": "expired at 2021",
        "future.share#a.b.c": "version 3",
        "page.share#a.b.c": "not a Delta Sharing profile",
        "none.share#a.b.c": "no Delta Sharing profile at",
    }.items():
        printed = subprocess.run(["deltaic", "read", name], capture_output=True, text=True).stderr
        assert error in printed
        assert TOKEN not in printed


def test_a_profile_at_a_url(old):
    def give_profile(request):
        assert request.headers["authorization"] == "Basic bWU6aHVudGVyMg=="
        is_there = request.path == "/mine/old.share"
        return Answer(body=Path("old.share").read_text()) if is_there else Answer(404)

    with serving(give_profile) as port:
        folder = f"http://me:hunter2@127.0.0.1:{port}/mine"
        table = deltaic.DeltaTable(f"{folder}/old.share#a.b.c")
        assert sorted(tuples(pickle.loads(pickle.dumps(table)).scan())) == [(1, 5), (2, None)]
        assert "hunter2" not in repr(table) + table.table_uri + str(table.file_uris())
        refusal = cli("read", f"{folder}/none.share#a.b.c", status=1).stderr
        assert "no Delta Sharing profile" in refusal
        assert "hunter2" not in refusal


def test_a_share_is_no_local_folder(path):
    append(path, {"id": [1, 2]})
    with sharing({"t": path}) as server:
        table = deltaic.DeltaTable(server.table())
        assert tuples(table.to_pyarrow_table(filters=pc.field("id") > 1)) == [(2,)]
        assert values(table.table_uri) == [1, 2]
        append(path, {"id": [3]})
        with pytest.raises(DeltaError, match="is shared"):
            deltaic.distributed.plan_appended(deltaic.DeltaTable(server.table()), 0)


def test_a_folder_may_look_like_a_share():
    append("./a#b.c.d", {"id": [1]})
    assert values("./a#b.c.d") == [1]


def test_missing_tables_and_versions(path):
    append(path, {"id": [1]})
    with sharing({"t": path}) as server:
        with pytest.raises(TableNotFoundError, match="no table 'other'"):
            deltaic.DeltaTable(server.table("other"))
        with pytest.raises(DeltaError, match="has no version 3"):
            deltaic.DeltaTable(server.table(), 3)


def test_the_manual(lake):
    page = (Path(__file__).parents[2] / "docs/sharing.md").read_text()
    text = (
        page.split("```yaml\n")[1]
        .split("```")[0]
        .replace("8080", "0")
        .replace("A-LONG-RANDOM-TOKEN", TOKEN)
    )
    make_history(lake, "./orders")
    with sharing(text):
        assert run_examples("docs/sharing.md") > 0
