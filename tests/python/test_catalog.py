import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pyarrow as pa
import pytest

import deltaic
from deltaic.exceptions import DeltaError, TableNotFoundError
from support import append, cli, edit_actions, files_of, folder_of, python_command, tuples, values


def names(lake, statement="SHOW TABLES"):
    return [row[min(1, len(row) - 1)] for row in tuples(lake.sql(statement))]


def test_the_warehouse_is_made_at_the_first_write(lake):
    assert (names(lake), names(lake, "SHOW CATALOGS")) == ([], ["main"])
    assert not Path("warehouse").exists()


def test_catalogs_and_schemas(lake):
    lake.sql("CREATE CATALOG dev; USE CATALOG dev; CREATE SCHEMA sales; USE sales")
    lake.sql("CREATE TABLE Orders AS SELECT 1 AS n; USE main.default")
    assert names(lake, "SHOW SCHEMAS IN dev") == ["default", "sales"]
    assert names(lake, "SHOW TABLES IN dev.sales LIKE 'ord*|x'") == ["orders"]
    assert tuples(lake.sql("SELECT orders.n FROM DEV.sales.orders")) == [(1,)]
    with pytest.raises(TableNotFoundError, match="Did you mean 'orders'"):
        lake.table("dev.sales.order")
    with pytest.raises(DeltaError, match="CASCADE"):
        lake.sql("DROP SCHEMA dev.sales")
    folder = folder_of(lake, "dev.sales.orders")
    lake.sql("DROP CATALOG dev CASCADE; DROP SCHEMA IF EXISTS none")
    assert (names(lake, "SHOW CATALOGS"), folder.exists()) == (["main"], False)


def test_a_drop_deletes_only_a_managed_tables_files(lake, path):
    lake.sql(
        f"CREATE TABLE own AS SELECT 1 AS n; CREATE TABLE other LOCATION '{path}' AS SELECT 2 AS n"
    )
    own, before = folder_of(lake, "own"), files_of(path)
    append(own / "guest", {"n": [3]})
    (own / "link").symlink_to(path)
    lake.sql("DROP TABLE own; DROP TABLE other")
    assert (names(lake), files_of(path)) == ([], before)
    assert [file.name for file in own.iterdir()] == ["guest"]
    assert values(own / "guest") == [3]


def test_a_location_is_adopted_if_it_agrees(lake, path):
    append(path, {"n": [1]})
    lake.sql(f"CREATE TABLE a LOCATION '{path}'; CREATE TABLE b (N BIGINT) LOCATION '{path}'")
    assert tuples(lake.sql("SELECT * FROM a JOIN b USING (n)")) == [(1,)]
    for tail in (f"(n INT) LOCATION '{path}'", f"LOCATION '{path}' AS SELECT 1L AS n"):
        with pytest.raises(DeltaError, match=str(path)):
            lake.sql(f"CREATE TABLE c {tail}")
    assert (names(lake), lake.table("a").version()) == (["a", "b"], 0)


def test_a_location_cannot_overlap_a_managed_table(lake, tmp_path):
    lake.sql("CREATE TABLE own (n INT)")
    own = folder_of(lake, "own")
    Path("alias").symlink_to(own)
    for location in (own, own / "inside", own.parent, tmp_path, "alias/x", "warehouse/_catalog"):
        with pytest.raises(DeltaError, match="overlaps"):
            lake.sql(f"CREATE TABLE other (n INT) LOCATION '{location}'")


def test_a_rename_moves_nothing(lake):
    lake.sql("CREATE TABLE a AS SELECT 1 AS n; CREATE TABLE b (n INT)")
    folder = folder_of(lake, "a")
    with pytest.raises(DeltaError, match="already exists"):
        lake.sql("ALTER TABLE a RENAME TO b")
    lake.sql("ALTER TABLE a RENAME TO `../odd name`")
    assert (names(lake), folder_of(lake, "`../odd name`")) == (["../odd name", "b"], folder)


def test_temporary_views(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE TEMP VIEW v (m) AS SELECT n + 1 FROM t")
    lake.sql("INSERT INTO t VALUES (5)")
    assert tuples(lake.sql("SELECT sum(a.m * b.m) FROM v a, v b")) == [(64,)]
    assert tuples(lake.sql("DESCRIBE v")) == [("m", "int", None)]
    assert names(deltaic.connect("warehouse")) == ["t"]
    with pytest.raises(DeltaError, match="refers to itself"):
        lake.sql("CREATE OR REPLACE TEMP VIEW v AS SELECT * FROM v; SELECT * FROM v")
    lake.sql("DROP VIEW v")
    assert names(lake) == ["t"]


def test_a_moved_warehouse_opens(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    shutil.move("warehouse", "moved")
    assert cli("--warehouse", "moved", "read", "t").stdout == "n\n1\n"


def test_a_later_format_is_refused(lake):
    lake.sql("CREATE TABLE t (n INT)")
    later = {"deltaic.catalog.formatVersion": "2"}
    edit_actions(
        "warehouse/_catalog", 0, "metaData", lambda action: action.update(configuration=later)
    )
    with pytest.raises(DeltaError, match="format 2"):
        names(lake)


def test_a_failed_creation_leaves_nothing(lake):
    with pytest.raises(DeltaError, match="Division by zero"):
        lake.sql("CREATE TABLE t AS SELECT 1 / (id - 2500000) AS x FROM range(3000000)")
    assert (names(lake), files_of("warehouse")) == ([], [])


def test_processes_share_a_warehouse(lake):
    code = """
        import sys, deltaic
        lake, me, won = deltaic.connect("warehouse"), int(sys.argv[1]), []
        for i in range(8):
            lake.write(lake.sql(f"SELECT {me} AS n"), f"shared{i}", mode="append")
            try:
                lake.sql(f"CREATE TABLE only{i} AS SELECT {me} AS n")
                won.append(i)
            except deltaic.exceptions.DeltaError as error:
                assert "already exists" in str(error), error
        print(won)
    """
    workers = [
        subprocess.Popen(python_command(code, me), stdout=subprocess.PIPE) for me in range(4)
    ]
    wins = [json.loads(worker.communicate(timeout=120)[0]) for worker in workers]
    for i in range(8):
        assert tuples(lake.table(f"only{i}").scan()) == [(me,) for me in range(4) if i in wins[me]]
        assert sorted(tuples(lake.table(f"shared{i}").scan())) == [(0,), (1,), (2,), (3,)]
    assert len(list(Path("warehouse").iterdir())) == 17


def test_a_crash_leaves_whole_tables(lake):
    code = """
        import itertools, sys, deltaic
        lake = deltaic.connect("warehouse")
        for i in itertools.count():
            lake.sql(f"CREATE TABLE t{sys.argv[1]}_{i} AS SELECT * FROM range(1000)")
            print(flush=True)
    """
    for attempt in range(8):
        worker = subprocess.Popen(python_command(code, attempt), stdout=subprocess.PIPE)
        worker.stdout.readline()
        time.sleep(attempt * 0.0013)
        worker.send_signal(signal.SIGKILL)
        worker.communicate()
    assert {lake.table(name).scan().read_all().num_rows for name in names(lake)} == {1000}


def test_write_modes(lake):
    for mode, n in (("errorifexists", 1), ("ignore", 2), ("append", 3), ("overwrite", 4)):
        lake.write(pa.table({"n": [n]}), "main.default.t", mode=mode)
    assert [sorted(tuples(lake.table("t", v).scan())) for v in (1, 2)] == [[(1,), (3,)], [(4,)]]
    with pytest.raises(DeltaError, match="already exists"):
        lake.write(pa.table({"n": [5]}), "t")
