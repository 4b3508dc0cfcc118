import io
import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import deltaic
from shares import DELTA, KINDS, TOKEN, configuration, fetch, make_history, sharing
from support import add_file, append, cli, commit, definition, entry

REFERENCE_FILE = """\ufeff# The format version of this config file\r
version: 1\r
shares:\r
- name: "share.one"\r
  schemas:\r
  - name: "First"\r
    tables:\r
    - name: "a"\r
      location: "./table"\r
      id: "00000000-0000-0000-0000-000000000000"\r
    - {name: b, location: ./table, historyShared: yes}\r
  - name: "second"\r
    tables:\r
    - name: "c"\r
      location: "./table"\r
- name: empty\r
host: "localhost"\r
port: 0\r
endpoint: "/my/shares/"\r
deltaTableCacheSize: 10\r
stalenessAcceptable: false\r
authorization:\r
  bearerToken: TOKEN\r
""".replace("TOKEN", TOKEN)


def ids_in(files):
    tables = [pq.read_table(io.BytesIO(fetch(file["url"]).body)) for file in files]
    return sorted(value for table in tables for value in table["id"].to_pylist())


def message(reply, status):
    assert reply.status == status, reply.body
    return json.loads(reply.body)["message"]


def test_listings_follow_the_reference_servers_file(path):
    append(path, {"id": [1]})
    with sharing(REFERENCE_FILE) as server:
        assert server.endpoint.endswith("/my/shares")
        listing = lambda target: json.loads(server.get(target).body)  # noqa: E731
        assert listing("/shares") == {"items": [{"name": "share.one"}, {"name": "empty"}]}
        assert listing("/shares/SHARE.ONE") == {"share": {"name": "share.one"}}
        assert listing("/shares/empty/schemas") == {"items": []}
        assert listing("/shares/share.one/schemas/second/tables")["items"] == [
            {"name": "c", "schema": "second", "share": "share.one"}
        ]
        first = listing("/shares/share.one/all-tables?maxResults=2")
        rest = listing(f"/shares/share.one/all-tables?pageToken={first['nextPageToken']}")
        assert [item["name"] for item in first["items"] + rest["items"]] == ["a", "b", "c"]
        assert "nextPageToken" not in rest
        assert "no schema 'third'" in message(
            server.get("/shares/share.one/schemas/third/tables"), 404
        )
        assert "maxResults" in message(server.get("/shares?maxResults=-1"), 400)
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait() == 0


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"authorization": None}, "nothing is shared without"),
        ({"authorization": {"bearerToken": " "}}, "nothing is shared without"),
        ({"host": ""}, "host is empty"),
        ({"prot": 1}, "line 1: the key 'prot' is unknown. Did you mean 'port'"),
        ({"port": "high"}, "port must be a number from 0 to 65535"),
        ({"ssl": {"selfSigned": True}}, "no TLS"),
        ({"shares": [{"name": "a"}, {"name": "A"}]}, "'A' is given twice"),
        ({"shares": [{"name": "a/b"}]}, "'a/b' is no name"),
        ({"shares": "a"}, "must be a list"),
        ({}, "no Delta table at"),
    ],
)
def test_a_doubtful_configuration_starts_nothing(path, settings, error):
    Path("shares.yaml").write_text(configuration({"t": path}, **settings))
    assert error in cli("share", "shares.yaml", status=1).stderr


def test_it_binds_loopback_and_a_port_of_its_own(path):
    append(path, {"id": [1]})
    with sharing({"t": path}) as server:
        listening = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines()]
        assert f"0100007F:{server.port:04X}" in listening
        Path("second.yaml").write_text(configuration({"t": path}, port=server.port))
        assert "Cannot listen" in cli("share", "second.yaml", status=1).stderr


def test_nothing_is_told_without_the_token(path):
    append(path, {"id": [1]})
    with sharing({"t": path}) as server:
        for header in ["", "Bearer", "Bearer x", TOKEN, f"Bearer {TOKEN}x", f"Basic {TOKEN}"]:
            for target in [
                "/shares",
                "/shares/s/schemas/d/tables/t/metadata",
                "/shares/none",
                "/x",
            ]:
                assert server.get(target, authorization=header).status == 401
        assert server.get("/files/../shares", authorization="").status == 404
        assert server.get("/shares", authorization=f"bearer {TOKEN}").status == 200


def test_files_have_signed_urls_with_ranges(lake, path):
    with sharing({"t": make_history(lake, path)}) as server:
        reply = server.query()
        assert reply.headers["delta-table-version"] == "5"
        assert ids_in(reply.lines("file")) == [*range(4), *range(6, 30), 100]
        assert b"hidden" not in reply.body
        assert str(path).encode() not in reply.body
        file = reply.lines("file")[0]
        whole = fetch(file["url"]).body
        assert (
            len(whole) == file["size"] == int(fetch(file["url"], "HEAD").headers["content-length"])
        )
        for wanted, expected in [("4-9", whole[4:10]), ("-8", whole[-8:]), ("100-", whole[100:])]:
            part = fetch(file["url"], range=f"bytes={wanted}")
            assert (part.status, part.body) == (206, expected)
        assert fetch(file["url"], range="bytes=99999-").status == 416

        start, signature = file["url"].rsplit(".", 1)
        other_start = reply.lines("file")[1]["url"].rsplit(".", 1)[0]
        for forged in [start, f"{start}.", f"{start}.A{signature}", f"{other_start}.{signature}"]:
            assert fetch(forged).status == 403
        behind_proxy = server.get(
            "/shares/s/schemas/d/tables/t/query", "", host="data.example", x_forwarded_proto="https"
        )
        assert behind_proxy.lines("file")[0]["url"].startswith(
            "https://data.example/delta-sharing/"
        )


def test_urls_expire(path):
    append(path, {"id": [1]})
    with sharing({"t": path}, preSignedUrlTimeoutSeconds=1) as server:
        (file,) = server.query().lines("file")
        time.sleep(max(file["expirationTimestamp"] / 1000 - time.time(), 0) + 0.01)
        assert "expired" in message(fetch(file["url"]), 403)


@pytest.mark.parametrize("short_lived", ["queryTablePageTokenTtlMs", "refreshTokenTtlMs"])
def test_each_kind_of_token_expires_by_its_own_setting(path, short_lived):
    append(path, {"id": [1, 2], "part": [1, 2]}, partition_by=["part"])
    with sharing({"t": path}, **{short_lived: 1}) as server:
        (tokens,) = server.query(maxFiles=1, includeRefreshToken=True).lines("endStreamAction")
        time.sleep(0.01)
        page = server.query(pageToken=tokens["nextPageToken"])
        renewal = server.query(refreshToken=tokens["refreshToken"])
    expired, valid = (renewal, page) if short_lived == "refreshTokenTtlMs" else (page, renewal)
    assert "expired" in message(expired, 400)
    assert valid.lines("file")


def test_the_limit_on_headers(path):
    append(path, {"id": [1]})

    def status(count, size):
        # The client adds Host, Accept-Encoding and Authorization.
        return server.get("/shares", **{f"h{n}": "x" * size for n in range(count - 3)}).status

    with sharing({"t": path}) as server:
        assert [status(100, 1), status(101, 1)] == [200, 400]
        assert [status(4, 8000), status(4, 8192)] == [200, 400]


@pytest.mark.parametrize(
    "outside",
    [
        "../secret.parquet",
        "{}/secret.parquet",
        "file://{}/secret.parquet",
        "a/%2E%2E/%2E%2E/secret.parquet",
        "_delta_log/00000000000000000000.json",
        "../table2/x",
    ],
)
def test_a_log_cannot_share_another_path(path, tmp_path, outside):
    action = add_file(
        tmp_path, "secret.parquet", pa.table({"id": [1]}), {"path": outside.format(tmp_path)}
    )
    commit(path, 0, *definition({"id": "long"}), action)
    with sharing({"t": path}) as server:
        assert "not shared" in message(server.query(), 403)
        assert "not shared" in message(server.query(startingVersion=0), 403)


def test_a_link_or_a_vector_cannot_lead_out(path, tmp_path):
    action = add_file(tmp_path, "secret.parquet", pa.table({"id": [1]}))
    commit(path, 0, *definition({"id": "long"}, ["deletionVectors"]), action)
    (path / "secret.parquet").symlink_to(tmp_path / "secret.parquet")
    with sharing({"t": path}) as server:
        assert fetch(server.query().lines("file")[0]["url"]).status == 403
        vector = {
            "storageType": "p",
            "pathOrInlineDv": "/etc/passwd",
            "sizeInBytes": 9,
            "cardinality": 1,
        }
        commit(path, 1, {"add": action["add"] | {"path": "other", "deletionVector": vector}})
        assert server.query(DELTA).status == 403


def test_history_is_shared_only_when_said(lake, path):
    make_history(lake, path)
    late = {"location": str(path), "historyShared": True, "startVersion": 3}
    with sharing({"t": {"location": str(path)}, "late": late}) as server:
        day = "2000-01-01T00:00:00Z"
        for choice in [
            {"version": 1},
            {"timestamp": day},
            {"startingVersion": 1},
            {"startingTimestamp": day},
        ]:
            assert "history" in message(server.query(**choice), 403)
            (query,) = (f"{key}={value}" for key, value in choice.items())
            for target in ["changes", "metadata", "version"]:
                assert server.ask(f"{target}?{query}").status in (400, 403)
        assert "from version 3" in message(server.query(table="late", version=2), 403)
        assert server.ask("changes?startingVersion=2", table="late").status == 403
        assert server.ask(f"changes?startingTimestamp={day}", table="late").status == 403
        assert server.query(table="late", version=3).status == 200

        # A token for a version of one table gives nothing of another.
        token = server.query(table="late", version=3, maxFiles=1).lines("endStreamAction")[0][
            "nextPageToken"
        ]
        assert server.query(pageToken=token).status == 400
        assert server.query(refreshToken=token).status == 400


def test_pages_and_renewals_stay_at_their_version(lake, path):
    with sharing({"t": {"location": str(make_history(lake, path))}}) as server:
        reply = server.query(maxFiles=1, includeRefreshToken=True)
        expected = ids_in(server.query().lines("file"))
        lake.sql(f"DELETE FROM delta.`{path}` WHERE id < 20")
        files = reply.lines("file")
        while token := reply.lines("endStreamAction")[0].get("nextPageToken"):
            reply = server.query(maxFiles=1, pageToken=token, includeRefreshToken=True)
            files += reply.lines("file")
        renewed = server.query(refreshToken=reply.lines("endStreamAction")[0]["refreshToken"])
        assert ids_in(files) == ids_in(renewed.lines("file")) == expected
        assert [file["id"] for file in files] == [file["id"] for file in renewed.lines("file")]
        assert server.ask("version").headers["delta-table-version"] == "6"
        assert ids_in(server.query().lines("file"))[0] == 20


@pytest.mark.parametrize(
    ("kind", "feature"), [("vectors", "deletionVectors"), ("mapped", "columnMapping")]
)
def test_no_format_gives_wrong_rows(lake, path, kind, feature):
    with sharing({"t": make_history(lake, path, **KINDS[kind])}) as server:
        for capabilities in ["", "responseformat=parquet", "responseformat=delta"]:
            assert feature in message(server.query(capabilities), 400)
            assert feature in message(server.query(capabilities, startingVersion=0), 400)
        either = server.query(DELTA.replace("delta", "Parquet, Delta", 1))
        assert either.headers["delta-sharing-capabilities"] == "responseformat=delta"


def test_a_stream_gets_the_files_and_metadata_of_each_commit(lake, path):
    with sharing({"t": make_history(lake, path)}) as server:
        lake.sql(f"OPTIMIZE delta.`{path}`")
        reply = server.query(startingVersion=3)
        assert [line["version"] for line in reply.lines("metaData")] == [3, 4]
        assert {line["version"] for line in reply.lines("add")} == {3, 5}
        assert {line["version"] for line in reply.lines("remove")} == {3}
        changes = server.ask("changes?startingVersion=2&endingVersion=2")
        assert (ids_in(changes.lines("cdf")), changes.lines("remove")) == ([4, 5], [])


def test_a_file_has_one_url_within_a_commit(path):
    properties = {"delta.enableChangeDataFeed": "true", "delta.enableDeletionVectors": "true"}
    append(
        path,
        {"id": range(600), "part": [*range(300)] * 2},
        partition_by=["part"],
        configuration=properties,
    )
    deltaic.DeltaTable(path).delete("id < 300")
    with sharing({"t": path}) as server:
        lines = server.ask("changes?startingVersion=1", DELTA).lines("file")
    actions = [line["deltaSingleAction"] for line in lines]
    removed, added = (
        {one[kind]["path"] for one in actions if kind in one} for kind in ("remove", "add")
    )
    assert len(added) == 300
    assert removed == added


def comparison(op, name, value, kind="long"):
    leaves = [{"op": "column", "name": name}, {"op": "literal", "value": value}]
    return {"op": op, "children": [leaf | {"valueType": kind} for leaf in leaves]}


@pytest.mark.parametrize(
    ("hints", "expected"),
    [
        ({"predicateHints": ["id >= 2", "3 > id"]}, [2]),
        (
            {"predicateHints": ["nonsense (", "missing = 1", "(SELECT 1) = 1"], "limitHint": 1},
            [0, 1, 2, 3],
        ),
        ({"limitHint": 2}, [0, 1]),
        ({"predicateHints": ["id > 0"], "limitHint": 1}, [1]),
        ({"jsonPredicateHints": comparison("lessThan", "id", "2")}, [0, 1]),
        (
            {"jsonPredicateHints": {"op": "not", "children": [comparison("equal", "id", "2")]}},
            [0, 1, 3],
        ),
        ({"jsonPredicateHints": comparison("lessThan", "id", "10", "string")}, [0, 1, 2, 3]),
        (
            {"jsonPredicateHints": {"op": "or", "children": [comparison("equal", "id", "2"), {}]}},
            [0, 1, 2, 3],
        ),
    ],
)
def test_hints_drop_only_files_that_are_not_needed(path, hints, expected):
    for value in range(4):
        append(path, {"id": [value]})
    hints = {
        key: json.dumps(value) if isinstance(value, dict) else value for key, value in hints.items()
    }
    with sharing({"t": path}) as server:
        assert ids_in(server.query(**hints).lines("file")) == expected


def test_bad_requests_are_refused_and_tell_no_paths(path):
    append(path, {"id": [1]})
    with sharing({"t": path}) as server:
        target = "/shares/s/schemas/d/tables/t/query"
        for body in [
            "{",
            "[]",
            '{"version": "x"}',
            '{"version": -1}',
            '{"version": 0, "timestamp": "x"}',
            '{"maxFiles": 0}',
            '{"timestamp": "soon"}',
            "[" * 100_000,
        ]:
            assert server.get(target, body).status == 400
        assert (
            message(server.query(version=7), 400)
            == "The table s.d.t has no version 7. Its latest is 0"
        )
        assert server.get(target, " " * (1 << 20)).status == 200
        assert server.get(target, " " * (1 << 20) + " ").status == 413
        assert server.get("/shares?" + "x" * 9000).status == 414
        assert server.get(target, "{}", fileidhash="other").status == 400
        with socket.create_connection(("127.0.0.1", server.port)) as stalled:
            stalled.sendall(b"POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\n")
            assert server.ask("version").status == 200

        entry(path, 1).write_text("{")
        assert str(path) not in message(server.query(), 500)
        assert f"{entry(path, 1)} is corrupt" in server.process.stderr.readline()


def test_many_clients_see_whole_versions_of_a_changing_table(path):
    append(path, {"id": range(300), "part": range(300)}, partition_by=["part"])

    def files_beyond_version(_):
        reply = server.query("includeEndStreamAction=true")
        assert len(reply.lines("endStreamAction")) == 1
        return len(reply.lines("file")) - int(reply.headers["delta-table-version"])

    with sharing({"t": path}) as server, ThreadPoolExecutor(50) as pool:
        counts = pool.map(files_beyond_version, range(150))
        for value in range(10):
            append(path, {"id": [value], "part": [value]})
        assert set(counts) == {300}
        assert deltaic.DeltaTable(server.table()).version() == 10
