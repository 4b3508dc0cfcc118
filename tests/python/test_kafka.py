"""Against librdkafka's mock cluster."""

import base64
import gzip
import io
import json
import socket
from datetime import UTC, date, datetime
from decimal import Decimal

import confluent_kafka
import deltalake
import fastavro
import jmespath
import pyarrow as pa
import pytest

from deltaic import DeltaTable, sql
from stand_ins import Answer, serving
from support import actions, rows, tuples, values
from topics import QUIET, Topic, stop, survive_kills_and_rivals

MOMENT = datetime(2024, 1, 2, 3, 4, 5, 6000, UTC)


@pytest.fixture(scope="module")
def address():
    cluster = confluent_kafka.Producer({"test.mock.num.brokers": 1, **QUIET})
    [broker] = cluster.list_topics(timeout=30).brokers.values()
    yield f"{broker.host}:{broker.port}"
    del cluster


@pytest.fixture
def topic(address, path):
    return Topic(address, path)


def test_values_take_their_columns_types(topic):
    topic.create(
        "n BIGINT, s STRING, t TIMESTAMP, d DATE, p DECIMAL(22,2), m MAP<INT, ARRAY<DOUBLE>>, r STRUCT<b: BINARY>"
    )
    exact = '{"N": 1, "s": {"a": [1]}, "t": "2024-01-02T04:04:05.006+01:00", "p": 12345678901234567890.25, "other": 0}'
    nested = {
        "n": "2",
        "s": "NA",
        "t": 1,
        "d": "2024-02-29",
        "m": {"7": [1, None]},
        "r": {"b": "/w=="},
    }
    topic.send(
        *(gzip.compress(text.encode()) for text in ("\ufeff" + exact, json.dumps(nested))), None
    )
    with socket.socket(type=socket.SOCK_DGRAM) as metrics:
        metrics.bind(("127.0.0.1", 0))
        assert "Committed version 1. Messages: 3" in topic.ingest(
            "--decompress_gzip", "-s", f"127.0.0.1:{metrics.getsockname()[1]}"
        )
        assert metrics.recv(200) == b"kafka_delta_ingest.messages.deserialization.completed:3|c"
    assert rows(topic.table) == [
        (1, '{"a": [1]}', MOMENT, None, Decimal("12345678901234567890.25"), None, None),
        (
            2,
            "NA",
            datetime(1970, 1, 1, 0, 0, 0, 1, UTC),
            date(2024, 2, 29),
            None,
            [(7, [1.0, None])],
            {"b": b"\xff"},
        ),
    ]
    assert deltalake.DeltaTable(topic.table).transaction_version("kafka_delta_ingest-0") == 2


def test_taking_over_a_pipeline(topic):
    stored = deltalake.CommitProperties(app_transactions=[deltalake.Transaction("old-0", 1)])
    deltalake.write_deltalake(topic.table, pa.table({"n": [0, 4]}), commit_properties=stored)
    topic.send_numbers(16)
    assert "would skip" in topic.ingest("-a", "old", "--seek_offsets", '{"0": 2}', status=2)
    topic.ingest("-a", "old", "--seek_offsets", '{"0": 0, "1": 2}', "-o", "latest", "-c")
    assert values(topic.table) == [0, 4, 8, 12, 13]
    assert {txn["appId"]: txn["version"] for txn in actions(topic.table, 2, "txn")} == {
        "old-0": 3,
        "old-1": 3,
    }
    assert "Choose another --app_id" in Topic(topic.address, topic.table).ingest(
        "-a", "old", status=2
    )


def test_a_table_that_would_forget_its_offsets(topic):
    sql(
        f"CREATE TABLE delta.`{topic.table}` (n INT) "
        "TBLPROPERTIES ('delta.setTransactionRetentionDuration' = 'interval 1 day')"
    )
    assert "Unset delta.setTransactionRetentionDuration" in topic.ingest(status=2)


def test_an_offset_that_the_broker_has_deleted(topic):
    topic.create("n INT")
    topic.send({"n": 0})
    topic.ingest()
    for _ in range(14):
        topic.send({"n": 1, "filler": "x" * 500_000})
    assert "goes on at offset 1 of partition 0" in topic.ingest(status=1)


def test_bad_messages(topic, tmp_path):
    topic.create(
        "n TINYINT NOT NULL, half DOUBLE GENERATED ALWAYS AS (n / 2), CONSTRAINT c CHECK (n <> 13)"
    )
    topic.send(
        {"n": 1},
        b"\xff{",
        {"n": 2},
        {"n": 300},
        {},
        {"n": 13},
        "[]",
        '{"n": 1.5}',
        {"n": 3},
        partition=2,
    )
    assert "Partition 2, offset 1" in topic.ingest(status=1)
    assert rows(topic.table) == [(1, 0.5)]
    dead = tmp_path / "dead"
    topic.ingest("--dlq_table_location", dead, "--dlq_transform", "error: substr(error, `0`, `21`)")
    assert values(topic.table) == [1, 2, 3]
    letters = sorted(tuples(DeltaTable(dead).scan(["error", "base64_bytes", "json_string"])))
    assert [error[-1] for error, *_ in letters] == list("134567")
    assert [letter[1:] for letter in letters[:2]] == [
        (base64.b64encode(b"\xff{").decode(), None),
        (None, '{"n": 300}'),
    ]
    topic.send("{", {"n": 4})
    assert "Skipped. Partition 0, offset 0" in topic.ingest("--skip_bad_messages")
    assert values(topic.table) == [1, 2, 3, 4]


def test_sigterm_commits_what_was_read(topic):
    topic.create("n INT")
    topic.send({"n": 0}, {"n": 1})
    with socket.socket(type=socket.SOCK_DGRAM) as metrics:
        metrics.bind(("127.0.0.1", 0))
        metrics.settimeout(60)
        with topic.worker("-m", 2, "-s", f"127.0.0.1:{metrics.getsockname()[1]}") as worker:
            metrics.recv(200)
            assert values(topic.table) == []
            stop(worker)
    assert values(topic.table) == [0, 1]


def test_exactly_once(topic):
    survive_kills_and_rivals(topic)


DOCUMENT = {
    "s": "héllo",
    "n": -2.5,
    "o": {"a": 1, "b c": [1, [2, 3]], "z": None},
    "p": [{"k": "b", "v": 2, "t": [1, 2]}, {"k": "a", "v": 9, "t": [3]}, {"k": "c", "t": []}],
}
QUERIES = """
    o.a ; o."b c"[-1][0] ; p[*].v ; p[].t[] ; p[*].t[0] ; p[*].t | [0] ; o.* ; *.a ; p[::-1].k ; p[1:].k ; p[:-1].v
    p[?v > `2`].k ; p[?k == 'a' || !v].k ; p[?v && t[1]].{x: k, y: t} ; p[0].[k, v] ; [s, n] ; o.z || 'else' ; !o.z
    (p[*].k)[1] ; o == `{"z": null, "a": 1.0, "b c": [1, [2, 3]]}` ; n <= `-2.5` ; s.x ; p[9] ; abs(n)
    ceil(n) ; floor(n)
    avg(p[].v) ; sum(p[].v) ; contains(s, 'll') ; contains(p[].k, 'x') ; ends_with(s, 'o') ; starts_with(s, 'x')
    join('-', p[].k) ; keys(o) ; values(o) ; length(s) ; length(p) ; map(&v, p) ; max(p[].k) ; min(p[].v) ; reverse(s)
    max_by(p[?v], &v).k ; min_by(p, &k).v ; sort(p[].k) ; sort_by(p, &k)[].k ; merge(o, {a: s}) ; not_null(o.z, n)
    to_array(n) ; to_number('12') ; to_number(s) ; to_string(o) ; type(p) ; p[?t[?@ > `2`]].k ; o."b c"[] | length(@)
""".replace("\n", ";").split(";")


def test_transforms(topic):
    queries = [query.strip() for query in QUERIES if query.strip()]
    topic.create(
        "all STRING, at TIMESTAMP, meta STRUCT<o: BIGINT, topic: STRING, t: TIMESTAMP, day: STRING>"
    )
    topic.send(DOCUMENT, timestamp=int(MOMENT.timestamp() * 1000))
    transforms = [f"all.q{i}: {query}" for i, query in enumerate(queries)]
    transforms += ["meta.o: kafka.offset", "meta.topic: kafka.topic", "meta.t: kafka.timestamp"]
    transforms += [
        "at: epoch_millis_to_iso8601(`1704164645006`)",
        "meta.day: substr(epoch_seconds_to_iso8601(o.a), `0`, `10`)",
    ]
    topic.ingest(*(word for transform in transforms for word in ("-t", transform)))
    [(found, at, meta)] = rows(topic.table)
    results = {query: json.loads(found).get(f"q{i}") for i, query in enumerate(queries)}
    assert results == {query: jmespath.search(query, DOCUMENT) for query in queries}
    assert (at, meta) == (MOMENT, {"o": 0, "topic": topic.name, "t": MOMENT, "day": "1970-01-01"})
    assert "Expected ]" in topic.ingest("-t", "x: p[0", status=2)


AVRO = {
    "type": "record",
    "name": "Order",
    "namespace": "shop",
    "fields": [
        {"name": "n", "type": "long", "doc": "Not in the fingerprint"},
        {"name": "t", "type": ["null", {"type": "long", "logicalType": "timestamp-millis"}]},
        {
            "name": "p",
            "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        },
        {"name": "e", "type": {"type": "enum", "name": "State", "symbols": ["OPEN", "PAID"]}},
        {"name": "m", "type": {"type": "map", "values": {"type": "array", "items": "float"}}},
        {"name": "f", "type": {"type": "fixed", "name": "other.Pair", "size": 2}},
        {"name": "next", "type": ["null", "Order"]},
    ],
}


@pytest.mark.parametrize("framing", ["registry", "file", "single object", "container"])
def test_avro(topic, tmp_path, framing):
    record = {
        "n": -(2**40),
        "t": MOMENT,
        "p": Decimal("-1.25"),
        "e": "PAID",
        "m": {"é": [0.5]},
        "f": b"\0\xff",
        "next": None,
    }
    record["next"] = dict(record, n=1)
    plain, container = io.BytesIO(), io.BytesIO()
    fastavro.schemaless_writer(plain, AVRO, record)
    fastavro.writer(container, AVRO, [record])
    fingerprint = fastavro.schema.fingerprint(
        fastavro.schema.to_parsing_canonical_form(AVRO), "CRC-64-AVRO"
    )
    (tmp_path / "order.avsc").write_text(json.dumps(AVRO))
    topic.create(
        "n BIGINT, t TIMESTAMP, p DECIMAL(9,2), e STRING, m MAP<STRING, ARRAY<FLOAT>>, f BINARY, next STRUCT<n: INT>"
    )
    schemas = {"/schemas/ids/258": Answer(body=json.dumps({"schema": json.dumps(AVRO)}))}
    with serving(lambda request: schemas[request.path]) as port:
        message, flags = {
            "registry": (b"\0\0\0\1\2" + plain.getvalue(), ["--avro", f"http://127.0.0.1:{port}/"]),
            "file": (plain.getvalue(), ["--avro", "order.avsc"]),
            "single object": (
                b"\xc3\1" + bytes.fromhex(fingerprint) + plain.getvalue(),
                ["--soe-avro", "order.avsc"],
            ),
            "container": (container.getvalue(), ["--avro", ""]),
        }[framing]
        topic.send(message[:-1], message)
        assert "offset 0: It is not Avro" in topic.ingest(*flags, "--skip_bad_messages")
    assert tuples(sql(f"SELECT * FROM delta.`{topic.table}`")) == [
        (-(2**40), MOMENT, Decimal("-1.25"), "PAID", [("é", [0.5])], b"\0\xff", {"n": 1})
    ]


@pytest.mark.parametrize(
    "answer", ["<html>", json.dumps({"schema": '"elsewhere.Order"', "references": [{}]})]
)
def test_a_registrys_fault_skips_no_message(topic, answer):
    topic.create("n BIGINT")
    topic.send(b"\0\0\0\0\1\2")
    with serving(lambda request: Answer(body=answer)) as port:
        flags = "--avro", f"http://127.0.0.1:{port}", "--skip_bad_messages"
        assert "schemas/ids/1" in topic.ingest(*flags, status=1)
    assert DeltaTable(topic.table).version() == 0
