import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deltaic import DeltaTable, Schema
from deltaic.exceptions import DeltaError, DeltaProtocolError
from deltaic.transaction import AddAction, RemoveAction, create_table_with_add_actions
from support import actions, append, commit, definition, entry, peer_rows, rows, tuples, values


def checksum(path, version):
    return json.loads(entry(path, version).with_suffix(".crc").read_text())


def test_checksums_follow_the_table_and_resume_at_a_checkpoint(path):
    properties = {"delta.checkpointInterval": "4", "delta.enableInCommitTimestamps": "true"}
    append(path, {"n": [1, 2]}, configuration=properties)
    stale = DeltaTable(path)
    DeltaTable(path).delete("n = 1")
    append(stale, {"n": [3]})
    sizes = DeltaTable(path).get_add_actions().column("size_bytes").to_pylist()
    sums = checksum(path, 2)
    assert (sums["numFiles"], sums["tableSizeBytes"]) == (2, sum(sizes))
    assert sums["inCommitTimestampOpt"] == actions(path, 2, "commitInfo")[0]["inCommitTimestamp"]
    entry(path, 2).with_suffix(".crc").write_text("")
    for n in (4, 5, 6):
        append(path, {"n": [n]})
    assert not entry(path, 3).with_suffix(".crc").exists()
    assert checksum(path, 5)["numFiles"] == 5


def test_v2_checkpoints_keep_files_in_sidecars(path):
    for n in range(3):
        append(
            path,
            {"n": [n]},
            configuration={"delta.checkpointPolicy": "v2", "delta.checkpointInterval": "2"},
        )
    (sidecar,) = path.glob("_delta_log/_sidecars/*")
    assert pq.read_table(sidecar).column_names == ["add", "remove"]
    for file in [*path.glob("_delta_log/*.crc"), entry(path, 0), entry(path, 1)]:
        file.unlink()
    assert values(path) == sorted(n for (n,) in peer_rows(path)) == [0, 1, 2]


def test_a_compaction_is_the_net_effect(path):
    for n, mode in enumerate(["append", "overwrite", "overwrite", "append"]):
        append(path, {"n": [n]}, mode=mode)
    DeltaTable(path).compact_logs(1, 3)
    assert sorted(peer_rows(path)) == [(2,), (3,)]
    for version in (1, 2):
        entry(path, version).unlink()
    assert values(path) == [2, 3]


def test_iceberg_compatible_files_have_ids_and_partition_columns(lake):
    lake.sql("""
        CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES ('delta.enableIcebergCompatV2' = true)
        AS SELECT 'x' AS p, map(1, array(2)) AS m
    """)
    stored = pq.ParquetFile(lake.table("t").file_uris()[0])
    assert [
        line.split("field_id=")[1].split()[0]
        for line in str(stored.schema).splitlines()
        if "field_id" in line
    ] == ["-1", "2", "-1", "3", "4", "-1", "5", "1"]
    assert stored.read().column(1).to_pylist() == ["x"]


@pytest.mark.parametrize(
    ("version", "statement", "message"),
    [
        (1, "ALTER TABLE t ADD COLUMN a ARRAY<INT>", "which is array"),
        (2, "ALTER TABLE t ADD COLUMN v VARIANT", "which is variant"),
        (
            2,
            "ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = true)",
            "deletion vectors",
        ),
        (2, "ALTER TABLE t ALTER COLUMN n TYPE DOUBLE", "cannot widen"),
        (2, "ALTER TABLE t DROP FEATURE columnMapping", "needs column mapping"),
        (
            2,
            "ALTER TABLE t SET TBLPROPERTIES ('delta.universalFormat.enabledFormats' = 'iceberg')",
            "UniForm",
        ),
        (
            2,
            "ALTER TABLE t SET TBLPROPERTIES ('delta.enableIcebergCompatV3' = true)",
            "icebergCompatV3",
        ),
    ],
)
def test_iceberg_rules(lake, version, statement, message):
    lake.sql(
        f"CREATE TABLE t (n INT) TBLPROPERTIES ('delta.enableIcebergCompatV{version}' = true,"
        "'delta.enableTypeWidening' = true)"
    )
    with pytest.raises(DeltaError, match=message):
        lake.sql(statement)


@pytest.fixture
def collated(lake, path):
    protocol, metadata = definition({"n": "long", "s": "string"}, [], ["collations"])
    schema = json.loads(metadata["metaData"]["schemaString"])
    schema["fields"][1]["metadata"] = {"__COLLATIONS": {"s": "spark.UTF8_LCASE"}}
    metadata["metaData"]["schemaString"] = json.dumps(schema)
    commit(path, 0, protocol, metadata)
    lake.sql(
        f"CREATE TABLE t LOCATION '{path}'; INSERT INTO t VALUES (1, 'a'), (2, 'A'), (3, NULL)"
    )
    return lake


def test_a_collated_table_stays_writable(collated, path):
    collated.sql("""
        UPDATE t SET s = s || '!' WHERE n = 1; DELETE FROM t WHERE n > 2;
        MERGE INTO t USING (SELECT 2 AS n, 'B' AS s) u ON t.n = u.n WHEN MATCHED THEN UPDATE SET *; OPTIMIZE t
    """)
    assert tuples(collated.sql("SELECT s, length(s) FROM t ORDER BY n")) == [("a!", 2), ("B", 1)]
    assert "UTF8_LCASE" in DeltaTable(path).schema().to_json()


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM t WHERE s = 'a'",
        "UPDATE t SET n = 0 WHERE s LIKE '%a'",
        "MERGE INTO t USING (SELECT 'a' AS k) u ON s = k WHEN MATCHED THEN DELETE",
        "ALTER TABLE t ADD CONSTRAINT c CHECK (s <> 'b')",
        "SELECT count(DISTINCT s) FROM t",
        "SELECT max(s) FROM t",
        "SELECT s FROM t GROUP BY 1",
        "SELECT * FROM t ORDER BY 2",
        "SELECT DISTINCT * FROM t",
        "SELECT * FROM (SELECT s || '' AS other FROM t) WHERE other > 'a'",
        "WITH c(x, y) AS (SELECT * FROM t) SELECT rank() OVER (ORDER BY y) FROM c",
        "SELECT 'a' IN (SELECT s FROM t)",
        "SELECT 1 FROM t JOIN t u USING (s)",
    ],
)
def test_a_comparison_under_a_collation_is_refused(collated, statement):
    with pytest.raises(DeltaProtocolError, match="collation"):
        collated.sql(statement).read_all()


def test_variants_are_written_and_taken_apart(lake):
    lake.sql("""
        CREATE TABLE t (n INT, v VARIANT);
        INSERT INTO t VALUES (1, parse_json('{"b": [1, 2.50], "a": "x"}')), (2, NULL), (3, try_parse_json('{'));
        UPDATE t SET v = variant_get(parse_json('[{"a": 7}]'), '$[0]') WHERE n = 2; OPTIMIZE t
    """)
    query = "SELECT to_json(v), variant_get(v, '$.b[1]', 'double'), try_variant_get(v, '$.a', 'int') FROM t ORDER BY n"
    assert tuples(lake.sql(query)) == [
        ('{"a":"x","b":[1,2.5]}', 2.5, None),
        ('{"a":7}', None, 7),
        (None, None, None),
    ]
    assert lake.table("t").protocol().reader_features == ["variantType"]


def test_a_schema_merge_widens_only_with_the_feature(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n, array(1Y) AS a")
    wide = pa.table({"n": [2**40], "a": [[300]]})
    with pytest.raises(DeltaError, match="'n'"):
        lake.write(wide, "t", mode="append", schema_mode="merge")
    lake.sql("ALTER TABLE t SET TBLPROPERTIES ('delta.enableTypeWidening' = true)")
    lake.write(wide, "t", mode="append", schema_mode="merge")
    assert tuples(lake.sql("SELECT * FROM t ORDER BY n")) == [(1, [1]), (2**40, [300])]


@pytest.mark.parametrize(
    ("feature", "setting", "protocol"),
    [
        ("changeDataFeed", "'delta.enableChangeDataFeed' = true", (1, 7)),
        ("inCommitTimestamp", "'delta.enableInCommitTimestamps' = true", (1, 2)),
        ("rowTracking", "'delta.enableRowTracking' = true", (1, 7)),
        ("deletionVectors", "'delta.enableDeletionVectors' = true", (1, 7)),
        ("columnMapping", "'delta.columnMapping.mode' = 'id'", (1, 7)),
        ("typeWidening", "'delta.enableTypeWidening' = true", (1, 7)),
        ("v2Checkpoint", "'delta.checkpointPolicy' = 'v2'", (1, 7)),
    ],
)
def test_a_dropped_feature_leaves_no_trace(lake, path, feature, setting, protocol):
    table = f"delta.`{path}`"
    lake.sql(f"""
        CREATE TABLE {table} PARTITIONED BY (p) TBLPROPERTIES ({setting})
            AS SELECT CAST(id AS INT) n, 'x' p FROM range(3);
        DELETE FROM {table} WHERE n = 0
    """)
    if feature == "typeWidening":
        lake.sql(f"ALTER TABLE {table} ALTER COLUMN n TYPE BIGINT")
    lake.sql(f"ALTER TABLE {table} DROP FEATURE {feature}")
    after = DeltaTable(path)
    assert after.protocol()[:2] == protocol
    assert feature not in (after.protocol().writer_features or [])
    assert "delta." not in after.schema().to_json()
    assert sorted(peer_rows(path)) == rows(path) == [(1, "x"), (2, "x")]
    assert values(path, version=0) == [0, 1, 2]
    assert lake.verify(path).problems == []


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        ("checkConstraints", "constraint uses it"),
        ("domainMetadata", "another feature"),
        ("clusterin", "Did you mean"),
        ("checkpointProtection TRUNCATE HISTORY", "still has protected"),
    ],
)
def test_a_feature_in_use_is_not_dropped(lake, feature, message):
    lake.sql("""
        CREATE TABLE t (n INT, CONSTRAINT c CHECK (n > 0)) CLUSTER BY (n)
            TBLPROPERTIES ('delta.enableDeletionVectors' = true);
        ALTER TABLE t DROP FEATURE deletionVectors
    """)
    with pytest.raises(DeltaError, match=message):
        lake.sql(f"ALTER TABLE t DROP FEATURE {feature}")


def test_auto_compaction(path):
    for n in range(51):
        append(path, {"n": [n]}, configuration={"delta.autoOptimize.autoCompact": "true"})
    assert (len(DeltaTable(path).file_uris()), values(path)) == (2, list(range(51)))


def test_manifests(lake, path):
    append(
        path,
        {"n": [1, 2, 3], "p": ["a", "b", "b"]},
        partition_by="p",
        configuration={"delta.enableDeletionVectors": "true"},
    )
    table = DeltaTable(path)
    table.generate()
    table.delete("n < 3")
    with pytest.raises(DeltaError, match="deleted rows"):
        table.generate()
    lake.sql(
        f"REORG TABLE delta.`{path}` APPLY (PURGE); GENERATE symlink_format_manifest FOR TABLE delta.`{path}`"
    )
    (manifest,) = path.glob("_symlink_format_manifest/*/manifest")
    assert (manifest.parent.name, manifest.read_text()) == (
        "p=b",
        f"file:{DeltaTable(path).file_uris()[0]}\n",
    )


def test_files_of_another_writer_are_committed(path):
    def written(name, n, p):
        path.mkdir(exist_ok=True)
        pq.write_table(pa.table({"n": [n]}), path / name)
        return AddAction(name, (path / name).stat().st_size, {"p": p}, 0, True, "")

    schema = Schema.from_arrow(pa.schema({"n": pa.int64(), "p": pa.string()}))
    create_table_with_add_actions(
        path, schema, [written("a 1%", 1, "a"), written("b", 2, "b")], partition_by="p"
    )
    table = DeltaTable(path)
    table.create_write_transaction(
        [written("c", 3, "b")], "overwrite", schema, "p", [("p", "=", "b")]
    )
    assert sorted(peer_rows(path)) == [(1, "a"), (3, "b")]
    table.create_write_transaction([RemoveAction("a 1%", True, 0)], "append", schema)
    table.alter.add_constraint({"positive": "n > 0"})
    with pytest.raises(DeltaError, match="positive"):
        table.create_write_transaction([written("d", -1, "b")], "append", schema)
    assert values(path) == [3]


def test_a_feature_is_honoured_in_any_letter_case(path):
    commit(path, 0, *definition({"n": "long"}, [], ["RowTracking", "domainmetadata"]))
    append(path, {"n": [1]})
    assert actions(path, 1, "add")[0]["baseRowId"] == 0


@pytest.mark.parametrize("value", ["false", "disabled"])
def test_a_feature_is_not_added_by_a_request_against_it(lake, value):
    lake.sql("CREATE TABLE t (n INT)")
    with pytest.raises(DeltaError, match="must be 'supported'"):
        lake.sql(f"ALTER TABLE t SET TBLPROPERTIES ('delta.feature.deletionVectors' = '{value}')")
    assert lake.table("t").protocol().min_reader_version == 1


WIDENING = "TBLPROPERTIES ('delta.enableTypeWidening' = true)"


@pytest.mark.parametrize("kind", ["TINYINT", "SMALLINT"])
def test_a_small_integer_widens_only_to_a_decimal_that_holds_an_int(lake, kind):
    lake.sql(f"CREATE TABLE t (n {kind}) {WIDENING}")
    lake.sql("INSERT INTO t VALUES (7)")
    with pytest.raises(DeltaError, match="10 digits before the point"):
        lake.sql("ALTER TABLE t ALTER COLUMN n TYPE DECIMAL(11, 2)")
    lake.sql("ALTER TABLE t ALTER COLUMN n TYPE DECIMAL(12, 2)")
    assert tuples(lake.sql("SELECT n FROM t")) == [(7,)]


def test_giving_a_void_column_a_type_is_no_widening(lake, path):
    commit(path, 0, *definition({"n": "long", "v": "void"}))
    lake.sql(f"ALTER TABLE delta.`{path}` SET {WIDENING}")
    lake.sql(f"ALTER TABLE delta.`{path}` ALTER COLUMN v TYPE INT")
    field = json.loads(actions(path, 2, "metaData")[0]["schemaString"])["fields"][1]
    assert (field["type"], field["metadata"]) == ("integer", {})


@pytest.mark.parametrize(
    ("columns", "row", "condition"),
    [
        (
            "`a b` DATE, ab DATE, p INT GENERATED ALWAYS AS (year(`a b`))",
            "(`a b`, ab) VALUES (DATE'2020-01-01', DATE'2024-01-01')",
            "ab = DATE'2024-01-01'",
        ),
        (
            "`a-1` INT, a INT, p INT GENERATED ALWAYS AS (`a-1`)",
            "(`a-1`, a) VALUES (5, 9)",
            "a = 9",
        ),
        (
            "s STRING, p INT GENERATED ALWAYS AS (substring(s, 1, 2))",
            "(s) VALUES ('07x')",
            "s = '07x'",
        ),
    ],
)
def test_a_generated_partition_hides_no_rows(lake, columns, row, condition):
    mapping = "TBLPROPERTIES ('delta.columnMapping.mode' = 'name')"
    lake.sql(f"CREATE TABLE t ({columns}) PARTITIONED BY (p) {mapping}")
    lake.sql(f"INSERT INTO t {row}")
    assert tuples(lake.sql(f"SELECT count(*) FROM t WHERE {condition}")) == [(1,)]
