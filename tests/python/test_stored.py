"""A warehouse that an earlier version wrote must open whole, and take changes."""

import shutil
from datetime import date
from decimal import Decimal

import pytest

import deltaic
from deltaic.exceptions import DeltaError
from support import ROOT, cli, tuples


def test_a_warehouse_of_format_1():
    lake = deltaic.connect(shutil.copytree(ROOT / "tests/fixtures/warehouse-1", "moved"))

    def query(sql):
        return tuples(lake.sql(sql))

    assert query("SHOW SCHEMAS") == [("default",), ("shop",)]
    day = date(2026, 1, 1)
    orders = "SELECT id, total, day, state FROM shop.orders {} ORDER BY id"
    assert query(orders.format("")) == [(1, Decimal("1.5"), day, "open"), (3, 300, day, "paid")]
    assert [row[1] for row in query(orders.format("VERSION AS OF 1"))] == [Decimal("1.5"), 20, 300]
    assert query("SELECT id, _change_type FROM table_changes('shop.orders', 2) ORDER BY ALL") == [
        (2, "delete"),
        (3, "update_postimage"),
        (3, "update_preimage"),
    ]
    assert query("SELECT number, body.tags, to_json(extra) FROM `old notes`") == [
        (1, ["a", "b"], '{"k":[1]}')
    ]

    lake.sql("INSERT INTO shop.orders (total, placed) VALUES (4, '2026-01-01')")
    assert query(orders.format(""))[-1] == (4, 4, day, "open")
    with pytest.raises(DeltaError, match="positive"):
        lake.sql("UPDATE shop.orders SET total = 0")
    for table in ("shop.orders", "`old notes`"):
        cli("--warehouse", "moved", "verify", table, "--statistics")
    lake.sql("DROP TABLE `old notes`")
    assert query("SHOW TABLES") == []
