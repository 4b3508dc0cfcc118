import random
from pathlib import Path

import pytest
from model import Model, replayed
from support import cli, tuples, unordered

from deltaic import convert_to_deltalake


def agreed(spark, lake, query):
    ours = tuples(lake.sql(query))
    assert unordered(ours) == unordered(tuples(spark.sql(query).toArrow())), query
    return ours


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
    query = f"SELECT id, part, n, _change_type, _commit_version FROM table_changes_by_path('{path}', 0)"
    changes = [row[:-1] for row in agreed(spark, lake, query)]
    assert unordered(replayed([], changes)) == unordered(model.rows)


def test_spark_reads_chunks_copied_from_its_own_files(spark, lake, path):
    table = f"delta.`{path}`"
    spark.sql(f"""CREATE TABLE {table} USING delta AS SELECT id, 0 AS n, concat('s', id % 9) AS s,
        CAST(id AS DECIMAL(9,2)) AS d, id * 1.5D AS x, named_struct('a', id) AS box FROM range(0, 90000, 1, 1)""")
    lake.sql(f"UPDATE {table} SET n = 1 WHERE id % 1000 = 0")
    query = f"SELECT count(*), sum(n), sum(d), sum(x), sum(box.a) FROM {table} WHERE s = 's3' AND id > 50000"
    assert agreed(spark, lake, query)[0][0] == 4444


def test_spark_reads_awkward_headers_and_converted_folders(spark, lake, path, tmp_path):
    Path("in.csv").write_text('Net mass (kg),"a,b"\n1,x\n')
    cli("import", "in.csv", path)
    spark.sql(f"INSERT INTO delta.`{path}` VALUES (2, 'y')")
    assert len(agreed(spark, lake, f"SELECT `Net mass (kg)`, `a,b` FROM delta.`{path}`")) == 2
    folder = str(tmp_path / "parquet")
    spark.sql("SELECT id, id % 2 AS p, timestamp_seconds(id) AS t FROM range(9)").write.partitionBy("p").parquet(folder)
    convert_to_deltalake(folder)
    assert len(agreed(spark, lake, f"SELECT id, p, unix_seconds(t) FROM delta.`{folder}` WHERE id > 2")) == 6
