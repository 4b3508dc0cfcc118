import json
from datetime import UTC, date, datetime
from decimal import Decimal

import deltalake
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deltaic import (
    CommitProperties,
    DeltaTable,
    Transaction,
    WriterProperties,
    connect,
    write_deltalake,
)
from deltaic.exceptions import DeltaError, DeltaProtocolError, SchemaMismatchError
from support import (
    SCALARS,
    actions,
    append,
    commit,
    definition,
    every_type,
    files_of,
    peer_rows,
    rows,
    tuples,
    unordered,
    values,
)


def test_modes(path):
    append(path, {"n": [1]}, mode="error")
    with pytest.raises(DeltaError, match="already exists"):
        append(path, {"n": [2]}, mode="error")
    append(path, {"n": [3]}, mode="ignore")
    append(path, {"n": [4]})
    append(path, {"n": [5]}, mode="overwrite")
    assert [values(path, version=version) for version in range(3)] == [[1], [1, 4], [5]]


@pytest.mark.parametrize("mapping", ["none", "name", "id"])
def test_every_type_survives(path, mapping):
    append(path, every_type(), configuration={"delta.columnMapping.mode": mapping})
    assert unordered(rows(path)) == unordered(tuples(every_type()))
    assert DeltaTable(path).to_pyarrow_table().schema.types == every_type().schema.types


@pytest.mark.parametrize("partition", [None, *SCALARS])
def test_deltalake_and_deltaic_take_turns(path, partition):
    expected = []
    for turn in range(4):
        write = deltalake.write_deltalake if turn % 2 else write_deltalake
        data = every_type(4 * turn)
        if partition and turn % 2:
            data = data.slice(1, 1)  # deltalake cannot write negative decimal partitions.
        if partition in ("cents", "huge"):
            data = data.filter(pa.compute.field(partition) > Decimal(0))
        write(path, data, mode="append", partition_by=partition)
        expected += tuples(data)
        if turn >= 2:
            (deltalake.DeltaTable if turn % 2 else DeltaTable)(path).create_checkpoint()
        assert unordered(rows(path)) == unordered(peer_rows(path)) == unordered(expected)


@pytest.mark.parametrize("codec", ["uncompressed", "snappy", "gzip", "zstd", "lz4_raw"])
def test_pyarrow_reads_many_pages_and_row_groups(path, codec):
    data = pa.concat_tables([every_type(4 * i) for i in range(300)]).slice(3)
    sizes = WriterProperties(
        data_page_row_count_limit=70, max_row_group_size=500, compression=codec
    )
    append(path, data, writer_properties=sizes)
    (file,) = DeltaTable(path).file_uris()
    assert pq.ParquetFile(file).num_row_groups == 3
    assert (
        unordered(tuples(pq.read_table(file))) == unordered(tuples(data)) == unordered(rows(path))
    )


def test_a_dictionary_that_overflows_gives_way_to_plain_pages(path):
    texts = ["same"] * 30_000 + [f"{i:040}" for i in range(60_000)] + [None, "same"]
    append(path, {"text": texts})
    assert pq.read_table(DeltaTable(path).file_uris()[0])["text"].to_pylist() == texts
    assert DeltaTable(path).to_pyarrow_table()["text"].to_pylist() == texts


def test_lowest_protocol(path, tmp_path):
    append(path, {"n": [1]})
    append(tmp_path / "ntz", {"t": [datetime(2020, 1, 1)]})
    assert DeltaTable(path).protocol() == (1, 2, None, None)
    assert DeltaTable(tmp_path / "ntz").protocol().reader_features == ["timestampNtz"]


def test_statistics(path):
    append(path, {"n": [3, None, 1], "s": ["b" * 40, "a" * 40, None], "x": [1.0, float("nan"), 2]})
    assert json.loads(actions(path, 0, "add")[0]["stats"]) == {
        "numRecords": 3,
        "minValues": {"n": 1, "s": "a" * 32, "x": 1.0},
        "maxValues": {"n": 3, "s": "b" * 32 + "\x7f"},
        "nullCount": {"n": 1, "s": 1, "x": 0},
    }


@pytest.mark.parametrize(
    ("value", "low", "high"),
    [
        ("12345678901.2345", "12345678901.2345", "12345678901.2345"),
        ("12345678901234.5678", "12345678901234.5", "12345678901234.6"),
        ("-12345678901234.5678", "-12345678901234.6", "-12345678901234.5"),
        ("99999999999999.9999", "99999999999999.9", None),
        ("-99999999999999.9999", None, "-99999999999999.9"),
    ],
)
def test_decimal_bounds_survive_a_double(path, value, low, high):
    append(path, {"n": pa.array([Decimal(value)], pa.decimal128(18, 4))})
    logged = json.loads(actions(path, 0, "add")[0]["stats"], parse_float=Decimal)
    assert logged["minValues"].get("n") == (low and Decimal(low))
    assert logged["maxValues"].get("n") == (high and Decimal(high))
    assert values(path, f"n = {value}") == [Decimal(value)]
    peer = deltalake.QueryBuilder().register("t", deltalake.DeltaTable(path))
    assert tuples(peer.execute("SELECT min(n), max(n) FROM t").read_all()) == [
        (Decimal(value),) * 2
    ]


def test_replace_where_keeps_other_rows_of_a_file(path):
    append(path, {"n": [1, 2, None, 4]})
    append(path, {"n": [20]}, mode="overwrite", predicate="n % 2 = 0")
    assert values(path) == [1, 20, None]


def test_replace_where_refuses_rows_outside_it(path):
    append(path, {"n": [1, 2], "z": [1, 2]}, partition_by="z")
    before = files_of(path)
    with pytest.raises(DeltaError, match="outside the part being replaced"):
        append(path, {"n": [3], "z": [2]}, mode="overwrite", predicate="z = 1")
    assert files_of(path) == before


def test_dynamic_partition_overwrite(path):
    append(path, {"n": [1, 2, 3], "z": ["a", "b", None]}, partition_by="z")
    append(
        path, {"n": [4, 5], "z": [None, "b"]}, mode="overwrite", partition_overwrite_mode="dynamic"
    )
    assert values(path) == [1, 4, 5]


def test_new_partitioning_needs_a_schema_overwrite(path):
    data = {"a": [1], "b": ["u"]}
    append(path, data, partition_by="a")
    with pytest.raises(DeltaError, match="partitioned by"):
        append(path, data, mode="overwrite", partition_by="b")
    append(path, data, mode="overwrite", partition_by="b", schema_mode="overwrite")
    assert (DeltaTable(path).version(), peer_rows(path)) == (1, [(1, "u")])
    assert actions(path, 1, "add")[0]["partitionValues"] == {"b": "u"}


def test_schema_merge_adds_nullable_columns_and_fields(path):
    append(path, {"n": [1], "box": pa.array([None], pa.struct([("w", pa.int64())]))})
    wider = pa.table({"box": [{"w": 3, "h": 4}], "N": [2]})
    wider = wider.append_column(pa.field("new", pa.string(), nullable=False), [["x"]])
    with pytest.raises(SchemaMismatchError, match="'new'"):
        append(path, wider)
    append(path, wider, schema_mode="merge")
    assert rows(path) == [(1, None, None), (2, {"w": 3, "h": 4}, "x")]
    assert DeltaTable(path).schema().fields[2].nullable


def test_not_null(path):
    append(path, pa.table({"n": [1]}, pa.schema([pa.field("n", pa.int64(), nullable=False)])))
    with pytest.raises(DeltaError, match="'n' is NOT NULL"):
        append(path, {"n": [2, None]})
    assert values(path) == [1]


def test_append_only(path):
    append(path, {"n": [1]}, configuration={"delta.appendOnly": "true"})
    with pytest.raises(DeltaError, match="append-only"):
        append(path, {"n": [2]}, mode="overwrite")


def test_a_replayed_transaction_is_skipped(path):
    for version in (12, 12, 11):
        ids = CommitProperties(app_transactions=[Transaction("loader", version)])
        append(path, {"n": [5]}, commit_properties=ids)
        DeltaTable(path).create_checkpoint()
    assert (values(path), DeltaTable(path).transaction_version("loader")) == ([5], 12)
    mixed = CommitProperties(app_transactions=[Transaction("loader", 12), Transaction("other", 1)])
    with pytest.raises(DeltaError, match="loader"):
        append(path, {"n": [6]}, commit_properties=mixed)


@pytest.mark.parametrize(
    ("kind", "given"),
    [
        (pa.int32(), pa.array([2**40])),
        (pa.int64(), pa.array([1.5])),
        (pa.float32(), pa.array([0.1])),
        (pa.float64(), pa.array([2**53 + 1])),
        (pa.decimal128(4, 1), pa.array([Decimal("1.25")])),
        (pa.date32(), pa.array([datetime(2020, 1, 1, 5)])),
        (pa.timestamp("us"), pa.array([1001], pa.timestamp("ns"))),
        (pa.int64(), pa.array(["seven"])),
        (pa.int64(), pa.array([[1]])),
    ],
)
def test_no_value_changes_silently(path, kind, given):
    append(path, {"amount": pa.array([], kind)})
    with pytest.raises(SchemaMismatchError, match="'amount'"):
        append(path, {"amount": given})
    assert DeltaTable(path).version() == 0


def test_nanoseconds_are_dropped_on_request(path):
    append(path, {"t": pa.array([-1], pa.timestamp("ns", "Asia/Tokyo"))}, truncate_timestamps=True)
    assert values(path) == [datetime(1969, 12, 31, 23, 59, 59, 999999, UTC)]


def test_unsigned_integers_widen(path):
    kinds = {"a": (201, pa.uint8()), "b": (3 * 10**9, pa.uint32()), "c": (18 * 10**18, pa.uint64())}
    append(path, {name: pa.array([value], kind) for name, (value, kind) in kinds.items()})
    assert peer_rows(path) == [(201, 3 * 10**9, 18 * 10**18)]
    types = [field.type.type for field in DeltaTable(path).schema().fields]
    assert types == ["short", "long", "decimal(20,0)"]


def test_categoricals(path):
    append(path, pd.DataFrame({"tree": pd.Categorical(["oak", None, "oak"])}))
    append(path, pl.DataFrame({"tree": ["a rather long elm"]}, {"tree": pl.Categorical}))
    append(path, {"tree": ["yew"]})
    expected = ["a rather long elm", "oak", "oak", "yew", None]
    assert values(path) == pl.read_delta(str(path))["tree"].sort(nulls_last=True).to_list()
    assert values(path) == expected


def test_empty_and_untyped_frames(path):
    empty = pa.table({"n": pa.array([], pa.int64()), "s": pa.array([], pa.string())})
    append(path, empty)
    append(path, {"n": [1, 2], "s": ["a", "b"]})
    append(path, empty)
    assert values(path) == [1, 2]
    append(path, empty, mode="overwrite")
    append(path, {"n": [3], "s": [None]})
    assert peer_rows(path) == [(3, None)]


@pytest.mark.parametrize(
    "frame",
    [
        lambda data: data.to_pandas().iloc[[0, 1]],
        pl.from_arrow,
        lambda data: duckdb.from_arrow(data),
        lambda data: data.to_reader(),
        lambda data: data.to_batches(),
    ],
)
def test_frames_write_as_they_are(path, frame):
    data = pa.table(
        {
            "n": [1, 2],
            "text": ["short", "long enough to leave its view"],
            "day": [date(2020, 1, 1), None],
            "box": [{"tags": ["long enough to leave its view"]}, {"tags": []}],
        }
    )
    append(path, frame(data), partition_by="text")
    assert rows(path) == tuples(data)


@pytest.mark.parametrize("settings", [{}, {"threads": 5}, {"memory_limit": "64MB"}])
def test_mixed_partitions_of_uneven_sizes_keep_their_rows_in_order(path, settings):
    random = np.random.default_rng(1)
    ids = np.arange(600_000)
    # Some partitions are rare, and some only start late.
    parts = random.geometric(0.2, len(ids)) + ids // 150_000 * 7
    text = pa.array(ids % 70_001, mask=ids % 11 == 0).cast(pa.string())
    data = pa.table({"id": ids, "part": parts, "text": text, "fill": ["x" * 60] * len(ids)})
    data = data.append_column("list", pa.ListArray.from_arrays(np.arange(len(ids) + 1), text))
    connect(**settings).write(data, str(path), partition_by=["part"])
    files = [pq.ParquetFile(file).read() for file in deltalake.DeltaTable(path).file_uris()]
    assert len(files) == len(set(parts))
    for file in files:
        expected = data.filter(parts == parts[file["id"][0].as_py()]).drop_columns("part")
        assert file.equals(expected)


def test_integers_read_back_and_stay_small_however_their_bytes_repeat(path):
    random = np.random.default_rng(2)
    count = 400_000
    rising = np.arange(count)
    noise = random.integers(-(2**63), 2**63, count)
    columns = {f"of_{bits}_bits": noise >> (64 - bits) for bits in range(4, 65, 4)}
    columns |= {
        "rising": rising,
        "falling": 10**15 - rising * 1_000_003,
        "runs": rising // 5,
        "few_high_parts": (rising % 255 << 40) + noise % 60_000,
        "too_many_high_parts": (rising % 256 << 40) + noise % 60_000,
        "with_outliers": np.where(rising % 97 == 0, noise, rising),
        "turning_random": np.where(rising > 50_000, noise, rising),
        "with_nulls": pa.array(rising, mask=noise % 3 == 0),
    }
    data = pa.table(columns)
    pq.write_table(data, "theirs.parquet", use_dictionary=False)
    append(path, data, writer_properties=WriterProperties(dictionary_page_size_limit=0))
    (file,) = path.glob("*.parquet")
    assert pq.read_table(file).equals(data)
    assert pa.table(DeltaTable(path).scan().read_all()).equals(data)
    assert pa.table(connect().sql("SELECT * FROM parquet.`theirs.parquet`")).equals(data)

    def sizes(name):
        groups = pq.read_metadata(name).to_dict()["row_groups"]
        chunks = [[chunk["total_compressed_size"] for chunk in g["columns"]] for g in groups]
        return np.sum(chunks, axis=0)

    assert max(sizes(file) / sizes("theirs.parquet")) < 1.06


def test_partitions_are_logged_in_the_order_of_their_first_rows(path):
    parts = [(7 * n) % 100 for n in range(100)]
    append(path, {"n": range(100), "p": parts}, partition_by="p")
    assert [int(add["partitionValues"]["p"]) for add in actions(path, 0, "add")] == parts


def test_awkward_partition_values(path):
    texts = ["k:9", "up/down", "5% off", "a+b", " ", "é", "..", "x" * 300, "", None]
    append(path, {"n": range(10), "p": texts}, partition_by="p")
    assert sorted(peer_rows(path)) == rows(path) == list(enumerate([*texts[:8], None, None]))
    assert actions(path, 0, "add")[0]["path"].startswith("p=k%253A9/")
    assert values(path, "p IS NULL") == [8, 9]
    assert all("HIVE" not in str(add["partitionValues"]) for add in actions(path, 0, "add"))


def test_a_path_is_escaped_as_java_would(path):
    append(path, {"n": [1], "p": ["a +&,;@$!(b)<"]}, partition_by="p")
    assert actions(path, 0, "add")[0]["path"].startswith("p=a%20+&,;@$!(b)%3C/")
    assert peer_rows(path) == rows(path)


def test_partition_values_have_their_standard_form(path):
    amount = pa.array([Decimal("4.2")], pa.decimal128(6, 3))
    moment = datetime(1969, 12, 31, 23, 59, 58, 500000, UTC)
    append(path, {"n": [1], "d": amount, "t": [moment]}, partition_by=["d", "t"])
    logged = actions(path, 0, "add")[0]["partitionValues"]
    assert logged == {"d": "4.200", "t": "1969-12-31T23:59:58.500000Z"}


def test_dotted_names_stay_apart_from_fields(path):
    append(path, {"lotCode": [1], "geo.x": [10], "geo": [{"x": 20}]})
    append(path, {"lotcode": [2], "geo.x": [20], "GEO": [{"X": 10}]})
    assert (values(path, '"geo.x" = 10'), values(path, "geo.x = 10")) == ([1], [2])
    assert len(DeltaTable(path).file_uris(file_pruning_predicate='"geo.x" = 10')) == 1
    assert DeltaTable(path).schema().fields[0].name == "lotCode"


@pytest.mark.parametrize("feature", ["icebergCompatV3", "somethingNew"])
def test_a_writer_feature_that_is_not_built_is_named(path, feature):
    commit(path, 0, *definition({"n": "long"}, [], [feature]))
    assert rows(path) == []
    with pytest.raises(DeltaProtocolError, match=feature):
        append(path, {"n": [1]})


def test_a_misspelt_property_is_refused(path):
    with pytest.raises(DeltaError, match=r"Did you mean 'delta.appendOnly'"):
        append(path, {"n": [1]}, configuration={"delta.apendOnly": "true"})
