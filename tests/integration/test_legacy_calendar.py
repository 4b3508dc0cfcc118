"""Spark's LEGACY mode writes old dates as Spark 2 did, by the Julian calendar."""

import pytest

import deltaic
from deltaic.exceptions import DeltaError
from support import tuples

DATES = [
    "0001-01-01",
    "0100-02-28",
    "0100-03-01",
    "0250-06-01",
    "1000-03-01",
    "1500-02-28",
    "1582-10-04",
    "1582-10-15",
    "1899-12-31",
    "2024-02-29",
]
TEXT = "SELECT n, CAST(d AS STRING), CAST(t AS STRING), CAST(nest.days[0] AS STRING) FROM delta.`{}` {} ORDER BY 1"


def write_legacy(spark, path, stored_as, zone="UTC"):
    settings = {
        "spark.sql.parquet.datetimeRebaseModeInWrite": "LEGACY",
        "spark.sql.parquet.int96RebaseModeInWrite": "LEGACY",
        "spark.sql.parquet.outputTimestampType": stored_as,
        "spark.sql.session.timeZone": zone,
    }
    before = {name: spark.conf.get(name) for name in settings}
    rows = ", ".join(f"({n}, '{day}')" for n, day in enumerate(DATES))
    columns = "n, date(s) AS d, timestamp(s || ' 23:59:59') AS t, named_struct('days', array(date(s))) AS nest"
    try:
        for name, value in settings.items():
            spark.conf.set(name, value)
        spark.sql(f"SELECT {columns} FROM VALUES {rows} AS v(n, s)").coalesce(1).write.parquet(
            str(path)
        )
    finally:
        for name, value in before.items():
            spark.conf.set(name, value)
    deltaic.sql(f"CONVERT TO DELTA parquet.`{path}`")


@pytest.mark.parametrize("stored_as", ["INT96", "TIMESTAMP_MICROS", "TIMESTAMP_MILLIS"])
def test_old_dates_keep_their_names(spark, path, stored_as):
    write_legacy(spark, path, stored_as)
    expected = [(n, day, f"{day} 23:59:59", day) for n, day in enumerate(DATES)]
    assert tuples(deltaic.sql(TEXT.format(path, ""))) == expected
    assert tuples(deltaic.sql(TEXT.format(path, f"WHERE d = '{DATES[0]}'"))) == expected[:1]
    deltaic.sql(f"UPDATE delta.`{path}` SET n = n + 0")
    assert tuples(deltaic.sql(TEXT.format(path, ""))) == expected
    assert list(map(tuple, spark.sql(TEXT.format(path, "")).collect())) == expected


def test_an_old_time_of_another_zone_is_refused(spark, path):
    write_legacy(spark, path, "INT96", "Europe/Paris")
    table = deltaic.DeltaTable(path)
    assert str(tuples(table.scan(["d"]))[0][0]) == DATES[0]
    with pytest.raises(DeltaError, match="before 1900 by Spark's legacy rules for Europe/Paris"):
        table.scan().read_all()
