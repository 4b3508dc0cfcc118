from datetime import UTC, date, datetime
from decimal import Decimal

import deltalake
import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import deltaic
from deltaic.exceptions import DeltaError
from support import SCALARS, append, every_type, tuples, unordered


def query(sql, *parameters):
    return tuples(deltaic.sql(sql, *parameters).read_all())


@pytest.mark.parametrize("order", ["", "ORDER BY id"], ids=["scan", "engine"])
def test_every_type_passes_through(path, order):
    append(path, every_type())
    assert unordered(query(f"SELECT * FROM delta.`{path}` {order}")) == unordered(
        tuples(every_type())
    )


@pytest.mark.parametrize("items", ["*", "TEXT AS t, id", "id, id", "id AS text, *"])
@pytest.mark.parametrize("rest", ["", "WHERE id > 1 AND text = 'z'", "WHERE false", "LIMIT 2"])
def test_a_plain_scan_answers_as_the_engine_does(path, items, rest):
    append(path, every_type().select(["id", *SCALARS, "bytes"]), partition_by=["flag"])
    plain, qualified = (
        deltaic.sql(f"SELECT {items} FROM {table} {rest}").to_pyarrow_table()
        for table in (f"delta.`{path}`", f"(SELECT * FROM delta.`{path}`)")
    )
    assert plain.schema == qualified.schema
    assert repr(tuples(plain)) == repr(tuples(qualified))


def test_joins_and_windows_over_versions_and_files(path, tmp_path):
    append(path, {"k": [1, 2], "v": [10, 20]})
    append(path, {"k": [1], "v": [5]})
    pq.write_table(pa.table({"k": [1, 2], "name": ["one", "two"]}), "names.parquet")
    sql = """
        SELECT name, sum(v) AS total, rank() OVER (ORDER BY sum(v) DESC)
        FROM delta.`{}` {} t JOIN parquet.`names.parquet` USING (k) GROUP BY name ORDER BY total
    """
    assert query(sql.format(path, "")) == [("one", 15, 2), ("two", 20, 1)]
    assert query(sql.format(path, "VERSION AS OF 0")) == [("one", 10, 2), ("two", 20, 1)]
    with pytest.raises(DeltaError, match="after the table's latest"):
        query(sql.format(path, "TIMESTAMP AS OF '2999-01-01'"))


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        -7,
        2**62,
        0.1,
        Decimal("-1.50"),
        "'; DROP \\ \0 $0",
        b"\0\xff",
        date(1, 1, 1),
        datetime(2020, 1, 1, 1, 2, 3, 4),
        datetime(2020, 1, 1, tzinfo=UTC),
    ],
)
def test_parameters_stay_values(value):
    assert query("SELECT ?", [value]) == query("SELECT :v", {"v": value}) == [(value,)]


def test_registered_frames():
    lake = deltaic.connect()
    lake.register("frame", pd.DataFrame({"n": [1, 2]}))
    assert tuples(lake.sql("SELECT count(*) FROM frame a, frame b")) == [(4,)]


@pytest.mark.parametrize(
    "sql",
    [
        """SELECT "Status" FROM t WHERE "Status" != 'a'""",
        "SELECT n / 2, n % 2, n * 1.5 FROM t",
        "SELECT n FROM t ORDER BY n LIMIT 1",
        "SELECT make_array(n, 9)[1], 'a\\n' FROM t",
        "SELECT count(*), sum(n), avg(n) FROM t",
    ],
)
def test_query_builder_keeps_the_dialect_of_deltalake(path, sql):
    append(path, {"n": [7, None], "Status": ["a", "b"]})
    ours, theirs = (
        tuples(
            package.QueryBuilder().register("t", package.DeltaTable(path)).execute(sql).read_all()
        )
        for package in (deltaic, deltalake)
    )
    assert ours == theirs


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT 1 / 0", "Division by zero"),
        ("SELECT 2147483647 + 1", "Overflow"),
        ("SELECT CAST('1.5' AS INT)", "not a whole number"),
        ("SELECT array(1)[1]", "outside the array"),
        ("SELECT nothing", "nothing"),
        ("SELECT\n  getenv('HOME')", r"'getenv' is not supported.*line 2, position 3"),
        ("SELECT * FROM read_text('x')", "not supported"),
        ("SELECT " + "(" * 5000 + "1" + ")" * 5000, "nests more than"),
        ("SELECT 'open", "never closed"),
    ],
    ids=lambda text: text[:30],
)
def test_errors(sql, message):
    with pytest.raises(DeltaError, match=message):
        query(sql)


@pytest.mark.parametrize("distinct", [5, 7000, 200_000])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT s, p, count(*), max(s) FROM {} GROUP BY s, p",
        "SELECT upper(t.s) AS u, sum(n) FROM {} t WHERE s > '1' GROUP BY t.s HAVING s <> '3'",
        "SELECT s, n % 2 AS m, count(*) FROM {} GROUP BY 1, 2 HAVING s IS NULL OR s < '2'",
        "SELECT min(n) AS s FROM {} GROUP BY s ORDER BY s LIMIT 3",
        "SELECT * FROM (SELECT p, s, count(*) FROM {} GROUP BY 1, 2) WHERE s = '4' AND p = 'a'",
    ],
)
def test_grouping_by_strings_agrees_with_duckdb(path, distinct, sql):
    parts = []
    for part in range(12 if distinct == 7000 else 3):
        # Files share half their strings, and the first has few whatever the others have.
        width = distinct if part else 5
        texts = [
            str(i % width + part * width // 2 * (part % 2 + 1)) if i % 9 else None
            for i in range(20_000)
        ]
        parts.append(
            pa.table(
                {
                    "s": texts,
                    "n": range(20_000),
                    "p": pa.array(["a" if part % 2 else None] * 20_000, pa.string()),
                }
            )
        )
        append(path, parts[-1], partition_by="p")
    judge = duckdb.connect()
    judge.register("everything", pa.concat_tables(parts))
    expected = judge.sql(sql.format("everything")).fetchall()
    assert unordered(query(sql.format(f"delta.`{path}`"))) == unordered(expected)


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("group_rows", [50_000, 700_000, 1_000_000])
def test_one_file_is_shared_among_threads_without_losing_its_order(path, threads, group_rows):
    noise = np.random.default_rng(1).integers(2**62, size=1_000_000)
    data = pa.table({"n": np.arange(len(noise)), "noise": noise})
    append(path, data, writer_properties=deltaic.WriterProperties(max_row_group_size=group_rows))
    lake = deltaic.connect(threads=threads)
    lake.sql(f"UPDATE delta.`{path}` SET noise = 0 WHERE n % 1000 = 3")
    noise = np.where(data["n"].to_numpy() % 1000 == 3, 0, noise)
    result = pa.table(lake.sql(f"SELECT n + 0 AS n, noise FROM delta.`{path}`"))
    assert result.equals(data.set_column(1, "noise", pa.array(noise)))
