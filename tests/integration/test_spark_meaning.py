from pathlib import Path

import pyarrow as pa
import pytest

import deltaic
from deltaic.exceptions import DeltaError
from support import tuples

TABLE = """
    CREATE TABLE delta.`{}` USING delta AS SELECT * FROM VALUES
    (1, 7, 10000000000L, 12.35, 0.1F, 2.5D, 'Hello World', true, DATE '2024-02-29',
     TIMESTAMP '2024-02-29 13:45:06.789', array(1, 2, 3), map('k', 1), named_struct('name', 'Ada')),
    (2, -3, -3L, -0.05, -4F, double('NaN'), 'é 50%', false, DATE '1969-12-31',
     TIMESTAMP '1969-12-31 23:59:59.5', array(2, NULL, 5), map('z', 2), named_struct('name', '')),
    (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
    AS t(id, i, l, d, f, x, s, b, day, ts, a, m, p)
"""
PADDED = [
    "CREATE TABLE delta.`{}` (c CHAR(3), w CHAR(5), s STRING, p STRUCT<c: CHAR(4)>) USING delta",
    "INSERT INTO delta.`{}` VALUES ('a  ', 'a    ', 'a', named_struct('c', 'a   '))",
]
LINES = Path(__file__).with_name("expressions.sql").read_text().splitlines()
CASES = [case for line in LINES if line and line[:2] != "--" for case in line.split(" ;; ")]


@pytest.fixture(scope="module")
def lake(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("meaning")
    spark.sql(TABLE.format(folder / "t"))
    # Rows in the driver's memory spare Spark most of its planning.
    table = spark.read.format("delta").load(str(folder / "t"))
    spark.createDataFrame(table.toArrow(), table.schema).createOrReplaceTempView("t")
    connection = deltaic.connect(folder / "warehouse")
    connection.register("t", deltaic.DeltaTable(folder / "t"))
    for statement in PADDED:
        spark.sql(statement.format(folder / "padded"))
    spark.read.format("delta").load(str(folder / "padded")).createOrReplaceTempView("padded")
    connection.register("padded", deltaic.DeltaTable(folder / "padded"))
    return connection


def type_name(kind):
    if pa.types.is_struct(kind):
        return {field.name: type_name(field.type) for field in kind}
    if pa.types.is_map(kind):
        return (type_name(kind.key_type), type_name(kind.item_type))
    return [type_name(kind.value_type)] if pa.types.is_list(kind) else str(kind)


def outcome(table, ordered):
    names = [str(number) for number in range(table.num_columns)]
    found = [repr(row) for row in tuples(table.rename_columns(names))]
    return [type_name(kind) for kind in table.schema.types], found if ordered else sorted(found)


@pytest.mark.parametrize("case", CASES)
def test_deltaic_means_what_spark_does(spark, lake, case):
    from py4j.protocol import Py4JJavaError
    from pyspark.errors import PySparkException

    is_query = case.startswith(("SELECT", "WITH"))
    sql = case if is_query else f"SELECT {case} FROM t"
    try:
        frame = spark.sql(sql)
        frame.collect()
    except (PySparkException, Py4JJavaError):
        with pytest.raises(DeltaError):
            lake.sql(sql).read_all()
    else:
        assert outcome(lake.sql(sql).to_pyarrow_table(), is_query) == outcome(
            frame.toArrow(), is_query
        )
