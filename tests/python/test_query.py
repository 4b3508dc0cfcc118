from datetime import UTC, date, datetime
from decimal import Decimal

import deltalake
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import append, every_type, tuples, unordered

import deltaic
from deltaic.exceptions import DeltaError


def query(sql, *parameters):
    return tuples(deltaic.sql(sql, *parameters).read_all())


def test_every_type_passes_through(path):
    append(path, every_type())
    assert unordered(query(f"SELECT * FROM delta.`{path}`")) == unordered(tuples(every_type()))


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
    [None, True, -7, 2**62, 0.1, Decimal("-1.50"), "'; DROP \\ \0 $0", b"\0\xff", date(1, 1, 1),
     datetime(2020, 1, 1, 1, 2, 3, 4), datetime(2020, 1, 1, tzinfo=UTC)],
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
        tuples(package.QueryBuilder().register("t", package.DeltaTable(path)).execute(sql).read_all())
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
