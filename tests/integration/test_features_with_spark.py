"""Deltaic and Spark take turns at writing, changing, optimizing and vacuuming one table."""

import random

import pytest

from model import Model
from support import agreed, unordered

SETTINGS = {
    "columnMapping": "'delta.columnMapping.mode' = 'id'",
    "deletionVectors": "'delta.enableDeletionVectors' = true",
    "changeDataFeed": "'delta.enableChangeDataFeed' = true",
    "rowTracking": "'delta.enableRowTracking' = true",
    "inCommitTimestamp": "'delta.enableInCommitTimestamps' = true",
    "typeWidening": "'delta.enableTypeWidening' = true",
    "v2Checkpoint": "'delta.checkpointPolicy' = 'v2'",
    "checkConstraints": "'delta.constraints.known' = 'id >= 0'",
    "vacuumProtocolCheck": "'delta.feature.vacuumProtocolCheck' = 'supported'",
    "checkpointProtection": "'delta.feature.checkpointProtection' = 'supported'",
    "materializePartitionColumns": "'delta.feature.materializePartitionColumns' = 'supported'",
}
CASES = {
    "all, partitioned": ("PARTITIONED BY (part)", ", ".join(SETTINGS.values())),
    "all, clustered": ("CLUSTER BY (id, n)", ", ".join(SETTINGS.values())),
    "icebergCompatV2": ("PARTITIONED BY (part)", "'delta.enableIcebergCompatV2' = true"),
}
# Each of the others alone takes minutes, so they run with `-m exhaustive`.
ALONE = [
    pytest.param(("PARTITIONED BY (part)", setting), id=name, marks=pytest.mark.exhaustive)
    for name, setting in (
        SETTINGS | {"icebergCompatV1": "'delta.enableIcebergCompatV1' = true"}
    ).items()
]


@pytest.mark.parametrize(
    "case", [*(pytest.param(case, id=name) for name, case in CASES.items()), *ALONE]
)
def test_taking_turns(spark, lake, path, case):
    table, model = f"delta.`{path}`", Model(random.Random(str(case)))
    lake.sql(f"""CREATE TABLE {table} (id INT, part STRING, n INT) {case[0]} TBLPROPERTIES ({case[1]},
        'delta.checkpointInterval' = 3, 'delta.deletedFileRetentionDuration' = 'interval 0 hours')""")
    steps = [model.insert, model.merge, "OPTIMIZE {}".format, model.update, "VACUUM {}".format]
    for turn, step in enumerate(steps * 2):
        (spark if turn % 2 else lake).sql(step(table))
        assert unordered(agreed(spark, lake, f"SELECT * FROM {table}")) == unordered(model.rows)
    assert lake.verify(path, statistics=True).problems == []


def test_variants_nested_ids_and_computed_columns(spark, lake, path, tmp_path):
    table, nested = f"delta.`{path}`", f"delta.`{tmp_path / 'nested'}`"
    lake.sql(f"""
        CREATE TABLE {table} (n INT NOT NULL, v VARIANT, twice INT GENERATED ALWAYS AS (n * 2),
            s VARCHAR(3) DEFAULT 'a');
        CREATE TABLE {nested} (m MAP<INT, ARRAY<STRUCT<a: ARRAY<INT>>>>)
            TBLPROPERTIES ('delta.enableIcebergCompatV2' = true)
    """)
    for n, engine in enumerate([lake, spark] * 2):
        engine.sql(
            f"""INSERT INTO {table} (n, v) VALUES ({n}, parse_json('{{"k": [{n}, 1.5, "é"], "a": null}}'))"""
        )
        engine.sql(f"INSERT INTO {nested} SELECT map({n}, array(named_struct('a', array(1))))")
        engine.sql(f"UPDATE {table} SET n = n + 10 WHERE variant_get(v, '$.k[0]', 'int') = {n - 1}")
        engine.sql(f"OPTIMIZE {table}")
    assert len(agreed(spark, lake, f"SELECT n, to_json(v), twice, s FROM {table}")) == 4
    assert len(agreed(spark, lake, f"SELECT * FROM {nested}")) == 4


def test_clones_compactions_and_dropped_features(spark, lake, path, tmp_path):
    table, clone = f"delta.`{path}`", f"delta.`{tmp_path / 'clone'}`"
    features = ["deletionVectors", "rowTracking", "columnMapping", "v2Checkpoint"]
    lake.sql(f"""
        CREATE TABLE {table} TBLPROPERTIES ({", ".join(SETTINGS[name] for name in features)})
            AS SELECT id FROM range(5);
        DELETE FROM {table} WHERE id = 0; DELETE FROM {table} WHERE id = 1;
        CREATE TABLE {clone} SHALLOW CLONE {table}; INSERT INTO {clone} VALUES (8)
    """)
    lake.table(path).compact_logs(1, 2)
    assert len(agreed(spark, lake, f"SELECT * FROM {table}")) == 3
    spark.sql(f"INSERT INTO {clone} VALUES (9)")
    assert len(agreed(spark, lake, f"SELECT * FROM {clone}")) == 5
    assert spark.sql(f"SELECT DISTINCT _metadata.row_id FROM {clone}").count() == 5
    for name in features:
        lake.sql(f"ALTER TABLE {table} DROP FEATURE {name}")
    spark.sql(f"INSERT INTO {table} VALUES (9)")
    assert len(agreed(spark, lake, f"SELECT * FROM {table}")) == 4
    assert lake.table(path).protocol().min_reader_version == 1
