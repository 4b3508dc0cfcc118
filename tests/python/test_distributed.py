import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deltaic import CommitProperties, DeltaTable, Transaction, WriterProperties, distributed
from deltaic.exceptions import CommitFailedError, DeltaError
from support import append, files_of, tuples, values

WORKER = distributed.Worker(threads=1)
SCHEMA = pa.schema({"n": pa.int64(), "a part": pa.int64()})


def rows(*numbers):
    return pa.table([numbers, [n % 2 for n in numbers]], schema=SCHEMA)


def read(tasks):
    return sorted(row[0] for task in tasks for row in tuples(WORKER.read(task)))


def test_only_committed_receipts_count(path):
    job = WORKER.plan_write(path, SCHEMA, partition_by=["a part"])
    repeated, *receipts = (WORKER.write(job, rows(*part)) for part in ([1, 2], [1, 2], [3]))
    assert not DeltaTable.is_deltatable(path)
    WORKER.abort([repeated])
    once = CommitProperties(app_transactions=[Transaction("app", 1)])
    assert [WORKER.commit(job, receipts, once) for _ in range(2)] == [0, 0]
    assert values(path) == [1, 2, 3]
    assert sum(file.suffix == ".parquet" for file in files_of(path)) == 3


def test_a_task_may_have_no_rows(path):
    job = WORKER.plan_write(path, SCHEMA)
    empty, filled = WORKER.write(job, rows()), WORKER.write(job, rows(1))
    WORKER.abort([empty])
    WORKER.commit(job, [empty, filled])
    assert values(path) == [1]


def test_a_job_keeps_its_options(path):
    data = pa.table({"t": pa.array([1001, 2002], pa.timestamp("ns"))})
    for _ in range(2):
        job = WORKER.plan_write(
            path,
            data.schema,
            mode="append",
            truncate_timestamps=True,
            target_file_size=1,
            writer_properties=WriterProperties(compression="ZSTD", max_row_group_size=1),
            commit_properties=CommitProperties({"who": "me"}, None, [Transaction("app", 1)]),
        )
        assert WORKER.commit(job, [WORKER.write(job, data)]) == 0
    table = DeltaTable(path)
    codecs = [pq.read_metadata(uri).row_group(0).column(0).compression for uri in table.file_uris()]
    assert codecs == ["ZSTD", "ZSTD"]
    assert [time.microsecond for time in values(path)] == [1, 2]
    assert next(table.history())["who"] == "me"


def test_a_mistake_in_a_condition_is_found_by_the_plan(path):
    append(path, {"n": [1]})
    with pytest.raises(DeltaError, match="missing"):
        distributed.plan_scan(DeltaTable(path), where="n > 5 AND missing = 1")


def test_an_overwrite_does_not_bury_an_append(path):
    append(path, {"n": [1]})
    job = WORKER.plan_write(path, pa.schema({"n": pa.int64()}), mode="overwrite")
    receipt = WORKER.write(job, pa.table({"n": [2]}))
    append(path, {"n": [3]})
    with pytest.raises(CommitFailedError):
        WORKER.commit(job, [receipt])
    assert values(path) == [1, 3]


def test_scans_appends_and_optimize(path):
    for n in range(6):
        append(
            path,
            {"n": [n, n + 10], "p": [n % 2] * 2},
            partition_by=["p"],
            configuration={"delta.enableDeletionVectors": "true"},
        )
    table = DeltaTable(path)
    assert read(distributed.plan_appended(table, 3)) == [4, 5, 14, 15]
    table.delete("n = 11")
    tasks = distributed.plan_scan(table, ["n"], "p = 1 AND n % 5 <> 0", task_bytes=1)
    assert (len(tasks), read(tasks)) == (3, [1, 3, 13])
    with pytest.raises(DeltaError, match="skipChangeCommits"):
        distributed.plan_appended(table, 3)
    before = values(path)
    assert (
        distributed.optimize(table, lambda planned: map(WORKER.rewrite, planned), z_order=["n"])
        == 7
    )
    assert (values(path), len(DeltaTable(path).file_uris())) == (before, 2)
    assert read(distributed.plan_appended(DeltaTable(path), 4, skip_changes=True)) == [5, 15]
