"""Each row of docs/limits.md: input just within a limit works, and input past it is refused.

Both run in a process with capped memory and processor time, on a thread with a small stack.
"""

import json
import resource
import struct
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import add_file, commit, definition, entry, python_command

MEGABYTE = 1 << 20
COLUMNS = 50_000
PROGRAM = """
    import sys, threading
    from pathlib import Path
    import deltaic

    def run():
        try:
            result = deltaic.sql(Path(sys.argv[1]).read_text()).read_all()
            print(*(column[0].as_py() for column in result.columns))
        except deltaic.exceptions.DeltaError as error:
            print("refused:", str(error)[:500])

    threading.stack_size(1 << 20)
    threading.Thread(target=run).start()
"""


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2048 * MEGABYTE, 2048 * MEGABYTE))
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))


@pytest.fixture
def answer(tmp_path):
    """The first row that some SQL gives, or its refusal."""

    def run(sql):
        script = tmp_path / "script.sql"
        script.write_text(sql)
        command = python_command(PROGRAM, script)
        result = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
        script.unlink()
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.strip()

    return run


def nested(before, core, after, depth):
    return before * depth + core + after * depth


DEEP_SQL = {
    "parentheses": (lambda n: "SELECT " + nested("(", "1", ")", n), "1"),
    "calls": (lambda n: "SELECT " + nested("abs(", "1", ")", n), "1"),
    "conditions": (lambda n: "SELECT " + nested("(", "false", " OR true)", n), "True"),
    "negations": (lambda n: "SELECT " + "NOT " * n + "true", "True"),
    "sums": (lambda n: "SELECT 1" + " + 0" * n, "1"),
    "cases": (lambda n: "SELECT " + nested("CASE WHEN false THEN 0 ELSE ", "1", " END", n), "1"),
    "subqueries": (lambda n: nested("SELECT * FROM (", "SELECT 1", ")", n // 2), "1"),
    "differences": (lambda n: "SELECT 1" + " EXCEPT SELECT 2" * (n // 2), "1"),
    "joins": (lambda n: "SELECT 1 FROM (SELECT 1)" + " LEFT JOIN (SELECT 1)" * (n // 2), "1"),
}


@pytest.mark.parametrize("kind", DEEP_SQL)
def test_depth_of_sql(answer, kind):
    make, expected = DEEP_SQL[kind]
    assert answer(make(246)) == expected
    assert "nests more than 250 levels" in answer(make(100_000))


@pytest.mark.parametrize(
    "expression",
    [
        nested("(", "1", " + 1" * 120 + ")", 120),
        nested("position(", "'a'", " IN 'a')", 100_000),
        nested("sum(1) OVER (ROWS ", "1", " PRECEDING)", 100_000),
    ],
    ids=["chains in chains", "position", "frames"],
)
def test_depth_counts_however_it_is_built(answer, expression):
    assert "nests more than 250 levels" in answer("SELECT " + expression)


@pytest.mark.parametrize(
    "expression",
    [
        "'a'" + " LIKE ANY ('a', 'b')" * 100,
        nested("pmod(", "1", ", 2)", 100),
        ", ".join([nested("pmod(", "1", ", 2)", 8)] * 10_000),
        nested("pmod((SELECT ", "1", "), 2)", 60),
    ],
    ids=["like any", "pmod", "many of pmod", "pmod of queries"],
)
def test_sql_that_multiplies_itself(answer, expression):
    assert "too complex" in answer("SELECT " + expression)


def test_lists_that_programs_write(answer):
    def count(condition):
        return answer(f"SELECT count(*) FROM range(10) WHERE {condition}")

    assert count(" OR ".join(f"id = {n}" for n in range(5, 5000))) == "5"
    assert count(" AND ".join(f"id != {n}" for n in range(5, 5000))) == "5"
    assert count(f"id IN {tuple(range(5, 100_000))}") == "5"
    rows = ", ".join(f"({n}, 'a')" for n in range(50_000))
    assert answer(f"SELECT count(*) FROM (VALUES {rows})") == "50000"
    unions = " UNION ALL ".join(f"SELECT {n}" for n in range(5000))
    assert answer(f"SELECT count(*) FROM ({unions})") == "5000"


def test_length_of_sql(answer):
    assert answer("SELECT 1 --".ljust(256 * MEGABYTE)) == "1"
    assert "longer than 256 MB" in answer("SELECT 1 --".ljust(256 * MEGABYTE + 1))
    assert "more than 20000000 words and symbols" in answer("SELECT 1" + ",1" * 10_000_000)


def test_a_message_about_long_text_is_made_in_time(answer):
    assert "refused" in answer(f"SELECT {'f' * 20 * MEGABYTE}(1)")
    assert "Syntax error" in answer("SELECT 1 a '" + "://" * MEGABYTE + "'")


def count_of(path):
    return f"SELECT count(*) FROM delta.`{path}`"


def test_depth_of_a_schema(answer, path):
    def define(depth):
        protocol, metadata = definition({"a": "here"})
        kind = nested('{"type": "array", "elementType": ', '"long"', "}", depth)
        schema = metadata["metaData"]["schemaString"].replace('"here"', kind)
        commit(path, 0, protocol, {"metaData": metadata["metaData"] | {"schemaString": schema}})

    define(99)
    assert answer(f"INSERT INTO delta.`{path}` VALUES (NULL); {count_of(path)}") == "1"
    entry(path, 1).unlink()
    for depth in (100, 100_000):
        define(depth)
        assert "nests more than 100 levels" in answer(count_of(path))


def test_columns_of_a_table(answer, path):
    commit(path, 0, *definition({f"c{n}": "long" for n in range(COLUMNS)}))
    assert answer(f"SELECT count(c49999) FROM delta.`{path}`") == "0"
    commit(path, 0, *definition({f"c{n}": "long" for n in range(COLUMNS + 1)}))
    assert "more than 50000 columns" in answer(count_of(path))


def test_length_of_an_action(answer, path):
    commit(path, 0, *definition({"a": "long"}))
    entry(path, 1).write_text('{"commitInfo": {}}'.ljust(128 * MEGABYTE))
    assert answer(count_of(path)) == "0"
    with entry(path, 1).open("a") as log:
        log.write(" ")
    assert "longer than 128 MB" in answer(count_of(path))
    entry(path, 1).unlink()


def test_size_of_a_deletion_vector(answer, path):
    vector = {"storageType": "u", "pathOrInlineDv": "0" * 20, "cardinality": 1}
    for size, message in ((256 * MEGABYTE + 1, "larger than 256 MB"), (-9, "negative size")):
        deleted = {"deletionVector": vector | {"sizeInBytes": size}}
        file = add_file(path, "a.parquet", pa.table({"a": [1]}), deleted)
        commit(path, 0, *definition({"a": "long"}, ["deletionVectors"]), file)
        assert message in answer(f"SELECT sum(a) FROM delta.`{path}`")


def test_columns_and_rows_of_csv(answer, tmp_path):
    def read(text):
        (tmp_path / "a.csv").write_text(text)
        return answer("SELECT count(c0) FROM csv.`a.csv`")

    def row(columns):
        return ",".join(f"c{n}" for n in range(columns)) + "\n"

    assert read(row(COLUMNS) * 2) == "1"
    assert "first row has more than 50000 fields" in read(row(COLUMNS + 1))
    assert "line 2: the row has more than 50000 fields" in read(row(2) + "," * (200 * MEGABYTE))
    assert read(row(2) + "1," + "x" * (255 * MEGABYTE) + "\n") == "1"
    assert "longer than 256 MB" in read(row(2) + '1,"' + "x" * (257 * MEGABYTE))
    assert "longer than 1 MB" in read("x" * (2 * MEGABYTE))


def test_depth_and_keys_of_json_lines(answer, tmp_path):
    def read(text, selection="count(a)"):
        (tmp_path / "a.json").write_text(text)
        return answer(f"SELECT {selection} FROM json.`a.json`")

    def keys(count):
        return json.dumps({"a": dict.fromkeys(map(str, range(count)), 1), "b": 1}) + "\n"

    assert read(nested('{"a":', "1", "}", 64)) == "1"
    assert "nests more than 64 levels" in read(nested('{"a":', "1", "}", 100_000))
    assert read(keys(10_000), "count(b)") == "1"
    assert "more than 10000 different keys" in read(keys(10_001))
    # In one batch, the nulls of these rows would take 3 GB.
    assert read(keys(1000) + "{}\n" * 400_000) == "1"


def test_depth_of_a_variant(answer):
    def length(depth):
        return answer(f"SELECT length(to_json(parse_json('{nested('[', '1', ']', depth)}')))")

    assert length(500) == "1001"
    assert "nests deeper than 500" in length(100_000)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


@pytest.mark.parametrize(
    ("size", "rows", "message"),
    [(2**31 - 1, 1, "a size that its bytes cannot hold"), (6, 2**31 - 1, "more rows than")],
)
def test_a_page_cannot_claim_memory(answer, tmp_path, size, rows, message):
    pq.write_table(pa.table({"a": [1]}), "a.parquet", use_dictionary=False, compression="snappy")
    fields = [b"\x15" + varint(2 * number) for number in (0, size, 8, rows, 0, 3, 3)]
    header = b"".join(fields[:3]) + b"\x2c" + b"".join(fields[3:]) + b"\0\0"
    file = tmp_path / "a.parquet"
    file.write_bytes(b"PAR1" + header + file.read_bytes()[4:])
    assert message in answer("SELECT sum(a) FROM parquet.`a.parquet`")


def test_a_page_may_be_large_and_compress_well(answer):
    for codec in ("snappy", "gzip", "zstd", "lz4", "brotli"):
        table = pa.table({"a": [bytes(20 * MEGABYTE)]})
        pq.write_table(table, f"{codec}.parquet", compression=codec, write_statistics=False)
    assert answer("SELECT sum(length(a)) FROM parquet.`*.parquet`") == str(100 * MEGABYTE)


def test_depth_of_a_parquet_schema(answer, tmp_path):
    depth = 100_000
    group, leaf = b"\x35\x02\x18\x01a\x15\x02\0", b"\x15\x02\x25\x02\x18\x01a\0"
    footer = b"\x15\x02\x19\xfc" + varint(depth + 1) + group * depth + leaf + b"\x16\0\x19\x0c\0"
    (tmp_path / "a.parquet").write_bytes(
        b"PAR1" + footer + struct.pack("<I4s", len(footer), b"PAR1")
    )
    assert "refused: Cannot read" in answer("SELECT * FROM parquet.`a.parquet`")
