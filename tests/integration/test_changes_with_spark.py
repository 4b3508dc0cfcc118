import random
from pathlib import Path

import pytest

from deltaic import connect, convert_to_deltalake
from docs import run_examples
from model import Model, replayed
from support import ANY_RETENTION, agreed, cli, tuples, unordered


@pytest.mark.parametrize(("vectors", "partitioned"), [(False, False), (True, True)])
def test_taking_turns_at_changes(spark, lake, path, vectors, partitioned):
    table, model = f"delta.`{path}`", Model(random.Random(vectors))
    lake.sql(f"""
        CREATE TABLE {table} (id INT, part STRING, n INT) {"PARTITIONED BY (part)" * partitioned} TBLPROPERTIES (
            'delta.enableDeletionVectors' = {vectors}, 'delta.enableChangeDataFeed' = true,
            'delta.columnMapping.mode' = '{"name" if vectors else "none"}')
    """)
    steps = [model.insert, model.update, model.merge, model.delete, model.replace]
    for turn, step in enumerate(steps * 2):
        (spark if turn % 2 else lake).sql(step(table))
        assert unordered(agreed(spark, lake, f"SELECT * FROM {table}")) == unordered(model.rows)
    query = (
        f"SELECT id, part, n, _change_type, _commit_version FROM table_changes_by_path('{path}', 0)"
    )
    changes = [row[:-1] for row in agreed(spark, lake, query)]
    assert unordered(replayed([], changes)) == unordered(model.rows)


def test_spark_reads_chunks_copied_from_its_own_files(spark, lake, path):
    table = f"delta.`{path}`"
    spark.sql(f"""CREATE TABLE {table} USING delta AS SELECT id, 0 AS n, concat('s', id % 9) AS s,
        CAST(id AS DECIMAL(9,2)) AS d, id * 1.5D AS x, named_struct('a', id) AS box FROM range(0, 90000, 1, 1)""")
    lake.sql(f"UPDATE {table} SET n = 1 WHERE id % 1000 = 0")
    query = f"SELECT count(*), sum(n), sum(d), sum(x), sum(box.a) FROM {table} WHERE s = 's3' AND id > 50000"
    assert agreed(spark, lake, query)[0][0] == 4444


def test_spark_reads_the_tables_of_the_manual(spark):
    run_examples("docs/creating-tables.md")
    logs = [log for log in Path.cwd().rglob("_delta_log") if log.parent.name != "_catalog"]
    for log in logs:
        agreed(spark, connect(), f"SELECT * FROM delta.`{log.parent}`")
    assert len(logs) == 9


def test_spark_reads_awkward_headers_and_converted_folders(spark, lake, path, tmp_path):
    Path("in.csv").write_text('Net mass (kg),"a,b"\n1,x\n')
    cli("import", "in.csv", path)
    spark.sql(f"INSERT INTO delta.`{path}` VALUES (2, 'y')")
    assert len(agreed(spark, lake, f"SELECT `Net mass (kg)`, `a,b` FROM delta.`{path}`")) == 2
    folder = str(tmp_path / "parquet")
    spark.sql("SELECT id, id % 2 AS p, timestamp_seconds(id) AS t FROM range(9)").write.partitionBy(
        "p"
    ).parquet(folder)
    convert_to_deltalake(folder)
    assert (
        len(
            agreed(spark, lake, f"SELECT id, p, unix_seconds(t) FROM delta.`{folder}` WHERE id > 2")
        )
        == 6
    )


@pytest.mark.parametrize("vectors", [False, True])
def test_row_ids_last_through_changes_and_upkeep(spark, lake, path, vectors):
    table = f"delta.`{path}`"

    def tracked():
        query = f"SELECT id, _metadata.row_id, _metadata.row_commit_version FROM {table}"
        return {row[0]: row[1:] for row in tuples(spark.sql(query).toArrow())}

    lake.sql(f"""
        CREATE TABLE {table} CLUSTER BY (id) AS SELECT id, 0 AS n FROM range(6);
        ALTER TABLE {table} SET TBLPROPERTIES ('delta.enableRowTracking' = true,
            'delta.enableInCommitTimestamps' = true, 'delta.enableDeletionVectors' = {vectors})
    """)
    spark.sql(f"INSERT INTO {table} VALUES (6, 0)")
    before = tracked()
    lake.sql(f"UPDATE {table} SET n = 1 WHERE id = 2; DELETE FROM {table} WHERE id = 0")
    lake.sql(f"INSERT INTO {table} VALUES (7, 0); OPTIMIZE {table}")
    spark.sql(f"UPDATE {table} SET n = 2 WHERE id = 5")
    spark.sql(f"OPTIMIZE {table}")
    lake.sql(f"{ANY_RETENTION}; VACUUM {table} RETAIN 0 HOURS")
    after = tracked()
    assert [after[n] for n in (1, 2, 3, 4, 6)] == [
        before[1],
        (before[2][0], 3),
        before[3],
        before[4],
        before[6],
    ]
    assert len({row_id for row_id, _ in after.values()}) == 7


def test_spark_follows_alterations(spark, lake, path):
    table = f"delta.`{path}`"
    lake.sql(f"""
        CREATE TABLE {table} (id BIGINT GENERATED ALWAYS AS IDENTITY, n INT, c CHAR(3) DEFAULT 'a', old INT);
        INSERT INTO {table} (n, old) VALUES (1, 1);
        ALTER TABLE {table} SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = true);
        ALTER TABLE {table} ALTER COLUMN n TYPE BIGINT; ALTER TABLE {table} RENAME COLUMN n TO m;
        ALTER TABLE {table} DROP COLUMN old; ALTER TABLE {table} ADD CONSTRAINT positive CHECK (m > 0)
    """)
    spark.sql(f"INSERT INTO {table} (m) VALUES (5000000000)")
    lake.sql(f"INSERT INTO {table} (m, c) VALUES (3, 'b')")
    # Spark stores the default without its padding.
    tests = "c = 'a', c IN ('b    ', 'x'), c > 'a ', c <=> 'a', CASE c WHEN 'b' THEN 1 END"
    found = agreed(spark, lake, f"SELECT id, m, {tests} FROM {table} ORDER BY id")
    assert [row[1:3] for row in found] == [(1, True), (5_000_000_000, True), (3, False)]
    with pytest.raises(Exception, match="positive"):
        spark.sql(f"INSERT INTO {table} (m) VALUES (-1)")
