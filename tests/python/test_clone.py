import shutil

import pytest

from deltaic import DeltaTable
from deltaic.exceptions import DeltaError
from support import ANY_RETENTION, cli, files_of, folder_of, peer_rows, tuples, values


def numbers(lake, table):
    return [n for (n,) in tuples(lake.sql(f"SELECT n FROM {table} ORDER BY n"))]


@pytest.fixture(autouse=True)
def _source(lake):
    lake.sql("""
        CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES ('delta.enableDeletionVectors' = true)
        AS SELECT id AS n, if(id < 2, 'a: b', '50%') AS p FROM range(4);
        DELETE FROM t WHERE n = 0
    """)


@pytest.mark.parametrize("kind", ["SHALLOW", "DEEP"])
def test_a_clone_goes_its_own_way(lake, kind):
    lake.sql(f"CREATE TABLE c {kind} CLONE t TBLPROPERTIES ('owner' = 'me')")
    lake.sql(f"CREATE TABLE early {kind} CLONE t VERSION AS OF 0")
    lake.sql("DELETE FROM c WHERE n = 2; INSERT INTO t VALUES (9, 'z')")
    assert [numbers(lake, name) for name in ("t", "c", "early")] == [
        [1, 2, 3, 9],
        [1, 3],
        [0, 1, 2, 3],
    ]
    assert lake.table("c").metadata().configuration["owner"] == "me"
    assert lake.table("c").metadata().id != lake.table("t").metadata().id
    lake.sql(f"{ANY_RETENTION}; OPTIMIZE c; VACUUM c RETAIN 0 HOURS; DROP TABLE early")
    lake.sql(f"CREATE OR REPLACE TABLE c {kind} CLONE t")
    assert numbers(lake, "c") == numbers(lake, "t") == [1, 2, 3, 9]
    assert lake.verify("c", statistics=True).problems == []
    with pytest.raises(DeltaError, match="already exists"):
        lake.clone("t", "c")


def test_a_deep_clone_needs_nothing_of_its_source(lake, path):
    lake.clone("t", "shallow", shallow=True)
    cli("--warehouse", "warehouse", "clone", "shallow", path)
    shutil.rmtree("warehouse")
    assert sorted(row[0] for row in peer_rows(path)) == values(path) == [1, 2, 3]


def test_nothing_deletes_the_files_of_a_shallow_clone(lake):
    lake.sql("CREATE TABLE c SHALLOW CLONE t; CREATE TABLE cc SHALLOW CLONE c; TRUNCATE TABLE t")
    lake.sql("INSERT INTO t VALUES (7, 'own'); TRUNCATE TABLE t")
    source = folder_of(lake, "t")
    deleted = DeltaTable(source).vacuum(0, False, False, full=True)
    assert [name.split("/")[0] for name in deleted] == ["p=own"]
    for dropped in ("t", "c"):
        lake.sql(f"DROP TABLE {dropped}")
        assert numbers(lake, "cc") == [1, 2, 3]
    lake.sql("DROP TABLE cc")
    assert {file.relative_to(source.parent).parts[0] for file in files_of(source.parent)} == {
        "_catalog"
    }
