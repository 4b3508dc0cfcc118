import json
import subprocess
from datetime import date
from pathlib import Path

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import deltaic
from deltaic import CommitProperties, DeltaTable, WriterProperties
from deltaic.exceptions import CommitFailedError, DeltaError
from support import (
    PEAK_MEGABYTES,
    actions,
    add_file,
    append,
    commit,
    every_type,
    files_of,
    peer_rows,
    python_command,
    rows,
    run_python,
    tuples,
    unordered,
    values,
)

VECTORS = {"delta.enableDeletionVectors": "true"}
either_way = pytest.mark.parametrize("properties", [{}, VECTORS], ids=["rewrite", "vectors"])


def merge(path, source, on="t.id = s.id", **options):
    source = pa.table(source) if isinstance(source, dict) else source
    return DeltaTable(path).merge(source, on, "s", "t", **options)


@either_way
def test_every_type_survives_changes(path, properties):
    data = pa.concat_tables([every_type(4 * i) for i in range(100)])
    sizes = WriterProperties(data_page_row_count_limit=30, max_row_group_size=120)
    append(path, data, configuration=properties, writer_properties=sizes)
    table = DeltaTable(path)
    table.update({"id": "id + 1000"}, predicate="id % 7 = 0")
    table.delete("id = 130")
    merge(path, every_type(398)).when_matched_update_all().when_not_matched_insert_all().execute()
    expected = {r[0] + (0 if r[0] % 7 else 1000): r[1:] for r in tuples(data) if r[0] != 130}
    expected |= {row[0]: row[1:] for row in tuples(every_type(398))}
    expected = unordered((key, *rest) for key, rest in expected.items())
    assert unordered(rows(path)) == unordered(peer_rows(path)) == expected


def test_results_have_the_metrics_of_deltalake(tmp_path):
    found = []
    for package in (deltalake, deltaic):
        path = tmp_path / package.__name__
        package.write_deltalake(path, pa.table({"id": [1, 2, 3], "n": [0, 0, 0]}))
        table, source = package.DeltaTable(path), pa.table({"id": [2, 5], "n": [1, 1]})
        upsert = table.merge(source, "t.id = s.id", "s", "t")
        results = [upsert.when_matched_update_all().when_not_matched_insert_all().execute()]
        results += [table.update(new_values={"n": 9}, predicate="id = 5"), table.delete("id = 1")]
        exact = [
            {k: v for k, v in one.items() if "rows" in k and "copied" not in k} for one in results
        ]
        found.append(([sorted(one) for one in results], exact, table.version(), rows(path)))
    assert found[0] == found[1]
    assert next(table.history())["operationMetrics"]["numDeletedRows"] == "1"


@pytest.mark.parametrize("row_group_rows", [1, 2])
def test_a_target_only_condition_spares_bystanders(path, row_group_rows):
    sizes = WriterProperties(max_row_group_size=row_group_rows)
    append(path, {"id": [1, 2], "state": ["open", "shut"], "n": [0, 0]}, writer_properties=sizes)
    merge(path, {"id": [1]}, "t.id = s.id AND t.state = 'open'").when_matched_update(
        {"n": "5"}
    ).execute()
    assert rows(path) == [(1, "open", 5), (2, "shut", 0)]


@either_way
def test_two_source_rows_for_one_target_row(path, properties):
    append(path, {"id": [8], "s": ["a"]}, configuration=properties)
    twins, before = {"id": [8, 8], "s": ["b", "c"]}, files_of(path)
    with pytest.raises(DeltaError, match="several source rows"):
        merge(path, twins).when_matched_update_all().execute()
    assert files_of(path) == before
    merge(path, twins).when_matched_update_all("s.s = 'c'").execute()
    assert merge(path, twins).when_matched_delete().execute()["num_target_rows_deleted"] == 1
    merge(path, twins).when_not_matched_insert_all().execute()
    assert rows(path) == [(8, "b"), (8, "c")]


def test_case_spaces_and_dots_in_names(path):
    def row(code, n):
        return {"lotCode": [code], "net mass": [n], "geo.x": [n], "geo": [{"x": -n}]}

    append(path, row("a", 1), configuration={"delta.columnMapping.mode": "name"})
    for source in (row("a", 2), row("b", 3)):
        upsert = merge(path, source, "t.lotcode = s.LOTCODE")
        upsert.when_matched_update_all().when_not_matched_insert_all().execute()
    DeltaTable(path).update({'"geo"."x"': "8", "net mass": "7"}, predicate='"geo.x" = 2')
    assert rows(path) == [("a", 7, 2, {"x": 8}), ("b", 3, 3, {"x": -3})]


def test_evolution_keeps_a_null_struct_null(path):
    append(path, {"id": [1], "box": pa.array([None], pa.struct([("w", pa.int64())]))})
    source = {"id": [2], "box": [{"w": 3, "h": 4}], "new": ["x"]}
    with pytest.raises(DeltaError, match="evolution"):
        merge(path, source).when_not_matched_insert_all().execute()
    evolving = merge(path, source, merge_schema=True)
    evolving.when_matched_update_all().when_not_matched_insert_all().execute()
    assert rows(path) == [(1, None, None), (2, {"w": 3, "h": 4}, "x")]


def test_the_compatible_dialect_and_null_predicates(path):
    append(path, {"Status": ["a", "b", None]})
    DeltaTable(path).delete("\"Status\" != 'a'")
    assert values(path) == ["a", None]


def test_a_delete_of_whole_files_reads_no_data(path):
    append(path, {"n": [1, 2], "p": ["a", "b"]}, partition_by="p")
    next(path.glob("p=a/*")).write_bytes(b"")
    assert DeltaTable(path).delete("p = 'a'")["num_deleted_rows"] == 1
    assert values(path) == [2]


def test_a_merge_reads_only_the_files_with_its_keys(path):
    for first in range(0, 50, 10):
        append(path, {"id": range(first, first + 10), "n": [0] * 10})
    result = merge(path, {"id": [3, 47], "n": [1, 1]}).when_matched_update_all().execute()
    assert (result["num_target_files_scanned"], result["num_target_files_removed"]) == (2, 2)


def test_an_update_copies_other_columns_as_bytes(path):
    data = pa.table({"id": range(5000), "n": [0] * 5000, "text": [f"row {i}" for i in range(5000)]})
    append(path, data.slice(0, 0))
    commit(
        path,
        1,
        add_file(path, "a", data, data_page_size=999, write_batch_size=99, write_page_index=True),
    )
    DeltaTable(path).update({"n": "1"}, predicate="id = 7")
    chunk = pq.read_metadata(path / "a").row_group(0).column(2)
    stored = (path / "a").read_bytes()[chunk.dictionary_page_offset :][
        : chunk.total_compressed_size
    ]
    assert stored in Path(DeltaTable(path).file_uris()[0]).read_bytes()
    stats = json.loads(actions(path, 2, "add")[0]["stats"])
    assert stats["maxValues"] == {"id": 4999, "n": 1, "text": "row 999"}
    assert rows(path, "text = 'row 4000' OR n = 1") == [(4000, 0, "row 4000"), (7, 1, "row 7")]


def test_vectors_leave_the_data_file_alone(path):
    append(path, {"id": range(10)}, configuration=VECTORS)
    table = DeltaTable(path)
    for where in ("id = 1", "id > 7"):
        table.delete(where)
    (add,) = actions(path, 2, "add")
    assert (add["path"], add["deletionVector"]["cardinality"]) == (
        actions(path, 0, "add")[0]["path"],
        3,
    )
    assert json.loads(add["stats"])["tightBounds"] is False
    table.delete("id % 1 = 0")
    assert (table.file_uris(), table.count()) == ([], 0)


@either_way
def test_sql(lake, properties):
    lake.sql(f"""
        CREATE TABLE t (id INT, ts TIMESTAMP, box STRUCT<w: INT, h: INT>, day DATE GENERATED ALWAYS AS (date(ts)))
        PARTITIONED BY (day) TBLPROPERTIES ('delta.enableDeletionVectors' = {bool(properties)});
        INSERT INTO t SELECT id, '2024-01-01', NULL FROM range(6);
        DELETE FROM t AS x WHERE x.id IN (SELECT max(id) FROM t) OR EXISTS (SELECT 1 FROM range(1) r WHERE r.id = x.id);
        UPDATE t SET box.w = (SELECT count(*) FROM t), ts = ts + INTERVAL 1 DAY WHERE t.id = 1
    """)
    result = lake.sql("""
        MERGE INTO t USING (VALUES (1, 0), (2, 5), (3, 0), (8, 2), (9, 0)) AS s(id, n) ON t.id = s.id
        WHEN MATCHED AND n > 0 THEN UPDATE SET box = struct(10 div n, n)
        WHEN MATCHED AND box IS NULL THEN DELETE
        WHEN NOT MATCHED AND n > 0 THEN INSERT (id, ts) VALUES (id, '2024-03-03')
        WHEN NOT MATCHED BY SOURCE THEN UPDATE SET id = -id
    """)
    assert tuples(result) == [(4, 2, 1, 1)]
    assert tuples(lake.sql("SELECT id, box, day FROM t ORDER BY id")) == [
        (-4, None, date(2024, 1, 1)),
        (1, {"w": 4, "h": None}, date(2024, 1, 2)),
        (2, {"w": 2, "h": 5}, date(2024, 1, 1)),
        (8, None, date(2024, 3, 3)),
    ]


@either_way
@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("UPDATE t SET n = 'x'", "'n'"),
        ("UPDATE t SET n = n - 5", "positive"),
        ("UPDATE t SET id = NULL WHERE id = 1", "NOT NULL"),
        ("UPDATE t SET m = 1", "no column 'm'"),
        ("UPDATE t SET n = 1, N = 2", "twice"),
        ("UPDATE t SET n = max(n)", "subquery"),
        ("DELETE FROM t WHERE nothing = 1 AND id > 99", "nothing"),
        ("MERGE INTO t USING t s ON id = 1 WHEN MATCHED THEN DELETE", "(?i)ambiguous"),
        (
            "MERGE INTO t USING (SELECT 7 id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *",
            "lacks the column 'n'",
        ),
        (
            "MERGE INTO t USING (SELECT 7 id, 0 n) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *",
            "positive",
        ),
        (
            "MERGE INTO t USING t s ON false WHEN NOT MATCHED THEN INSERT (id) VALUES (t.id)",
            "only the source",
        ),
    ],
)
def test_a_bad_change_commits_nothing(lake, properties, statement, message):
    lake.sql(f"""
        CREATE TABLE t (id INT NOT NULL, n INT, CONSTRAINT positive CHECK (n > 0))
        TBLPROPERTIES ('delta.enableDeletionVectors' = {bool(properties)}); INSERT INTO t VALUES (1, 1), (2, 9)
    """)
    before = files_of("warehouse")
    with pytest.raises(DeltaError, match=message):
        lake.sql(statement)
    assert files_of("warehouse") == before


def test_a_random_source_is_read_once(lake):
    lake.sql("CREATE TABLE t AS SELECT id, 0 AS n FROM range(100000)")
    lake.sql("""
        MERGE INTO t USING (SELECT CAST(rand() * 100000 AS BIGINT) % 100000 AS id, 1 AS n) s ON t.id = s.id
        WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
    """)
    assert tuples(lake.sql("SELECT count(*), sum(n) FROM t")) == [(100000, 1)]


@either_way
def test_eight_processes_count_to_two_hundred(path, properties):
    append(path, {"id": [1, 2], "n": [0, 0]}, configuration=properties)
    code = """
        import sys, deltaic
        table = deltaic.DeltaTable(sys.argv[1])
        for _ in range(25):
            table.update({"n": "n + 1"}, predicate="id = 1")
    """
    workers = [subprocess.Popen(python_command(code, path)) for _ in range(8)]
    assert [worker.wait(200) for worker in workers] == [0] * 8
    assert rows(path) == [(1, 200), (2, 0)]


def test_only_overlapping_changes_conflict(path):
    for first in (0, 10):
        append(path, {"id": range(first, first + 10), "n": [0] * 10})
    first, second, third = (DeltaTable(path) for _ in range(3))
    first.update({"n": "1"}, predicate="id = 1")
    second.update({"n": "1"}, predicate="id = 11")
    assert actions(path, 3, "commitInfo")[0]["readVersion"] == 1
    with pytest.raises(CommitFailedError):
        third.delete("n = 1", commit_properties=CommitProperties(max_commit_retries=0))
    assert third.delete("n = 1")["num_deleted_rows"] == 2


def test_racing_upserts_insert_a_key_once(path):
    append(path, {"id": [0], "n": [0]})
    racers = [merge(path, {"id": [5], "n": [1]}) for _ in range(2)]
    for racer in racers:
        racer.when_matched_update({"n": "t.n + 1"}).when_not_matched_insert_all().execute()
    assert rows(path) == [(0, 0), (5, 2)]


@either_way
def test_a_source_four_times_the_memory_limit(path, properties):
    def wide(first, count):
        columns = ", ".join(f"id * {7919 + i} % 1000003 AS c{i}" for i in range(15))
        return f"SELECT id, {columns} FROM range({first}, {first + count})"

    # An editor holds the changes of one row group, and a small limit makes those small.
    lake = deltaic.connect(memory_limit="256MB", threads=2)
    lake.write(lake.sql(wide(0, 2_000_000)), path, configuration=properties)
    code = (
        PEAK_MEGABYTES
        + f"""
import sys, deltaic
lake = deltaic.connect(memory_limit="256MB", threads=2)
before = peak()
lake.sql(f"MERGE INTO delta.`{{sys.argv[1]}}` t USING ({wide(1_000_000, 8_400_000)}) s ON t.id = s.id "
         "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *")
print(peak() - before)
"""
    )
    assert int(run_python(code, path)) < 400
    assert DeltaTable(path).count() == 9_400_000
