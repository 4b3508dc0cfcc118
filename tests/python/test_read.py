import json
import random
import struct
from datetime import UTC, datetime
from decimal import Decimal

import deltalake
import duckdb
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

import deltaic
from deltaic import DeltaTable, WriterProperties
from support import (
    OTHERS,
    SCALARS,
    add_file,
    append,
    commit,
    definition,
    edit_actions,
    every_type,
    rows,
    tuples,
    unordered,
    values,
)


def log_bounds(path, low, high):
    text = f'{{"numRecords":1,"minValues":{{"n":{low}}},"maxValues":{{"n":{high}}}}}'
    edit_actions(path, 0, "add", lambda add: add.update(stats=text))


def test_large_decimal_bounds_lose_no_row(path):
    append(path, {"n": pa.array([Decimal(123456789012345679)], pa.decimal128(18, 0))})
    assert len(rows(path, "n = 123456789012345679")) == 1
    log_bounds(path, "1.2345678901234568e17", "1.2345678901234568e17")
    assert len(rows(path, "n = 123456789012345679")) == 1


@pytest.mark.parametrize("bound", ["742", "742.0", "7420", '"junk"'])
def test_an_odd_bound_does_not_fail_a_read(path, bound):
    append(path, {"n": pa.array([Decimal(742)], pa.decimal128(3, 0))})
    log_bounds(path, bound, bound)
    DeltaTable(path).create_checkpoint()
    assert values(path, "n = 742") == [742]


def test_bounds_in_exponent_form(path):
    append(path, {"n": pa.array([Decimal(0), Decimal("3E-10")], pa.decimal128(20, 10))})
    log_bounds(path, "0E-10", "3E-10")
    assert values(path, "n > 0") == [Decimal("3E-10")]


def test_a_timestamp_maximum_is_widened(path):
    append(path, {"t": [datetime(2031, 3, 9, 8, 15, 30, 250900, UTC)]})
    for _ in range(2):
        assert len(rows(path, "t > '2031-03-09 08:15:30.250400Z'")) == 1
        DeltaTable(path).create_checkpoint()


def test_a_finite_maximum_does_not_hide_nan(path):
    stats = json.dumps({"numRecords": 2, "minValues": {"x": 2.0}, "maxValues": {"x": 2.0}})
    file = add_file(path, "a", pa.table({"x": [2.0, float("nan")]}), {"stats": stats})
    commit(path, 0, *definition({"x": "double"}), file)
    assert repr(values(path, "x > 50")) == "[nan]"


def test_is_null_keeps_mixed_files(path):
    for numbers in ([7, None], [None], [9]):
        append(path, {"n": pa.array(numbers, pa.int64())})
    assert values(path, "n IS NULL") == [None, None]
    assert len(DeltaTable(path).file_uris(file_pruning_predicate="n IS NULL")) == 2


def test_a_foreign_decimal_partition(path):
    file = add_file(path, "a", pa.table({"n": [1]}), {"partitionValues": {"p": "4.2"}})
    commit(path, 0, *definition({"n": "long", "p": "decimal(6,3)"}, partitions=["p"]), file)
    assert rows(path, "p = 4.2") == [(1, Decimal("4.200"))]


def test_partition_filters_after_a_checkpoint(path):
    append(path, {"n": [1, 2, 3], "p": ["ash", "elm", "fir"]}, partition_by="p")
    DeltaTable(path).create_checkpoint()
    assert values(path, "p <> 'elm'") == [1, 3]
    assert DeltaTable(path).partitions([("p", "in", ["ash", "yew"])]) == [{"p": "ash"}]


def test_a_mapping_that_the_protocol_lacks_is_not_read_as_nulls(path):
    append(path, {"n": [1]}, configuration={"delta.columnMapping.mode": "name"})
    features = {"readerFeatures": ["timestampNtz"], "writerFeatures": ["timestampNtz"]}
    lacking = {"minReaderVersion": 3, "minWriterVersion": 7, **features}
    commit(path, 1, {"protocol": lacking})
    with pytest.raises(deltaic.exceptions.DeltaError, match="does not list columnMapping"):
        rows(path)
    assert rows(path, version=0) == [(1,)]


def test_int96_timestamps_reach_far(path):
    times = [datetime(9000, 1, 1, tzinfo=UTC), datetime(2030, 1, 1, tzinfo=UTC)]
    old = add_file(path, "a", pa.table({"t": times[:1]}), use_deprecated_int96_timestamps=True)
    commit(
        path,
        0,
        *definition({"t": "timestamp"}),
        old,
        add_file(path, "b", pa.table({"t": times[1:]})),
    )
    assert values(path) == sorted(times)


def inline_vector(positions):
    """A Roaring bitmap with one array container, in Z85."""
    count = len(positions)
    payload = struct.pack(
        f"<IQIIIHHI{count}H", 1681511377, 1, 0, 12346, 1, 0, count - 1, 16, *positions
    )
    digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
    groups = struct.iter_unpack(">I", payload + bytes(-len(payload) % 4))
    text = "".join(
        digits[group // 85**power % 85] for (group,) in groups for power in range(4, -1, -1)
    )
    return {
        "storageType": "i",
        "pathOrInlineDv": text,
        "sizeInBytes": len(payload),
        "cardinality": count,
    }


def test_deletion_vectors_count_skipped_row_groups(path):
    vector = {"deletionVector": inline_vector([1, 9])}
    file = add_file(path, "a", pa.table({"id": range(12)}), vector, row_group_size=4)
    commit(path, 0, *definition({"id": "long"}, ["deletionVectors"]), file)
    assert values(path, "id >= 8") == values(path, "id + 0 >= 8") == [8, 10, 11]
    assert DeltaTable(path).count() == 10
    ((_, live),) = tuples(DeltaTable(path).deletion_vectors())
    assert [row for row in range(12) if not live[row]] == [1, 9]


def test_a_shredded_variant_is_put_together(path):
    names = b"\x01\x01\x00\x01a"
    field = pa.struct([("value", pa.binary()), ("typed_value", pa.int8())])
    kind = [
        ("metadata", pa.binary()),
        ("value", pa.binary()),
        ("typed_value", pa.struct([("a", field)])),
    ]
    stored = [
        {"metadata": names, "typed_value": {"a": {"typed_value": 7}}},
        {"metadata": names, "value": b"\x04"},
    ]
    file = add_file(path, "a", pa.table({"v": pa.array(stored, pa.struct(kind))}))
    commit(path, 0, *definition({"v": "variant"}, ["variantType", "variantShredding"]), file)
    found = [row[0]["value"] for row in tuples(DeltaTable(path).scan())]
    assert found == [b"\x02\x01\x00\x00\x02\x0c\x07", b"\x04"]


@pytest.mark.parametrize(
    "options",
    [
        {"data_page_version": "2.0", "compression": "zstd", "write_page_checksum": True},
        {"use_dictionary": False, "compression": "none"},
        {
            "use_dictionary": False,
            "column_encoding": {"id": "DELTA_BINARY_PACKED", "text": "DELTA_BYTE_ARRAY"},
        },
        {
            "store_decimal_as_integer": True,
            "write_page_index": True,
            "dictionary_pagesize_limit": 64,
        },
    ],
)
def test_other_writers_encodings(path, options):
    data = pa.concat_tables([every_type(4 * i) for i in range(1000)])
    append(path, data.slice(0, 0))
    commit(path, 1, add_file(path, "a", data, data_page_size=200, write_batch_size=50, **options))
    assert unordered(rows(path)) == unordered(tuples(data))
    picked = range(1, 4000, 97)
    where = f"id IN ({', '.join(map(str, picked))})"
    assert unordered(rows(path, where)) == unordered(tuples(data.take(list(picked))))


def literal(kind, value):
    if pa.types.is_floating(kind):
        return f"CAST('{value}' AS DOUBLE)" if value != value or abs(value) > 1e30 else f"{value:e}"
    if pa.types.is_string(kind) or pa.types.is_temporal(kind):
        return f"'{value}'"
    return str(value)


def random_condition(generator, depth=0):
    if depth < 2 and generator.random() < 0.5:
        parts = [random_condition(generator, depth + 1) for _ in range(2)]
        return generator.choice(["({} AND {})", "({} OR {})", "NOT ({} AND {})"]).format(*parts)
    columns = SCALARS | {"id": (pa.int64(), range(6000)), "point.x": (pa.int32(), [0, 1])}
    name = generator.choice([*columns, "id", "id"])
    kind, samples = columns[name]
    first, second = (literal(kind, generator.choice(samples)) for _ in range(2))
    tests = [f"{op} {first}" for op in ("=", "<>", "<", "<=", ">", ">=")]
    tests += ["IS NULL", "IS NOT NULL", f"IN ({first}, {second})", f"NOT IN ({first}, {second})"]
    tests += [f"BETWEEN {first} AND {second}", f"NOT BETWEEN {first} AND {second}"]
    return f"{name} {generator.choice(tests)}"


@pytest.mark.parametrize("seed", range(4))
def test_filters_agree_with_duckdb(path, seed):
    generator = random.Random(seed)
    columns = {"id": pa.array(range(6000))}
    for name, (kind, samples) in (SCALARS | OTHERS).items():
        # In runs, so that pages and row groups differ in their bounds.
        run = generator.choice([1, 150, 1500])
        picks = [generator.choice([*samples, None]) for _ in range(6000 // run)]
        columns[name] = pa.array([pick for pick in picks for _ in range(run)], kind)
    data = pa.table(columns)
    sizes = WriterProperties(data_page_row_count_limit=100, max_row_group_size=2100)
    write = deltaic.write_deltalake if seed < 3 else deltalake.write_deltalake
    for part in (data.slice(0, 4500), data.slice(4500)):
        options = {"writer_properties": sizes} if seed < 3 else {}
        write(
            path,
            part,
            mode="append",
            partition_by=[None, "cents", "instant", None][seed],
            **options,
        )
    judge = duckdb.connect()
    judge.execute("SET TimeZone = 'UTC'; CREATE TABLE t AS FROM data; PRAGMA disable_optimizer")
    for _ in range(60):
        where = random_condition(generator)
        expected = [
            n for (n,) in judge.sql(f"SELECT id FROM t WHERE {where} ORDER BY id").fetchall()
        ]
        scanned = DeltaTable(path).scan(["id"], where)
        queried = deltaic.sql(f"SELECT id FROM delta.`{path}` WHERE {where}")
        for result in (scanned, queried):
            assert sorted(pa.table(result)["id"].to_pylist()) == expected, where


def test_the_compatible_readers_agree_with_deltalake(path):
    append(path, {"n": [1, 2, 3], "s": ["a", "b", None], "p": ["x", "y", None]}, partition_by="p")
    calls = [
        lambda table: tuples(table.to_pyarrow_table(columns=["s", "n"], filters=[("n", ">", 1)])),
        lambda table: tuples(table.to_pyarrow_table(filters=pyarrow.dataset.field("p") == "y")),
        lambda table: tuples(table.to_pyarrow_dataset().to_table()),
        lambda table: table.to_pandas(columns=["n"]).to_dict("records"),
        lambda table: table.file_uris(),
        lambda table: [table.schema().to_json(), table.table_uri, table.metadata().id],
        lambda table: [
            sorted(row.items()) for row in pa.table(table.get_add_actions(True)).to_pylist()
        ],
    ]
    for call in calls:
        assert unordered(call(DeltaTable(path))) == unordered(call(deltalake.DeltaTable(path)))


def random_nested(draw, depth):
    """A type, and a function that draws its values."""
    kind = draw.choice(["list", "map", "struct"] if depth else ["int", "text", "flag", "decimal"])
    parts = [random_nested(draw, draw.randrange(depth)) for _ in range(3)] if depth else []
    count = lambda: range(draw.choice([0, 1, 1, 4]))  # noqa: E731
    if kind == "list":
        type_, value = pa.list_(parts[0][0]), lambda: [parts[0][1]() for _ in count()]
    elif kind == "map":
        type_, value = (
            pa.map_(pa.string(), parts[0][0]),
            lambda: [(f"k{i}", parts[0][1]()) for i in count()],
        )
    elif kind == "struct":
        fields = [(f"f{i}", part[0]) for i, part in enumerate(parts)]
        type_ = pa.struct([*fields, pa.field("sure", pa.int32(), nullable=False)])
        value = lambda: {f"f{i}": part[1]() for i, part in enumerate(parts)} | {"sure": 1}  # noqa: E731
    else:
        type_, value = {
            "int": (pa.int16(), lambda: draw.randrange(999)),
            "text": (pa.string(), lambda: "text " * draw.randrange(5) + str(draw.randrange(999))),
            "flag": (pa.bool_(), lambda: draw.random() < 0.5),
            "decimal": (pa.decimal128(20, 0), lambda: draw.randrange(10**20)),
        }[kind]
    nulls = draw.choice([0, 0.2, 0.9])
    return type_, lambda: None if draw.random() < nulls else value()


@pytest.mark.parametrize("seed", range(12))
def test_nested_columns_across_pages_and_selections(path, seed):
    draw, count = random.Random(seed), 1500
    columns = {"n": range(count), "dice": [draw.randrange(20) for _ in range(count)]}
    for name in "abcd":
        type_, value = random_nested(draw, 4)
        columns[name] = pa.array([value() for _ in range(count)], type_)
    table = pa.table(columns)
    convert_rows(
        path,
        table,
        row_group_size=900,
        data_page_size=300,
        write_batch_size=37,
        data_page_version=["1.0", "2.0"][seed % 2],
        use_dictionary=seed % 3 > 0,
        dictionary_pagesize_limit=500,
        write_page_index=seed % 4 > 0,
        use_compliant_nested_type=seed < 9,
    )
    lake = deltaic.connect(memory_limit="16MB" if seed % 2 else "1GB")
    for where, keeps in {
        "": lambda row: True,
        "WHERE dice = 3": lambda row: row[1] == 3,
        "WHERE n >= 700 AND n < 1000 OR n = 1499": lambda row: (
            700 <= row[0] < 1000 or row[0] == 1499
        ),
    }.items():
        found = lake.sql(f"SELECT * FROM delta.`{path}` {where}").to_pyarrow_table()
        found.validate(full=True)
        assert tuples(found) == list(filter(keeps, tuples(table)))


def convert_rows(path, table, **options):
    path.mkdir()
    pq.write_table(table, path / "rows.parquet", **options)
    deltaic.convert_to_deltalake(path)


@pytest.mark.parametrize("seed", range(8))
def test_nulls_of_any_density_across_pages_and_selections(path, seed):
    draw, count = random.Random(seed), 3000
    kinds = {
        pa.bool_(): lambda: draw.random() < 0.5,
        pa.int16(): lambda: draw.randrange(300),
        pa.int64(): lambda: draw.getrandbits(40),
        pa.decimal128(30, 2): lambda: Decimal(draw.randrange(50)),
        pa.string(): lambda: "é" * draw.randrange(40),
    }
    columns = {"n": range(count), "dice": [draw.randrange(20) for _ in range(count)]}
    for share in (0.02, 0.5, 0.99, 1):
        for type_, value in kinds.items():
            made = [None if draw.random() < share else value() for _ in range(count)]
            columns[f"c{len(columns)}"] = pa.array(made, type_)
    table = pa.table(columns)
    convert_rows(
        path,
        table,
        data_page_size=draw.choice([50, 2000]),
        write_batch_size=draw.choice([64, 201]),
        use_dictionary=seed % 2 == 0,
    )
    lake = deltaic.connect(memory_limit="16MB" if seed % 4 < 2 else "1GB")
    for where, keeps in {
        "true": lambda row: True,
        "dice = 3": lambda row: row[1] == 3,
        "dice > 0 AND n > 1234": lambda row: row[1] > 0 and row[0] > 1234,
    }.items():
        found = lake.sql(f"SELECT * FROM delta.`{path}` WHERE {where}").to_pyarrow_table()
        found.validate(full=True)
        assert tuples(found) == list(filter(keeps, tuples(table)))


@pytest.mark.parametrize("seed", range(4))
def test_snappy_with_literals_and_copies_of_every_length(path, seed):
    draw, texts = random.Random(seed), []
    for longest in (3, 20, 90):
        for _ in range(100):
            text = bytearray(draw.randbytes(1))
            for _ in range(draw.randrange(200)):
                text += draw.randbytes(draw.randrange(longest))
                offset = draw.randint(1, min(len(text), draw.choice([9, 70, 5000])))
                text += (text[-offset:] * 100)[: draw.randrange(4, 4 + longest)]
            texts.append(bytes(text))
    options = {"data_page_size": 3000, "write_batch_size": 1, "write_page_checksum": True}
    convert_rows(path, pa.table({"text": texts}), use_dictionary=False, **options)
    assert tuples(DeltaTable(path).scan()) == [(text,) for text in texts]


@pytest.mark.parametrize("mapping", ["none", "name", "id"])
def test_a_few_columns_of_a_wide_table(path, mapping):
    count = 5000
    columns = {}
    for i in range(20):
        columns[f"Número{i}"] = range(i, i + count)
        columns[f"pairs{i}"] = [[{"a": i, "b": str(n)}] for n in range(count)]
    table = pa.table(columns)
    append(
        path,
        table,
        configuration={"delta.columnMapping.mode": mapping},
        writer_properties=WriterProperties(max_row_group_size=3000, data_page_row_count_limit=500),
    )
    deltaic.sql(f"ALTER TABLE delta.`{path}` ADD COLUMN later INT")
    chosen = ["pairs19", "Número3", "pairs7"]
    found = DeltaTable(path).scan([*chosen, "later"], '"Número11" >= 4011')
    assert tuples(found) == [(*row, None) for row in tuples(table.select(chosen))[4000:]]
    assert tuples(DeltaTable(path).scan(["later"])) == [(None,)] * count


def test_a_wide_file_that_spells_its_columns_in_another_case(path):
    fields = {f"é{i}": "long" for i in range(40)}
    stored = pa.table({f"É{i}": [i] for i in reversed(range(40))})
    commit(path, 0, *definition(fields), add_file(path, "a.parquet", stored))
    assert tuples(DeltaTable(path).scan(["é30", "é2"])) == [(30, 2)]
