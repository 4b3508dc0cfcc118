"""Scans take filters and join keys from the query around them. Plain DuckDB tables are the judge."""

import random
from datetime import date, timedelta
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest

import deltaic
from deltaic.exceptions import DeltaError
from support import actions, append, tuples, unordered

# Each {x} is a filter on the table x, and each {k} a key. va is a view of a.
SHAPES = [
    "SELECT n, sum(v) OVER (PARTITION BY {k}), count(*) OVER (PARTITION BY {k}) FROM a WHERE {a}",
    "SELECT n FROM a WHERE {a} QUALIFY v = max(v) OVER (PARTITION BY {k})",
    "SELECT * FROM (SELECT n, sum(v) OVER (PARTITION BY {k}) AS t FROM va a WHERE {a}) WHERE t > 9",
    "SELECT n FROM va a WHERE {a} AND v % 7 IN (0, 1, 2, 3, 5, 6, 9) AND v > (SELECT min(v) + 2 "
    "FROM va a WHERE v > 10 AND v % 7 IN (0, 1, 2, 3, 5, 6, 9))",
    "WITH w AS (SELECT * FROM a WHERE {a}) (SELECT n FROM w UNION ALL SELECT -n FROM w) LIMIT 9999",
    "WITH w AS (SELECT a.n, a.v FROM a JOIN b ON a.{k} = b.{k} WHERE {b}) "
    "SELECT n FROM w WHERE v < 9 UNION ALL SELECT -n FROM w WHERE v > 4 LIMIT 999999",
    "SELECT a.n, b.n FROM a, b WHERE a.{k} = b.{k} AND {b}",
    "SELECT a.n, b.n FROM a JOIN b USING ({k}) WHERE {a} AND {b}",
    "SELECT a.n, b.n FROM a LEFT JOIN b ON a.{k} = b.{k} AND {b} WHERE {a}",
    "SELECT a.n, b.n FROM b LEFT JOIN a ON a.{k} = b.{k} AND {a} WHERE {b}",
    "SELECT a.n, b.n FROM a FULL JOIN b ON a.{k} = b.{k} AND {b}",
    "SELECT a.n, b.n, c.n FROM a LEFT JOIN b ON a.i = b.i JOIN c ON b.{k} = c.{k} WHERE {c}",
    "SELECT a.n, c.n FROM a LEFT JOIN b USING (i), c WHERE a.i = c.v AND {c}",
    "SELECT a.n, b.n FROM a, b WHERE (a.{k} = b.{k} OR a.n = b.n) AND {b}",
    "SELECT a.n, b.n FROM a, b, c WHERE a.i = b.v AND b.{k} = c.{k} AND {c}",
    "SELECT n FROM b WHERE {b} AND EXISTS (SELECT 1 FROM a WHERE a.{k} = b.{k} AND {a})",
    "SELECT n FROM a WHERE NOT EXISTS (SELECT 1 FROM c WHERE a.{k} = c.{k} AND {c})",
    "SELECT n FROM c WHERE {c} AND v < (SELECT max(v) FROM a WHERE a.{k} = c.{k})",
    "SELECT n FROM a WHERE {k} NOT IN (SELECT {k} FROM c WHERE {c})",
    "SELECT a.n, b.n FROM va a JOIN va b ON a.{k} = b.{k} WHERE {b} AND a.v > 25",
    "SELECT a.n FROM a JOIN (SELECT * FROM b ORDER BY n LIMIT 9) b ON a.{k} = b.{k}",
]


def make_rows(draw, first, count, integer):
    def column(value, kind=None):
        return pa.array([None if draw.random() < 0.1 else value(n) for n in numbers], kind)

    numbers = range(first, first + count)
    return pa.table(
        {
            "n": numbers,
            "v": column(lambda n: draw.randrange(30)),
            "i": column(lambda n: n // 4 + draw.randrange(-20, 20), integer),
            "far": column(lambda n: draw.choice([-(2**63), 2**63 - 1, n // 9, n * 2**40])),
            "d": column(lambda n: date(2024, 1, 1) + timedelta(n // 8 + draw.randrange(5))),
            "s": column(
                lambda n: draw.choice(["", "x", "a text beyond twelve bytes "]) + str(n // 90)
            ),
        }
    )


@pytest.mark.parametrize("seed", range(3))
def test_queries_give_the_rows_of_plain_tables(lake, tmp_path, seed):
    draw, judge = random.Random(seed), duckdb.connect()
    for name, count, integer in [
        ("a", 300, pa.int64()),
        ("b", 40, pa.int32()),
        ("c", 10, pa.int16()),
    ]:
        parts = [make_rows(draw, 300 * part, count, integer) for part in range(5)]
        for part in parts:
            append(tmp_path / name, part, partition_by=["s"] if seed == 1 else None)
        lake.sql(f"CREATE TABLE {name} LOCATION '{tmp_path / name}'")
        judge.from_arrow(pa.concat_tables(parts)).create(name)
    for engine in (lake, judge):
        engine.sql("CREATE TEMPORARY VIEW va AS SELECT * FROM a")
    tests = [
        "{}.v > 15",
        "{}.n < 320",
        "{}.n >= 900",
        "{}.v IN (1, 2, 3)",
        "{}.i IS NULL",
        "{}.v > 99",
        "{}.s NOT IN ('x0', '3')",
        "{}.s = 'a text beyond twelve bytes 3'",
        "true",
    ]
    for shape in SHAPES * 3:
        filters = {name: draw.choice(tests).format(name) for name in "abc"}
        sql = shape.format(k=draw.choice(["i", "far", "d", "s"]), **filters)
        assert unordered(tuples(lake.sql(sql))) == unordered(judge.sql(sql).fetchall()), sql


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(id) FROM facts JOIN names ON id = key WHERE label = 'x'",
        "SELECT sum(id) FROM facts f, names n WHERE f.part = n.part AND label = 'x' AND id % 100 = 7",
        "SELECT sum(id) FROM names JOIN facts USING (part) WHERE label = 'x' AND id % 100 = 7",
    ],
)
def test_a_join_does_not_open_files_without_its_keys(lake, path, sql):
    for part in range(3):
        append(path, {"id": range(100 * part, 100 * part + 100), "part": [f"p{part}"] * 100})
    for part in (0, 2):
        (path / actions(path, part, "add")[0]["path"]).unlink()
    lake.sql(f"""CREATE TABLE facts LOCATION '{path}';
        CREATE TABLE names AS SELECT * FROM VALUES (7, 'p0', 'y'), (107, 'p1', 'x') AS t(key, part, label)""")
    assert tuples(lake.sql(sql)) == [(107,)]


def test_wide_products_are_exact():
    big, small = Decimal("-" + "9" * 17 + ".99"), Decimal("12345678901234.56")
    sql = "SELECT a * b, b * b, a * NULL FROM VALUES (?, ?) AS t(a, b)"
    ((wide, narrow, null),) = tuples(deltaic.sql(sql, [big, small]))
    digits = lambda value: int(format(value, "f").replace(".", ""))  # noqa: E731
    assert (digits(wide), digits(narrow), null) == (
        digits(big) * digits(small),
        digits(small) ** 2,
        None,
    )
    for digits_each in (20, 30):
        with pytest.raises(DeltaError, match="Overflow"):
            deltaic.sql(
                "SELECT a * a FROM VALUES (?) AS t(a)", [Decimal("9" * digits_each)]
            ).read_all()
