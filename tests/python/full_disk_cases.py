"""Each kind of write and spill meets a full disk. test_crashes.py runs these where they may mount."""

import itertools
import os
import subprocess

import deltalake
import pyarrow as pa
import pytest

import deltaic
from deltaic.exceptions import DeltaError
from support import cli, files_of, peer_rows, rows, unordered

PAGE = os.sysconf("SC_PAGESIZE")
CAUSE = "No space left on device"


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", folder], check=True)
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def leave_free(disk, pages):
    ballast = disk / "ballast"
    ballast.write_bytes(b"")
    ballast.write_bytes(bytes((os.statvfs(disk).f_bavail - pages) * PAGE))


def make_table(lake, name, properties):
    """Its next commit is due a checkpoint."""
    numbers = "SELECT id AS n, id % 2 AS p, id * 7919 % 10007 AS v FROM range"
    lake.sql(f"""
        CREATE TABLE {name} PARTITIONED BY (p)
        TBLPROPERTIES (delta.checkpointInterval = 3 {properties}) AS {numbers}(1000);
        INSERT INTO {name} {numbers}(1000, 2000);
        DELETE FROM {name} WHERE n = 0""")
    return lake.table(name).table_uri.removeprefix("file://")


def fail_until_there_is_room(disk, table, write):
    """Gives `write` one more page each time, so that each file of it is once the one to fail."""
    before, files = unordered(peer_rows(table)), files_of(disk)
    for pages in itertools.count():
        leave_free(disk, pages)
        try:
            write()
            break
        except (DeltaError, OSError) as error:
            assert CAUSE in str(error)  # noqa: PT017
        assert unordered(peer_rows(table)) == before
        assert set(files_of(disk)) == {*files, disk / "ballast"}
    assert pages > 0
    (disk / "ballast").unlink()
    cli("verify", "--statistics", table)


CHANGES = [
    "DELETE FROM {t} WHERE n % 5 = 0",
    "UPDATE {t} SET v = -v WHERE n % 5 = 0",
    "MERGE INTO {t} t USING (SELECT id * 3 AS n, 0L AS p, id AS v FROM range(900)) s ON t.n = s.n"
    " WHEN MATCHED THEN UPDATE SET v = s.v WHEN NOT MATCHED THEN INSERT *",
    "INSERT INTO {t} REPLACE WHERE n < 500 SELECT id, id % 2, id FROM range(500)",
]
OTHER_WRITES = [
    "INSERT INTO {t} SELECT id, id % 3, id FROM range(2000)",
    "INSERT OVERWRITE {t} SELECT id, id % 3, id FROM range(2000)",
    "OPTIMIZE {t}",
    "OPTIMIZE {t} ZORDER BY (n, v)",
    "ALTER TABLE {t} ADD COLUMN w INT",
    "RESTORE {t} TO VERSION AS OF 0",
    "CREATE TABLE {t}_copy AS SELECT * FROM {t}",
    "CREATE TABLE {t}_copy DEEP CLONE {t}",
]
FEATURES = ", delta.enableDeletionVectors = true, delta.enableChangeDataFeed = true"


@pytest.mark.parametrize(
    ("statement", "properties"),
    [(one, "") for one in CHANGES + OTHER_WRITES] + [(one, FEATURES) for one in CHANGES],
)
def test_a_statement(disk, lake, statement, properties):
    small = deltaic.connect(disk / "warehouse")
    table, twin = make_table(small, "t", properties), make_table(lake, "t", properties)
    fail_until_there_is_room(disk, table, lambda: small.sql(statement.format(t="t")))
    lake.sql(statement.format(t="t"))
    assert unordered(peer_rows(table)) == unordered(rows(twin))
    if "_copy" in statement:
        assert small.table("t_copy").count() == 1999
    small.sql("INSERT INTO t (n, p) VALUES (-1, 0)")
    assert len(peer_rows(table)) == len(rows(twin)) + 1


@pytest.mark.parametrize("upkeep", ["checkpoint", "compaction"])
def test_upkeep_of_the_log(disk, upkeep):
    table = make_table(deltaic.connect(disk / "warehouse"), "t", "")
    handle = deltaic.DeltaTable(table)
    write = (
        handle.create_checkpoint if upkeep == "checkpoint" else lambda: handle.compact_logs(0, 2)
    )
    for pages in range(12):
        leave_free(disk, pages)
        try:
            write()
        except (DeltaError, OSError) as error:
            assert CAUSE in str(error)  # noqa: PT017
        else:
            assert pages > 0
        assert len(peer_rows(table)) == 1999
    assert any(upkeep[:7] in file.name for file in files_of(table))
    cli("verify", table)


def test_a_vacuum_deletes_nothing_that_it_could_not_announce(disk):
    table = make_table(deltaic.connect(disk / "warehouse"), "t", "")
    handle = deltaic.DeltaTable(table)
    options = {"retention_hours": 0, "enforce_retention_duration": False, "dry_run": False}
    fail_until_there_is_room(disk, table, lambda: handle.vacuum(**options))
    assert len(peer_rows(table)) == 1999
    assert handle.vacuum(**options) == []


WIDE = "SELECT id AS n, id % 300 AS p, repeat(md5(string(id)), 8) AS v FROM range(150000)"
SPILLS = {
    "partitions": f"INSERT INTO t {WIDE}",
    "merge source": f"MERGE INTO t USING ({WIDE}) s ON t.n = s.n WHEN MATCHED THEN UPDATE SET *",
    "sort": f"INSERT INTO t SELECT n, 0L, v FROM ({WIDE}) ORDER BY v",
}


@pytest.mark.parametrize("spill", SPILLS)
def test_a_spill(disk, monkeypatch, spill):
    monkeypatch.setenv("TMPDIR", str(disk))
    # Settings of its own, since an engine keeps the temporary folder that it started with.
    lake = deltaic.connect(memory_limit=f"{96 + list(SPILLS).index(spill)}MB", threads=1)
    lake.write(pa.table({"n": [1], "p": [1], "v": ["one"]}), "t", partition_by="p")
    table = lake.table("t").table_uri.removeprefix("file://")
    files = files_of(table)
    with pytest.raises(DeltaError, match=CAUSE) as failure:
        lake.sql(SPILLS[spill])
    assert "TMPDIR" in str(failure.value) or str(disk) in str(failure.value)
    del failure
    assert list(disk.iterdir()) == []
    assert files_of(table) == files
    assert peer_rows(table) == [(1, 1, "one")]

    subprocess.run(["mount", "-o", "remount,size=512m", disk], check=True)
    lake.sql(SPILLS[spill])
    cli("verify", table)
    peer = deltalake.DeltaTable(table).scan().read_all()
    assert peer.num_rows == (1 if spill == "merge source" else 150_001)


def test_the_spill_of_a_z_order(disk, path):
    """It spills even to a disk that has little room, once its share of the memory is used."""
    deltaic.sql(f"CREATE TABLE delta.`{path}` AS {WIDE}")
    files = files_of(path)
    command = ["--memory-limit", "64MB", "sql", f"OPTIMIZE delta.`{path}` ZORDER BY (p, v)"]
    small_scratch = os.environ | {"TMPDIR": str(disk)}
    assert CAUSE in cli(*command, status=1, env=small_scratch).stderr
    assert (list(disk.iterdir()), files_of(path)) == ([], files)
    subprocess.run(["mount", "-o", "remount,size=512m", disk], check=True)
    cli(*command, env=small_scratch)
    assert deltalake.DeltaTable(path).scan().read_all().num_rows == 150_000


def test_the_copy_of_a_pipe(disk, path):
    text = "n\n" + "123456789\n" * 400_000
    command = ["import", "-", path]
    result = cli(*command, status=1, input=text, env=os.environ | {"TMPDIR": str(disk)})
    assert f"(TMPDIR): {CAUSE}" in result.stderr
    assert (list(disk.iterdir()), path.exists()) == ([], False)
    cli(*command, input=text)
    assert len(peer_rows(path)) == 400_000


def test_an_export_keeps_the_file_that_it_would_replace(disk):
    target = disk / "out.parquet"
    target.write_text("earlier")
    assert CAUSE in cli("sql", WIDE, "-o", target, status=1).stderr
    assert (files_of(disk), target.read_text()) == ([target], "earlier")
