"""Against the real server, which vends keys to MinIO."""

import json
import pickle
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pyarrow as pa
import pytest

import deltaic
import servers
from deltaic.exceptions import DeltaError, TableNotFoundError
from stand_ins import Answer, Proxy, serving
from support import cli, option_flags, tuples

API = "/api/2.1/unity-catalog"
Failure = (DeltaError, OSError)


@pytest.fixture(scope="module")
def server(s3_server, tmp_path_factory):
    role = {"RoleArn": "arn:aws:iam::000000000000:role/any", "RoleSessionName": "unity"}
    keys = servers.s3_client(s3_server.port, "sts").assume_role(**role)["Credentials"]
    properties = {
        "s3.bucketPath.0": "s3://my-bucket",
        "s3.accessKey.0": keys["AccessKeyId"],
        "s3.secretKey.0": keys["SecretAccessKey"],
        "s3.sessionToken.0": keys["SessionToken"],
    }
    with servers.unity(tmp_path_factory.mktemp("unity"), properties) as port:
        catalog = {"name": "shop", "storage_root": "s3://my-bucket/shop"}
        assert servers.request(port, "POST", f"{API}/catalogs", json.dumps(catalog))[0] == 200
        yield port


@pytest.fixture
def relay(server):
    return Proxy(server)


@pytest.fixture
def options(relay, s3_server):
    with serving(relay) as port:
        yield {
            "unity_url": f"http://127.0.0.1:{port}",
            "unity_token": "a-token",
            "endpoint": s3_server.options["AWS_ENDPOINT_URL"],
        }


@pytest.fixture
def schema():
    return f"s{uuid.uuid4().hex}"


@pytest.fixture
def lake(options, schema):
    connection = deltaic.connect("warehouse", storage_options=options)
    connection.sql(f"CREATE SCHEMA shop.{schema}; USE shop.{schema}")
    return connection


@pytest.fixture
def described(server, schema):
    """What the catalog says about a table."""
    path = f"{API}/delta/v1/catalogs/shop/schemas/{schema}/tables/"
    return lambda name: json.loads(servers.request(server, "GET", path + name)[1])


def test_names(lake, schema):
    lake.sql(
        "CREATE TABLE t (n INT); ALTER TABLE t RENAME TO u; CREATE TABLE main.default.own AS SELECT 1 AS n"
    )
    assert {("main",), ("shop",)} <= set(tuples(lake.sql("SHOW CATALOGS")))
    assert (schema,) in tuples(lake.sql("SHOW SCHEMAS"))
    assert tuples(lake.sql("SHOW TABLES")) == [(schema, "u", False)]
    assert ("Type", "MANAGED", "") in tuples(lake.sql("DESCRIBE EXTENDED u"))
    assert tuples(lake.sql("INSERT INTO u SELECT * FROM main.default.own; SELECT * FROM u")) == [
        (1,)
    ]
    with pytest.raises(DeltaError, match="already exists"):
        lake.sql("CREATE TABLE u (n INT)")
    with pytest.raises(TableNotFoundError, match="no table"):
        lake.sql("DROP TABLE u; DROP TABLE IF EXISTS u; SELECT * FROM u")
    lake.sql(f"DROP SCHEMA {schema}; CREATE CATALOG {schema}; DROP CATALOG {schema}")
    assert (schema,) not in tuples(lake.sql("SHOW SCHEMAS"))


def test_a_managed_table(lake, described, options, schema, relay):
    lake.sql("""
        CREATE TABLE t (n INT, price DECIMAL(9,2), m MAP<STRING, ARRAY<STRUCT<x: INT>>>) CLUSTER BY (n)
          TBLPROPERTIES ('delta.checkpointInterval' = 3, 'delta.enableRowTracking' = true, 'old' = 1);
        INSERT INTO t (n) SELECT * FROM range(4); DELETE FROM t WHERE n = 0; UPDATE t SET n = 9 WHERE n = 1;
        ALTER TABLE t ADD COLUMN s STRING; ALTER TABLE t UNSET TBLPROPERTIES ('old')
    """)
    table = described("t")
    assert (table["latest-table-version"], table.get("commits") or []) == (5, [])
    assert [field["name"] for field in table["metadata"]["columns"]["fields"]] == [
        "n",
        "price",
        "m",
        "s",
    ]
    assert "old" not in table["metadata"]["properties"]
    url = f"uc://shop.{schema}.t"
    for opened in (
        deltaic.DeltaTable(url, storage_options=options),
        deltaic.DeltaTable(f"{url}?{urlencode(options)}"),
    ):
        handle = pickle.loads(pickle.dumps(opened))
        assert sorted(tuples(handle.scan(["n"]))) == [(2,), (3,), (9,)]
    assert tuples(lake.sql("SELECT count(*) FROM t VERSION AS OF 1")) == [(4,)]
    assert tuples(
        lake.sql(
            "CREATE TABLE main.default.copy DEEP CLONE t; SELECT count(*) FROM main.default.copy"
        )
    ) == [(3,)]
    lake.sql("CREATE OR REPLACE TABLE t AS SELECT 'new' AS word")
    flags = option_flags(options)
    assert cli("read", f"shop.{schema}.t", *flags).stdout == "word\nnew\n"
    assert {request.headers["authorization"] for request in relay.seen} == {"Bearer a-token"}


def test_only_the_catalog_may_look_after_a_managed_table(lake, s3_server):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    for statement in (
        "OPTIMIZE t",
        "VACUUM t",
        "REORG TABLE t APPLY (PURGE)",
        "ALTER TABLE t DROP FEATURE deletionVectors",
    ):
        with pytest.raises(Failure, match="does not permit"):
            lake.sql(statement)
    with pytest.raises(DeltaError, match="catalogManaged"):
        deltaic.DeltaTable(lake.table("t").table_uri, storage_options=s3_server.options)


@pytest.mark.parametrize("is_local", [False, True])
def test_an_external_table(lake, described, schema, s3_server, path, is_local):
    location = path if is_local else f"s3://my-bucket/{schema}"
    lake.sql(
        f"CREATE TABLE t (n INT) LOCATION '{location}'; INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); OPTIMIZE t"
    )
    assert described("t")["metadata"]["table-type"] == "EXTERNAL"
    lake.sql("DROP TABLE t")
    assert deltaic.DeltaTable(location, storage_options=s3_server.options).count() == 2


def test_writers_race(lake, options, schema):
    def write(n):
        deltaic.write_deltalake(
            f"uc://shop.{schema}.t", pa.table({"n": [n]}), mode="append", storage_options=options
        )

    lake.sql("CREATE TABLE t (n BIGINT)")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(24)))
    assert tuples(lake.sql("SELECT n FROM t ORDER BY n")) == [(n,) for n in range(24)]


def test_lost_answers(lake, relay):
    lost = set()

    def lose_the_first(request, send):
        answer = send()
        is_first = request.body not in lost and (
            b"add-commit" in request.body or b"table-type" in request.body
        )
        lost.add(request.body)
        return None if is_first else answer

    relay.fault = lose_the_first
    lake.sql("CREATE TABLE t AS SELECT 1 AS n; INSERT INTO t VALUES (2)")
    assert tuples(lake.sql("SELECT n FROM t ORDER BY n")) == [(1,), (2,)]


def test_the_catalog_outranks_the_log(lake, relay, described, s3_server):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    relay.fault = lambda request, send: Answer(403) if b"backfilled" in request.body else send()
    lake.sql("INSERT INTO t VALUES (2)")
    log = described("t")["metadata"]["location"].split("/", 3)[3] + "/_delta_log"
    for version in (1, 2):
        servers.s3_client(s3_server.port).put_object(
            Bucket="my-bucket", Key=f"{log}/{version:020}.json", Body="junk"
        )
    assert len(described("t")["commits"]) == 1
    assert tuples(lake.sql("SELECT sum(n) FROM t")) == [(3,)]
    relay.fault = lambda request, send: send()
    assert tuples(lake.sql("INSERT INTO t VALUES (4); SELECT sum(n) FROM t")) == [(7,)]
    assert not described("t").get("commits")


@pytest.mark.parametrize("arrives", [False, True])
def test_an_outage_at_the_creation_is_called_unknown(lake, relay, arrives):
    def fault(request, send):
        if b"table-type" not in request.body:
            return send()
        relay.fault = lambda request, send: Answer(403)
        return send() and None if arrives else None

    relay.fault = fault
    with pytest.raises(DeltaError, match="may or may not"):
        lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    relay.fault = lambda request, send: send()
    lake.sql("CREATE TABLE IF NOT EXISTS t AS SELECT 2 AS n")
    assert tuples(lake.sql("SELECT * FROM t")) == [(1 if arrives else 2,)]
