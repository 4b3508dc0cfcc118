import csv
import gzip
import itertools
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import deltaic
from deltaic import DeltaTable, convert_to_deltalake
from deltaic.exceptions import DeltaError
from support import cli, files_of, peer_rows, rows, tuples, values

CLEAN = "name,price,day,paid\nZoë,1.5,2024-01-31,true\nBo,20.25,2024-02-01,false\n"
ROWS = [("Zoë", 1.5, date(2024, 1, 31), True), ("Bo", 20.25, date(2024, 2, 1), False)]


def read_csv(content, options=""):
    Path("in.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return deltaic.sql(f"SELECT * FROM csv.`in.csv` {options}").to_pyarrow_table()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").strip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        "Sales report\n\n" + CLEAN,
        "Sales report,,,\n,,,\n" + CLEAN + ",,,\n\n",
        CLEAN.replace("2024-01-31", "31/01/2024").replace("2024-02-01", "01/02/2024"),
        CLEAN.replace("2024-01-31", "1/31/2024").replace("2024-02-01", "2/1/2024"),
        CLEAN.replace("2024-01-31", "31.01.2024").replace("2024-02-01", "01.02.2024"),
        CLEAN.replace("2024-01-31", "31-Jan-2024").replace("2024-02-01", '"February 1, 2024"'),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("true", "Yes").replace("false", "NO"),
        "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.splitlines()),
    ],
)
def test_csv_as_people_save_it(text):
    table = read_csv(text)
    assert (table.column_names, tuples(table)) == (["name", "price", "day", "paid"], ROWS)


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_other_encodings_are_named(encoding):
    with pytest.raises(DeltaError, match=r"line [12].*--encoding"):
        read_csv(CLEAN.encode(encoding))
    assert tuples(read_csv(CLEAN.encode(encoding), f"WITH (encoding = '{encoding}')")) == ROWS


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["01067", "10115"], ["01067", "10115"]),
        (["1" * 25, "2"], [Decimal("1" * 25), 2]),
        (["0.1234567890123456789", "1"], [Decimal("0.1234567890123456789"), 1]),
        (["1"] * 900_000 + ["x"], ["1"] * 900_000 + ["x"]),
        (["1", "NA", "NULL", ""], [1, None, None, None]),
        (["NA", "NULL", "DE", '""', ""], ["NA", "NULL", "DE", "", None]),
        (['"1,234.5"', '"1,200"', "7"], [1234.5, 1200, 7]),
        (['"1,200"', "7"], ["1,200", "7"]),
        (["1.200", "7"], [1.2, 7]),
        (["192.168.100.200"], ["192.168.100.200"]),
        (["F", "F"], ["F", "F"]),
        (["2024-01-01 10:00:00.123456789"], ["2024-01-01 10:00:00.123456789"]),
        (['"a\n""b"""'], ['a\n"b"']),
    ],
    ids=lambda cells: str(cells[0]),
)
def test_inference_never_costs_a_value(cells, expected):
    assert read_csv("k,v\n" + "".join(f"k,{cell}\n" for cell in cells))["v"].to_pylist() == expected


def survives_as_double(text):
    """Whether the nearest double prints as the same digits again."""
    digits = Decimal(text).normalize().as_tuple().digits
    return Decimal(text) in (
        Decimal(repr(float(text))),
        Decimal(f"{float(text):.{len(digits) - 1}e}"),
    )


def test_numbers_of_every_length_keep_their_digits():
    generator = random.Random(2)

    def digits(count):
        return "".join(generator.choices("0123456789", k=count))

    # Each column has one shape, and only its last number may need more than a double.
    columns = []
    for whole, places in itertools.product(range(1, 21), range(21)):
        for _ in range(8 if 16 <= whole + places <= 19 else 1):
            first = generator.choice(["", "-"]) + generator.choice(
                "123456789" + "0" * 9 * (whole == 1)
            )
            rest = [digits(whole - 1) + ("." + digits(places) if places else "") for _ in range(30)]
            texts = [first + one for one in rest]
            safe = next((text for text in texts if survives_as_double(text)), texts[0])
            columns.append([safe, safe, texts[-1]])
    lines = [[f"c{i}" for i in range(len(columns))], *zip(*columns, strict=True)]
    table = read_csv("\n".join(map(",".join, lines)))
    for texts, column in zip(columns, table.columns, strict=True):
        if "." in texts[0]:
            kind = float if all(map(survives_as_double, texts)) else Decimal
        else:
            kind = int if all(abs(int(text)) < 2**63 for text in texts) else Decimal
        if kind is Decimal and sum(map(str.isdigit, texts[0])) > 38:
            kind = str
        assert [(type(v), v) for v in column.to_pylist()] == [(kind, kind(t)) for t in texts], texts


@pytest.mark.parametrize("precision", ["seconds", "milliseconds", "microseconds"])
def test_moments_agree_with_python(precision):
    generator, span = random.Random(3), (datetime.max - datetime.min).total_seconds()
    moments = (datetime.min + timedelta(seconds=span * generator.random()) for _ in range(20_000))
    texts = [moment.isoformat(generator.choice(" T"), precision) for moment in moments]
    table = read_csv("day,moment\n" + "".join(f"{text[:10]},{text}\n" for text in texts))
    assert tuples(table) == [(date.fromisoformat(t[:10]), datetime.fromisoformat(t)) for t in texts]


@pytest.mark.parametrize(
    "cell",
    [
        "1900-02-29",
        "2023-04-31",
        "2023-13-01",
        "2023-01-00",
        "2023-01-0:",
        "2O23-01-01",
        "2023-01-01 24:00:00",
        "2023-01-01 10:00:00.12x",
        "2023-01-01 10:00:00:123456",
    ],
)
def test_a_moment_that_does_not_exist_is_text(cell):
    assert read_csv(f"v\n2000-02-29\n{cell}\n")["v"].to_pylist() == ["2000-02-29", cell]


def test_points_group_thousands_in_a_file_with_decimal_commas():
    table = read_csv("count;price;rate\n1.200;1.234,5;1,250\n3;2\u00a0000;2\n")
    assert tuples(table) == [(1200, 1234.5, 1.25), (3, 2000, 2)]


def test_the_first_row_is_the_header():
    assert read_csv("name,2023,2024\na,1,2\n").column_names == ["name", "2023", "2024"]
    assert tuples(read_csv("a,1\n", "WITH (header = false)")) == [("a", 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k,day\n1,\n2,01/02/2024\n", "line 3.*--date-order"),
        ("a,b\n1,2\n1,2,3\n4,5\n", "line 3.*--delimiter"),
        ("a,b\n1,2\n3\n", "line 3"),
        ('a,b\n1,"open\n2,3\n', "line 2.*quote"),
        ("a,A\n1,2\n", "twice"),
        ("", "empty"),
    ],
)
def test_what_is_unclear_is_refused(text, message):
    with pytest.raises(DeltaError, match=message):
        read_csv(text)


def test_a_date_that_contradicts_the_given_order_is_refused():
    with pytest.raises(DeltaError, match="line 2: '06/21/2024' in column 'day' does not fit"):
        read_csv("day\n06/21/2024\n", "WITH (date_order = 'dmy')")


def test_sources_are_matched_by_name(path):
    Path("parts").mkdir()
    Path("parts/a.csv").write_text("id,zip\n1,01067\n")
    Path("parts/b.csv.gz").write_bytes(gzip.compress(b"ZIP;id\n10115;2\n"))
    Path("parts/_SUCCESS").touch()
    cli("import", "parts", path)
    cli("import", "parts/b*", path, "--mode", "append")
    cli("import", "-", path, "--mode", "append", input="zip,id\n1.50,3\n")
    assert rows(path) == [(1, "01067"), (2, "10115"), (2, "10115"), (3, "1.50")]


@pytest.mark.parametrize(
    ("extension", "text"), [("csv", "id,own\n{},x\n"), ("json", '{{"id": {}, "own": "x"}}')]
)
def test_the_folders_of_text_files_are_columns(path, extension, text):
    folders = ["own=y/year=2024/site=a%3Ab", "own=y/year=__HIVE_DEFAULT_PARTITION__/site=7"]
    for n, folder in enumerate(folders):
        Path("parts", folder).mkdir(parents=True)
        Path("parts", folder, f"part.{extension}").write_text(text.format(n))
    cli("import", "parts", path)
    assert rows(path) == [(0, "x", 2024, "a:b"), (1, "x", None, "7")]
    found = deltaic.sql(f"SELECT site, id FROM {extension}.`parts` WHERE year = 2024")
    assert tuples(found) == [("a:b", 0)]
    assert tuples(deltaic.sql(f"SELECT count(year) FROM {extension}.`parts`")) == [(1,)]


def test_the_empty_lines_of_a_lone_column_are_reported(path):
    # With rows of three bytes, some block ends between a return and its line feed.
    Path("in.csv").write_bytes(b"n\r\n\r\n" + b"1\r\n" * 100_000)
    notes = cli("import", "in.csv", path, "--memory-limit", "64MB", "--threads", 16).stderr
    assert "no value at all: 1\n" in notes


def test_a_name_and_a_folder_are_told_apart():
    Path("in.csv").write_text(CLEAN)
    cli("import", "in.csv", "sales")
    assert cli("sql", "SELECT count(*) AS n FROM sales").stdout == "n\n2\n"
    cli("import", "in.csv", "./sales")
    assert "./sales" in cli("read", "sales", status=2).stderr
    assert cli("read", "main.default.sales").stdout == cli("read", "./sales").stdout


def write_parquet(file, columns):
    file.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), file)


def test_conversion_rewrites_nothing(path):
    moment = datetime(2032, 2, 29, 12, 0, 0, 125000, UTC)
    write_parquet(
        path / "site=a%3Ab/year=2032/a.parquet",
        {"t": pa.array([moment], pa.timestamp("ms", "UTC"))},
    )
    write_parquet(path / "site=__HIVE_DEFAULT_PARTITION__/year=7/b", {"x": [2.0, float("nan")]})
    (path / "_SUCCESS").touch()
    before = {file: file.read_bytes() for file in files_of(path)}
    cli("convert", path)
    assert all(file.read_bytes() == content for file, content in before.items())
    where = "site = 'a:b' AND t = '2032-02-29 12:00:00.125'"
    assert rows(path, where) == [(None, moment, "a:b", 2032)]
    assert (repr(values(path, "x > 50")), len(peer_rows(path))) == ("[nan]", 3)
    assert DeltaTable(path).file_uris(file_pruning_predicate="x < 1") == []


def test_conversion_with_declared_partitions(path, lake):
    write_parquet(path / "p=07/a.parquet", {"n": pa.array([1], pa.int32())})
    write_parquet(path / "p=8/a.parquet", {"n": [2**40]})
    for _ in range(2):
        lake.sql(f"CONVERT TO DELTA parquet.`{path}` PARTITIONED BY (p INT)")
    assert (rows(path), DeltaTable(path).version()) == ([(1, 7), (2**40, 8)], 0)
    with pytest.raises(DeltaError, match="already"):
        convert_to_deltalake(path)


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [
        ("b.parquet", {"n": ["text"]}, r"'n' is string in b\.parquet"),
        ("p=1/b.parquet", {"n": [2]}, "partition columns"),
        ("b.parquet", {"t": pa.array([1], pa.timestamp("ns"))}, "nanoseconds"),
    ],
)
def test_a_failed_conversion_leaves_no_table(path, name, columns, message):
    write_parquet(path / "a.parquet", {"n": [1]})
    write_parquet(path / name, columns)
    with pytest.raises(DeltaError, match=message):
        convert_to_deltalake(path)
    assert not DeltaTable.is_deltatable(path)


def test_random_csv_across_blocks_agrees_with_python(lake):
    generator = random.Random(1)
    pieces = ["a", "é", ",", '"', "\n", "\r\n", " ", "long enough to cross a window " * 3]
    expected = [
        (n, *("x" + "".join(generator.choices(pieces, k=generator.randrange(5))) for _ in range(2)))
        for n in range(60_000)
    ]
    with open("in.csv", "w", newline="") as file:
        csv.writer(file).writerows([("n", "a", "b"), *expected])
    assert tuples(lake.sql("SELECT * FROM csv.`in.csv`")) == expected


@pytest.mark.parametrize(
    "pieces", [['5" disk', "a", '""'], ['"', ",", "\n"], ["a" * 3000, "\n", '"']]
)
def test_quotes_are_found_wherever_a_block_ends(pieces):
    generator = random.Random(4)

    def spelt(value):
        """Quotes within a field need none around it."""
        is_plain = not value.startswith('"') and not {",", "\n"} & set(value)
        return value if is_plain else '"' + value.replace('"', '""') + '"'

    expected, lines, size = [], ["n,a,b"], 0
    while size < 2_000_000:
        cells = ["".join(generator.choices(pieces, k=generator.randrange(1, 5))) for _ in range(2)]
        expected.append((len(expected), *cells))
        lines.append(",".join([str(expected[-1][0]), *map(spelt, cells)]))
        size += len(lines[-1])
    Path("in.csv").write_text("\n".join(lines))
    small_blocks = deltaic.connect(memory_limit="64MB", threads=16)
    assert tuples(small_blocks.sql("SELECT * FROM csv.`in.csv`")) == expected
