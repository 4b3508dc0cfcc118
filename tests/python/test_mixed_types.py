"""Where types meet, with the values that Spark gives. tests/integration asks Spark itself."""

from datetime import date
from decimal import Decimal

import deltalake
import pyarrow as pa
import pytest

import deltaic
from deltaic.exceptions import DeltaError
from support import tuples


@pytest.mark.parametrize(
    ("sql", "kind", "values"),
    [
        ("SELECT 16777217 AS v UNION ALL SELECT 0.5F", "double", [16777217, 0.5]),
        ("SELECT 16777217 AS v EXCEPT SELECT 16777216F", "double", [16777217]),
        ("SELECT '07' AS v INTERSECT SELECT id FROM range(9)", "int64", [7]),
        ("SELECT * FROM (SELECT '10' AS v) UNION SELECT 9 ORDER BY -v", "int64", [10, 9]),
        ("SELECT sum(n) AS v FROM (SELECT '3' AS n UNION ALL SELECT 4)", "int64", [7]),
        (
            "SELECT 1L AS v UNION ALL SELECT 0.5 UNION ALL SELECT 2Y",
            "decimal128(21, 1)",
            [1, Decimal("0.5"), 2],
        ),
        (
            "SELECT '2020-1-2' AS v UNION SELECT DATE '2020-01-02'",
            "date32[day]",
            [date(2020, 1, 2)],
        ),
        (
            "SELECT v[0] AS v FROM (SELECT array('1') AS v UNION ALL SELECT array(2))",
            "int64",
            [1, 2],
        ),
        (
            "SELECT v.a AS v FROM (SELECT struct(1 AS a, 2 AS b) AS v UNION ALL SELECT struct(3 AS b, 4 AS a))",
            "int32",
            [1, 3],
        ),
        (
            "SELECT (SELECT max(n) FROM (SELECT id AS n UNION SELECT '1')) AS v FROM range(3) ORDER BY 1",
            "int64",
            [1, 1, 2],
        ),
        ("WITH unused AS (SELECT 1 + 1 UNION SELECT 2F) SELECT 1 AS v", "int32", [1]),
        (
            "WITH RECURSIVE r(v) AS (SELECT 1L UNION ALL SELECT 5 FROM r WHERE v < 3) SELECT * FROM r",
            "int64",
            [1, 5],
        ),
        (
            "WITH RECURSIVE r(v) AS (SELECT 1 UNION ALL SELECT 0.5F) SELECT * FROM r",
            "double",
            [1, 0.5],
        ),
        ("VALUES (0.1), (0.5F) AS t(v)", "double", [0.1, 0.5]),
        ("VALUES (1Y), (2) t(v) ORDER BY t.v DESC", "int32", [2, 1]),
        ("VALUES (1 + 1), (0.5), (NULL) AS t(v)", "decimal128(11, 1)", [2, Decimal("0.5"), None]),
        ("VALUES (1) AS t(v) UNION ALL VALUES (2L), (3) AS u(w)", "int64", [1, 2, 3]),
        ("SELECT n = f AS v FROM VALUES (16777217, 16777216F) t(n, f)", "bool", [False]),
        ("SELECT nullif(16777217, 16777216F) AS v", "int32", [16777217]),
        ("SELECT 16777217 IN (SELECT 16777216F) AS v", "bool", [False]),
        ("SELECT (1, 16777217) IN (SELECT 1, 16777216F) AS v", "bool", [False]),
        ("SELECT (7, 'a') IN (SELECT '07' AS n, 'a' AS n) AS v", "bool", [True]),
        ("SELECT (a, b) = (b, a) AS v FROM VALUES (1, 2), (3, 3) t(a, b)", "bool", [False, True]),
        ("SELECT CAST(struct(1 AS a, 2 AS b) AS STRUCT<b: INT, a: INT>).b AS v", "int32", [1]),
        ("SELECT CAST(map(1, array(1.9)) AS MAP<BIGINT, ARRAY<INT>>)[1][0] AS v", "int32", [1]),
        ("SELECT concat(array(16777217), array(1F))[0] AS v", "double", [16777217]),
        ("SELECT map('a', 16777217, 'b', 1F)['a'] AS v", "double", [16777217]),
    ],
)
def test_common_types(sql, kind, values):
    table = deltaic.sql(sql).to_pyarrow_table()
    assert (str(table["v"].type), table["v"].to_pylist()) == (kind, values)


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT 1, true UNION SELECT 1, 2", "Column 2 of UNION mixes boolean with int"),
        ("SELECT 1 EXCEPT SELECT 1, 2", "EXCEPT has rows of 1 and of 2 columns"),
        ("SELECT '1.5' UNION SELECT 1", "not a whole number"),
        ("VALUES ('1.5'), (1)", "VALUES mixes string with int"),
        ("VALUES (struct(1 AS a)), (struct(2 AS b))", "VALUES mixes struct<a:int> with"),
        (
            "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 0.6 FROM r WHERE n < 3) SELECT * FROM r",
            "starts as int and becomes decimal",
        ),
        ("SELECT CAST(array('1.5') AS ARRAY<INT>)", "not a whole number"),
        ("SELECT s = n FROM VALUES ('1.5', 2) t(s, n)", "not a whole number"),
        ("SELECT (1, 2) IN (SELECT 1, '1.5')", "not a whole number"),
        ("SELECT (1, 2) IN (SELECT 1, 2, 3)", "2 values with a query of 3 columns"),
        ("SELECT * EXCEPT (x) FROM (SELECT 1 k) NATURAL JOIN (SELECT 1 k)", "names no column"),
    ],
)
def test_what_does_not_mix(sql, message):
    with pytest.raises(DeltaError, match=message):
        deltaic.sql(sql).read_all()


def test_a_default_in_quotes_goes_with_typed_values_and_with_text(lake):
    lake.sql("""
        CREATE TABLE t (day DATE DEFAULT '2020-01-01');
        INSERT INTO t VALUES (DATE '2020-01-02'), (DEFAULT);
        INSERT INTO t VALUES ('2020-01-03'), (DEFAULT)
    """)
    assert tuples(lake.sql("SELECT day(day) FROM t ORDER BY 1")) == [(1,), (1,), (2,), (3,)]


def test_a_star_starts_with_the_keys_of_using():
    joins = "FROM VALUES (1, 2) a(x, k) JOIN VALUES (3, 2) b(j, k) USING (k)"
    for sql, names in [
        (f"SELECT * {joins}", "kxj"),
        (f"SELECT * EXCEPT (k) {joins}", "xj"),
        (f"SELECT * {joins} FULL JOIN VALUES (4, 3) c(y, j) USING (j)", "jkxy"),
    ]:
        row = {name: {"x": 1, "k": 2, "j": 3, "y": 4}[name] for name in names}
        (found,) = deltaic.sql(sql).to_pyarrow_table().to_pylist()
        assert list(found.items()) == list(row.items())


@pytest.mark.parametrize(
    ("joins", "names", "row"),
    [
        ("a NATURAL JOIN b", "kxj", (2, 1, 3)),
        ("a JOIN b USING (k) JOIN (SELECT 9 AS k) ON true", "kxjk", (2, 1, 3, 9)),
        ("(SELECT 7 AS y, 8 AS y), (a JOIN b USING (k))", "yykxj", (7, 8, 2, 1, 3)),
        ("(SELECT 7 AS y), a JOIN b USING (k)", "kyxj", (2, 7, 1, 3)),
        ("(SELECT 7 AS y), a RIGHT JOIN b ON false", "yxkjk", (None, None, None, 3, 2)),
        ("a SEMI JOIN b USING (k) CROSS JOIN b", "kxjk", (2, 1, 3, 2)),
        ("(SELECT * FROM a LIMIT 0) FULL JOIN b USING (k), a", "kxjxk", (2, None, 3, 1, 2)),
        ("(SELECT * FROM a LIMIT 0) NATURAL RIGHT JOIN b, a", "kxjxk", (2, None, 3, 1, 2)),
    ],
)
def test_each_join_of_a_star_starts_with_its_keys(joins, names, row):
    tables = "a AS (SELECT 1 AS x, 2 AS k), b AS (SELECT 3 AS j, 2 AS k)"
    found = deltaic.sql(f"WITH {tables} SELECT * FROM {joins}").to_pyarrow_table()
    assert ("".join(found.column_names), tuples(found)) == (names, [row])


@pytest.fixture
def chars(lake):
    lake.sql("""
        CREATE TABLE t (c CHAR(3), w CHAR(5), s STRING, p STRUCT<c: CHAR(4)>, q STRUCT<c: CHAR(2)>);
        INSERT INTO t VALUES ('é', 'é', 'é', struct('é'), struct('é'));
        CREATE TABLE plain AS SELECT 'é ' AS c;
        CREATE TEMPORARY VIEW v(k, c) AS SELECT c, s FROM t
    """)
    return lake


@pytest.mark.parametrize(
    ("rest", "matches"),
    [
        ("t WHERE c = 'é' AND c = w AND c IN ('é', 'b') AND c = lower('É')", True),
        ("t WHERE c = s OR p.c = 'é'", False),
        ("t, plain WHERE t.c = 'é' AND plain.c <> 'é'", True),
        ("t WHERE EXISTS (SELECT 1 FROM plain WHERE c = 'é')", False),
        ("plain WHERE EXISTS (SELECT 1 FROM t WHERE c = 'é')", True),
        ("t WHERE exists(array('é '), c -> c = 'é')", False),
        ("(SELECT s AS c, c AS k FROM t) WHERE k = 'é' AND c <> 'é '", True),
        ("(SELECT * EXCEPT (c) FROM t) x(a, b) WHERE a = 'é' AND b <> 'é '", True),
        ("(WITH x AS (SELECT t.* FROM t) SELECT * FROM x JOIN t USING (c)) WHERE c = 'é'", True),
        ("v WHERE k = 'é' AND c <> 'é '", True),
        ("t GROUP BY c HAVING c = 'é'", True),
    ],
)
def test_only_char_columns_ignore_the_padding(chars, rest, matches):
    assert tuples(chars.sql(f"SELECT 1 FROM {rest}")) == [(1,)] * matches


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT p = q FROM t", "Comparing struct"),
        ("SELECT * FROM t JOIN (SELECT w AS c FROM t) USING (c)", "Compare them with ON"),
        ("SELECT CASE c WHEN s THEN 1 WHEN 'é' THEN 2 END FROM t", "a CHAR and other text"),
    ],
)
def test_padding_that_cannot_be_ignored_is_refused(chars, sql, message):
    with pytest.raises(DeltaError, match=message):
        chars.sql(sql)


@pytest.mark.parametrize("source", ["t", "(SELECT w FROM t)"])
@pytest.mark.parametrize("length", [2, 8])
def test_a_merge_matches_chars_of_other_lengths(chars, source, length):
    chars.sql(f"""
        CREATE TABLE u (k CHAR({length}), n INT); INSERT INTO u VALUES ('é', 0), ('b', 0);
        MERGE INTO u USING {source} x ON u.k = x.w
        WHEN MATCHED THEN UPDATE SET n = 1 WHEN NOT MATCHED THEN INSERT (k, n) VALUES (x.w, 2)
    """)
    assert tuples(chars.sql("SELECT rtrim(k), n FROM u ORDER BY n")) == [("b", 0), ("é", 1)]


def test_a_merge_finds_chars_that_another_writer_did_not_pad(chars, path):
    column = pa.field("k", pa.string(), metadata={"__CHAR_VARCHAR_TYPE_STRING": "char(4)"})
    deltalake.write_deltalake(path, pa.table([["é"]], pa.schema([column])))
    merged = chars.sql(f"MERGE INTO delta.`{path}` u USING t ON u.k = t.w WHEN MATCHED THEN DELETE")
    assert tuples(merged) == [(1, 0, 1, 0)]


def test_sql_pads_chars_that_another_writer_did_not(lake, path):
    key = "__CHAR_VARCHAR_TYPE_STRING"
    schema = pa.schema(
        [
            pa.field("k", pa.string(), metadata={key: "char(3)"}),
            pa.field("s", pa.struct([("c", pa.string())]), metadata={key: "struct<c:char(2)>"}),
        ]
    )
    stored = [["é", "é ", None, "long"], [{"c": "a"}, {"c": "a "}, None, {"c": None}]]
    deltalake.write_deltalake(path, pa.table(stored, schema))
    table = f"delta.`{path}`"
    assert tuples(lake.sql(f"SELECT k FROM {table}")) == [("é  ",), ("é  ",), (None,), ("long",)]
    groups = lake.sql(f"SELECT k, count(*) FROM {table} GROUP BY k ORDER BY k")
    assert tuples(groups) == [(None, 1), ("long", 1), ("é  ", 2)]
    assert tuples(lake.sql(f"SELECT length(k) FROM {table} WHERE s.c = 'a '")) == [(3,), (3,)]


def test_rules_and_conditions_ignore_the_padding(lake):
    lake.sql("""
        CREATE TABLE t (c CHAR(3), is_a BOOLEAN GENERATED ALWAYS AS (c = 'a'),
            CONSTRAINT known CHECK (c IN ('a', 'b')));
        INSERT INTO t VALUES ('a'), ('b'); DELETE FROM t WHERE c <> 'a'
    """)
    assert tuples(lake.table("t").scan(None, "c <= 'a'")) == [("a  ", True)]
