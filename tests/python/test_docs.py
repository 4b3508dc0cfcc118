import re

import pytest

import deltaic
from docs import run_examples
from support import ROOT, tuples


@pytest.mark.parametrize(
    "page", ["README.md", "docs/sql.md", "docs/programming.md", "docs/upkeep.md", "docs/engines.md"]
)
def test_examples_run(page):
    assert run_examples(page) > 0


def test_creating_tables():
    run_examples("docs/creating-tables.md")
    names = [row[1] for row in tuples(deltaic.sql("SHOW TABLES"))]
    assert names == [
        "adopted",
        "orders",
        "orders_2026",
        "students",
        "table1",
        "table2",
        "testtable1",
    ]
    assert tuples(deltaic.sql("SELECT order_id FROM orders_2026")) == [(2,)]


def test_changing_rows():
    run_examples("docs/changing-rows.md")
    assert tuples(deltaic.sql("SELECT * FROM stock ORDER BY 1")) == [("rice", 3), ("tea", 14)]
    assert deltaic.DeltaTable("stock_log").transaction_version("copy") == 4


def test_the_feature_matrix_is_the_feature_table():
    source = (ROOT / "src/protocol/features.cc").read_text()
    cells = {"Write": "yes | yes", "Read": "yes | no", "None": "no | no"}
    features = re.findall(r'\{"([\w-]+)", (Write|Read|None)', source)
    expected = [f"| `{name}` | {cells[support]} |" for name, support in features]
    assert (
        re.findall(r"^\| `.*", (ROOT / "docs/table-features.md").read_text(), re.MULTILINE)
        == expected
    )
