"""Against a double, or the real server on the loopback port that DELTAIC_CRATEDB_PORT names."""

import itertools
import json
import os
import uuid
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from cratedb_double import CrateDb
from deltaic import DeltaTable, cratedb
from deltaic.exceptions import DeltaError
from shares import sharing
from stand_ins import Answer, Request, forward, serving
from support import ROOT, append, cli, every_type, rows, tuples, unordered, values

EXCHANGES = ROOT.parent / "shared/reference/cratedb-exchanges.json"
REAL_PORT = os.environ.get("DELTAIC_CRATEDB_PORT")


class Cluster:
    """A schema of its own, behind a hook that can spoil requests."""

    def __init__(self):
        self.schema, self.double, self.connections = f"S-{uuid.uuid4().hex}", CrateDb(), {}
        self.fault = lambda body, send: send()
        self.base = ""

    def __call__(self, request):
        self.authorization = request.headers.pop("authorization", None)
        real = lambda: forward(request, int(REAL_PORT), self.connections)  # noqa: E731
        return self.fault(
            json.loads(request.body), real if REAL_PORT else lambda: self.double(request)
        )

    def url(self, query="", table="taxi-tiny"):
        return f"{self.base}/{self.schema}/{table}?{query}"

    def sql(self, statement):
        return tuples(
            cratedb.sql(
                statement.format(t=f'"{self.schema}"."taxi-tiny"', s=f'"{self.schema}"'), self.base
            )
        )

    def ids(self):
        self.sql("REFRESH TABLE {t}")
        return [row[0] for row in self.sql("SELECT id FROM {t} ORDER BY id")]

    def tables(self):
        return [name for (name,) in self.sql("SHOW TABLES IN {s}")]


@pytest.fixture
def crate():
    cluster = Cluster()
    with serving(cluster) as port:
        cluster.base = f"crate://crate:p%40ss@127.0.0.1:{port}"
        yield cluster
        cluster.fault = lambda body, send: send()
        for name in cluster.tables():
            cluster.sql('DROP TABLE {s}."' + name.replace('"', '""') + '"')


@pytest.mark.skipif(not EXCHANGES.exists(), reason="there is no recording")
def test_the_double_answers_as_the_server_did():
    def gist(status, answer):
        results = [result["rowcount"] for result in answer.get("results", [])]
        return status, answer.get("error", {}).get("code"), results

    recorded, double = json.loads(EXCHANGES.read_text()), CrateDb()
    unused = ("unnest", "SET ", "sys.", "information_schema", '"kinds"')
    for exchange in recorded["exchanges"] if isinstance(recorded, dict) else recorded:
        body = exchange["request"]["body"]
        if not any(word in body["stmt"] for word in unused):
            answer = double(Request("POST", "/_sql", {}, json.dumps(body).encode()))
            assert gist(answer.status, json.loads(answer.body)) == gist(
                exchange["status"], exchange["response"]
            )


def test_the_commands_of_ctk(crate, path, monkeypatch):
    append(path, {"id": [1, 2], "Fare": ["a", "b"]})
    append(path, {"id": [3], "Fare": ["c"]})
    cli(
        "load",
        "table",
        "file+deltalake://./table?version=0&batch-size=1",
        f"--cluster-url={crate.url()}",
    )
    assert crate.authorization == "Basic Y3JhdGU6cEBzcw=="
    assert "if-exists=replace" in cli("load", "./table", crate.url(), status=1).stderr
    cli(
        "load",
        f"file+deltalake://{path}",
        crate.url("if-exists=append"),
        "--where",
        "id > 1",
        "--columns",
        "id",
    )
    assert crate.ids() == [1, 2, 2, 3]
    monkeypatch.setenv("CRATEDB_CLUSTER_URL", crate.url("if-exists=replace&batch-size=2"))
    cli("load", "table", "file+deltalake://./table/")
    assert crate.tables() == ["taxi-tiny"]
    name = f'"{crate.schema}"."taxi-tiny"'
    assert cli("crate", f"SELECT * FROM {name} ORDER BY id;").stdout == "id,Fare\n1,a\n2,b\n3,c\n"
    assert sorted(cli("crate", "--show", name).stdout.split()) == ["1,a", "2,b", "3,c", "id,Fare"]
    cli("save", "table", "file+deltalake://./saved")
    assert "exists" in cli("save", crate.url(), "./saved", status=1).stderr
    cli("save", "table", "--cluster-url", crate.url(), "file+deltalake://./saved?mode=append")
    assert (values("saved"), DeltaTable("saved").version()) == ([1, 1, 2, 2, 3, 3], 1)


def test_a_share_is_a_source(crate, path):
    append(path, {"id": [1, 2]}, configuration={"delta.enableChangeDataFeed": "true"})
    with sharing({"t": path}) as server:
        command = "load", "table", "open.share#s.d.t", crate.url(), "--key", "id", "--incremental"
        cli(*command)
        DeltaTable(path).update({"id": "3"}, predicate="id = 1")
        assert "deleted: 1" in cli(*command).stderr
        assert crate.ids() == [2, 3]
        with serving(lambda request: Answer(body=server.profile.read_text())) as port:
            for source in [
                "file+deltalake://./open.share#s.d.t?version=0",
                f"http://127.0.0.1:{port}/open.share?version=0#s.d.t",
                f"http://127.0.0.1:{port}/open.share#s.d.t?version=0&timeout=60s",
            ]:
                assert cratedb.load(source, crate.url("if-exists=replace")) == (0, 2, 0)
                assert crate.ids() == [1, 2]


def test_a_name_is_in_the_connections_schema(crate, lake):
    lake.sql("""CREATE TABLE t AS SELECT 1 AS id; CREATE SCHEMA s; USE s;
                CREATE TABLE t AS SELECT 2 AS id""")
    cratedb.load("t", crate.url(), connection=lake)
    assert crate.ids() == [2]


def test_types_survive_the_round_trip(crate, path):
    data = every_type().drop_columns(["instant", "local"])
    times = [datetime(1969, 12, 31, 23, 59, 58, 501000), datetime(2031, 1, 1), None, None]
    amounts = pa.map_(pa.int32(), pa.struct([("n", pa.decimal128(30, 2)), ("b", pa.binary())]))
    for name, column in {
        "local": pa.array(times),
        "instant": pa.array(times, pa.timestamp("us", "UTC")),
        'a "long" text': pa.array(["é" * 40_000, "", "NaN", None]),
        "texts": pa.array([["x" * 40_000], [], None, [None]]),
        "amounts": pa.array(
            [[(7, {"n": Decimal("1234567890123456789012.30"), "b": b"\xff"})], [], None, None],
            amounts,
        ),
    }.items():
        data = data.append_column(name, column)
    append(path, data)
    assert cratedb.load(path, crate.url(table="It's-Odd")) == (0, 4, 0)
    cratedb.save(crate.url(table="It's-Odd"), "./saved")
    assert (
        DeltaTable("saved").to_pyarrow_table().schema == DeltaTable(path).to_pyarrow_table().schema
    )
    assert unordered(rows("saved")) == unordered(rows(path))


def test_a_table_that_was_made_in_cratedb(crate):
    crate.sql("""CREATE TABLE {t} (id INTEGER, n NUMERIC(20, 4), ip IP, p GEO_POINT, o OBJECT(IGNORED),
        s OBJECT(DYNAMIC) AS ("t" TIMESTAMP WITH TIME ZONE))""")
    row = [1, "0", "10.0.0.1", [9.5, 47.5], {"a": 1}, {"t": 1000}]
    statement = (
        f'INSERT INTO "{crate.schema}"."taxi-tiny" (id, n, ip, p, o, s) VALUES (?, ?, ?, ?, ?, ?)'
    )
    body = json.dumps({"stmt": statement, "args": row}).encode()
    assert crate(Request("POST", "/_sql", {"content-type": "application/json"}, body)).status == 200
    cratedb.save(crate.url(), "./saved")
    [(*plain, text, inner)] = rows("saved")
    assert plain == [1, Decimal("0.0000"), "10.0.0.1", pytest.approx([9.5, 47.5])]
    assert (json.loads(text), inner) == ({"a": 1}, {"t": datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)})


def test_a_loss_is_named_before_anything_is_loaded(crate, path):
    append(path, {"_id": [1], "a.b": [{"t": datetime(2024, 1, 1, 0, 0, 0, 1001)}]})
    assert "--rename-columns" in cli("load", path, crate.url(), status=1).stderr
    assert (
        "--truncate-timestamps"
        in cli("load", path, crate.url(), "--rename-columns", status=1).stderr
    )
    assert crate.tables() == []
    cratedb.load(path, crate.url(), rename_columns=True, truncate_timestamps=True)
    cratedb.save(crate.url(), "./saved")
    assert DeltaTable("saved").to_pyarrow_table().to_pylist() == [
        {"_id_": 1, "a_b": {"t": datetime(2024, 1, 1, 0, 0, 0, 1000)}}
    ]


def test_a_rejected_row_fails_the_load(crate, path):
    append(path, {"id": [1, 2]})
    append(path, {"id": [2, 3]})
    with pytest.raises(DeltaError, match=r"accepted: 3, rejected: 1.*Duplicate"):
        cratedb.load(path, crate.url(), key="id")
    assert crate.tables() == []
    cratedb.load(f"file://{path}?version=0", crate.url(), key="id")
    with pytest.raises(DeltaError, match="is as it was"):
        cratedb.load(path, crate.url("if-exists=replace"), key="id")
    assert (crate.tables(), crate.ids()) == (["taxi-tiny"], [1, 2])
    with pytest.raises(DeltaError, match=r"accepted: 1, rejected: 3.*stay in the table"):
        cratedb.load(path, crate.url("if-exists=append"))


@pytest.mark.parametrize("failure", [None, Answer(502)])
def test_rows_of_unknown_fate_are_not_sent_again(crate, path, failure):
    append(path, {"id": [1, 2]})
    cratedb.load(path, crate.url())
    crate.fault = lambda body, send: (send() and failure) if "bulk_args" in body else send()
    with pytest.raises(DeltaError, match="unknown: 2"):
        cratedb.load(path, crate.url("if-exists=append"))
    assert crate.ids() == [1, 1, 2, 2]


def test_a_save_is_one_snapshot_or_nothing(crate, path):
    append(path, {"id": range(10)})
    cratedb.load(path, crate.url())

    def meddle(body, send):
        if body["stmt"].startswith("FETCH") and next(pages) == 1:
            return (
                None if is_broken else cratedb.load(path, crate.url("if-exists=append")) and send()
            )
        return send()

    crate.fault, pages, is_broken = meddle, itertools.count(), True
    with pytest.raises(DeltaError, match="No answer"):
        cratedb.save(crate.url("batch-size=3"), "./saved")
    assert not DeltaTable.is_deltatable("saved")
    pages, is_broken = itertools.count(), False
    cratedb.save(crate.url("batch-size=3"), "./saved")
    assert (values("saved"), len(crate.ids())) == (list(range(10)), 20)


def test_an_incremental_load(crate, lake):
    def load(**options):
        return cratedb.load(
            "t",
            crate.url(),
            key=["id"],
            incremental=True,
            connection=lake,
            **{"where": "v < 100", **options},
        )

    lake.sql(
        "CREATE TABLE t TBLPROPERTIES ('delta.enableChangeDataFeed' = true) AS SELECT id, id AS v FROM range(6)"
    )
    assert [load(), load()] == [(0, 6, 0), (0, 0, 0)]
    lake.sql("""
        DELETE FROM t WHERE id < 2; INSERT INTO t VALUES (1, 11), (7, 7), (8, 8); DELETE FROM t WHERE id = 8;
        UPDATE t SET id = 20 WHERE id = 2; UPDATE t SET v = 100 WHERE id = 3; UPDATE t SET v = 44 WHERE id = 4
    """)
    assert load() == (6, 4, 3)
    assert crate.sql("SELECT * FROM {t} ORDER BY id") == tuples(
        lake.sql("SELECT * FROM t WHERE v < 100 ORDER BY id")
    )
    with pytest.raises(DeltaError, match="if-exists=replace"):
        load(where="")
    lake.sql("INSERT INTO t VALUES (5, 6)")
    with pytest.raises(DeltaError, match="not unique"):
        load()


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("crate://admin:hunter/2@127.0.0.1:1/s/t", "escaped"),
        ("crate://admin:hunter2@127.0.0.1:1/s/t?if_exists=replace", "if-exists=fail"),
        ("crate://admin:hunter2@127.0.0.1:1/s", "Name CrateDB's table"),
        ("crate://admin:hunter2@127.0.0.1:1/s/t?ssl=true", "No answer from https://127.0.0.1:1"),
        ("crate://admin:hunter2@127.0.0.1:1/s/t?ca_cert=ca.pem", "https://127.0.0.1:1"),
    ],
)
def test_wrong_urls_keep_the_password(path, url, message):
    append(path, {"id": [1]})
    with pytest.raises(DeltaError, match=message) as failure:
        cratedb.load(path, url)
    assert "hunter" not in str(failure.value)
