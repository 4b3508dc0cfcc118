import threading
from datetime import date
from decimal import Decimal

import adbc_driver_manager as adbc
import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import deltaic
from shares import sharing
from support import append, every_type, tuples, unordered


@pytest.fixture
def connection():
    with deltaic.dbapi.connect("warehouse", {"threads": "2"}) as opened:
        yield opened


@pytest.fixture
def cursor(connection):
    with connection.cursor() as opened:
        yield opened


def test_statements_and_parameters(connection, cursor):
    cursor.execute("CREATE TABLE t (n INT, s STRING, d DATE, p DECIMAL(5,2))")
    rows = [(1, "'; DROP TABLE t", date(2024, 2, 29), Decimal("1.50")), (2, None, None, None)]
    cursor.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows)
    assert cursor.execute("SELECT * FROM t ORDER BY n").fetchall() == rows
    cursor.executemany("UPDATE t SET n = n + 10 WHERE n = ?", [(1,), (2,), (3,)])
    assert cursor.rowcount == 2
    assert cursor.execute(
        "SELECT n FROM t WHERE n > :low AND :low > 0", {"low": 11}
    ).fetchall() == [(12,)]
    assert pd.read_sql("SELECT n FROM t ORDER BY n", connection)["n"].tolist() == [11, 12]
    assert pl.read_database("SELECT count(*) FROM t VERSION AS OF 1", connection).item() == 1


def test_text_that_looks_like_a_marker_is_none(cursor):
    cursor.execute("CREATE TABLE t (n INT, s STRING)")
    cursor.executemany("INSERT INTO t VALUES (?, 'urn:n')", pa.table({"n": [1]}))
    cursor.executemany("INSERT INTO t VALUES (:n, 'b')", pa.table({"n": [2], "unused": [0]}))
    assert cursor.execute("SELECT * FROM t ORDER BY n").fetchall() == [(1, "urn:n"), (2, "b")]


def test_a_share(connection, cursor, path):
    append(path, {"n": [1, 2]})
    with sharing({"t": path}):
        name = "open.share#s.d.t"
        assert cursor.execute(f"SELECT n FROM delta.`{name}` WHERE n > ?", [1]).fetchall() == [(2,)]
        assert connection.adbc_get_table_schema(name) == pa.schema({"n": pa.int64()})
        with pytest.raises(adbc.Error, match="read only"):
            cursor.adbc_ingest(name, pa.table({"n": [3]}), "create_append")


def test_each_mode_of_ingestion(connection, cursor):
    with pytest.raises(adbc.ProgrammingError, match="no table"):
        cursor.adbc_ingest("t", every_type(), "append")
    assert cursor.adbc_ingest("t", every_type(), "create") == 4
    with pytest.raises(adbc.ProgrammingError, match="already exists"):
        cursor.adbc_ingest("t", every_type(), "create")
    cursor.adbc_ingest("t", every_type(4), "append")
    cursor.adbc_ingest("t", every_type(8), "create_append", catalog_name="main")
    found = cursor.execute("SELECT * FROM t WHERE id > 7").fetch_arrow_table()
    assert unordered(tuples(found)) == unordered(tuples(every_type(8)))

    cursor.adbc_ingest("t", pa.table({"n": [1]}), "replace")
    assert connection.adbc_get_table_schema("t") == pa.schema({"n": pa.int64()})


def test_metadata(connection, cursor):
    cursor.execute(
        "CREATE SCHEMA s; CREATE TABLE s.orders (id INT NOT NULL, note STRING); CREATE TABLE s.other (n INT)"
    )
    [catalog] = (
        connection.adbc_get_objects(
            db_schema_filter="s", table_name_filter="or_e%", column_name_filter="I%"
        )
        .read_all()
        .to_pylist()
    )
    [schema] = catalog["catalog_db_schemas"]
    [table] = schema["db_schema_tables"]
    [column] = table["table_columns"]
    assert (table["table_name"], column["column_name"], column["xdbc_is_nullable"]) == (
        "orders",
        "id",
        "NO",
    )
    assert tuples(connection.adbc_get_objects(depth="catalogs").read_all()) == [("main", None)]
    assert connection.adbc_get_info()["vendor_version"] == deltaic.__version__
    assert connection.adbc_get_table_types() == ["TABLE"]


def test_failures_have_their_kind(cursor):
    with pytest.raises(adbc.ProgrammingError, match="line 1"):
        cursor.execute("SELEC 1")
    with pytest.raises(adbc.IntegrityError):
        cursor.execute("CREATE TABLE t (n INT NOT NULL); INSERT INTO t VALUES (NULL)")
    with pytest.raises(adbc.ProgrammingError, match="not a storage option"):
        deltaic.dbapi.connect("warehouse", {"regon": "x"})


def test_cancellation(cursor):
    done = threading.Event()

    def keep_cancelling():
        while not done.wait(0.1):
            cursor.adbc_statement.cancel()

    canceller = threading.Thread(target=keep_cancelling)
    canceller.start()
    with pytest.raises((adbc.OperationalError, OSError), match="Interrupted"):
        cursor.execute("SELECT max(id % 7) FROM range(10000000000000)").fetchall()
    done.set()
    canceller.join()
    assert cursor.execute("SELECT 1").fetchall() == [(1,)]


@pytest.mark.parametrize(
    "condition",
    [
        (pl.col("id") >= 4) & (pl.col("text").str.len_chars() > 1),
        (pl.col("id") == 5) | (pl.col("id") > 6),
        (pl.col("id") > 3) & (pl.col("day") == date(2024, 2, 29)) & (pl.col("text") != "it's \\"),
        (pl.col("id") > 3) & (pl.col("double") > 0),
    ],
)
def test_a_lazy_polars_frame_skips_files(path, condition):
    append(path, every_type())
    [skipped] = path.glob("*.parquet")
    append(path, every_type(4))
    whole = deltaic.scan_polars(path).collect()
    assert (
        deltaic.scan_polars(path)
        .head(5)
        .filter(condition)
        .collect()
        .equals(whole.head(5).filter(condition))
    )
    skipped.unlink()
    found = deltaic.scan_polars(path).filter(condition).select("id", "small").collect()
    assert found.equals(whole.filter(condition).select("id", "small"))
    assert len(found) > 0


def test_a_lazy_polars_frame_keeps_its_version(path):
    append(path, {"n": [1, 2]})
    handle = deltaic.DeltaTable(path)
    frame = deltaic.scan_polars(handle)
    handle.delete("n = 1")
    assert frame.select(pl.len()).collect().item() == 2


def test_duckdb_reads_a_handle(path):
    append(path, {"n": [1, 2], "s": ["a", "b"]})
    handle = deltaic.DeltaTable(path)  # noqa: F841
    assert duckdb.sql("SELECT sum(a.n) FROM handle a, handle b WHERE a.s = 'b'").fetchall() == [
        (4,)
    ]
