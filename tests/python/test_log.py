import json
import os
from datetime import UTC, datetime

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deltaic import CommitProperties, DeltaTable, PostCommitHookProperties
from deltaic.exceptions import CommitFailedError, DeltaError
from support import (
    PEAK_MEGABYTES,
    actions,
    age,
    append,
    commit,
    definition,
    entry,
    peer_rows,
    run_python,
    tuples,
    values,
)

NO_UPKEEP = {"post_commithook_properties": PostCommitHookProperties(False, False)}


def checkpoints(path):
    return sorted(int(file.name[:20]) for file in path.glob("_delta_log/*.checkpoint.parquet"))


def grow(path, versions, **options):
    for n in range(versions):
        append(path, {"n": [n]}, **options)


def set_time(path, version, seconds):
    os.utime(entry(path, version), (seconds, seconds))


def test_checkpoints_come_at_the_interval(path):
    grow(path, 8, configuration={"delta.checkpointInterval": "3"})
    assert checkpoints(path) == [3, 6]
    for version in range(6):
        entry(path, version).unlink()
    assert values(path) == sorted(n for (n,) in peer_rows(path)) == list(range(8))
    with pytest.raises(DeltaError, match="earliest is 3"):
        DeltaTable(path, 1)


@pytest.mark.parametrize("hint", ['{"version":4,"size":7}', '{"version":99,"size":1}', '{"ver', ""])
def test_the_checkpoint_pointer_is_only_a_hint(path, hint):
    grow(path, 10, configuration={"delta.checkpointInterval": "4"})
    (path / "_delta_log/_last_checkpoint").write_text(hint)
    assert values(path) == list(range(10))


def test_a_checkpoint_keeps_features_and_live_domains(path):
    def domain(name, removed):
        return {"domainMetadata": {"domain": name, "configuration": "{}", "removed": removed}}

    start = definition({"n": "long"}, ["v2Checkpoint"], ["domainMetadata"])
    commit(path, 0, *start, domain("live", False), domain("gone", False))
    commit(path, 1, domain("gone", True))
    DeltaTable(path).create_checkpoint()
    entry(path, 0).unlink()
    append(path, {"n": [1]})
    assert DeltaTable(path).protocol().writer_features == ["v2Checkpoint", "domainMetadata"]
    stored = pq.read_table(next(path.glob("_delta_log/*.parquet")))["domainMetadata"].drop_null()
    assert [item["domain"] for item in stored.to_pylist()] == ["live"]


def test_statistics_can_be_checkpointed_as_structs_alone(path):
    forms = {
        "delta.checkpoint.writeStatsAsStruct": "true",
        "delta.checkpoint.writeStatsAsJson": "false",
    }
    grow(path, 3, configuration=forms)
    DeltaTable(path).create_checkpoint()
    assert len(DeltaTable(path).file_uris(file_pruning_predicate="n = 1")) == 1
    assert len(peer_rows(path)) == 3


def test_clean_up_keeps_what_retained_versions_need(path):
    grow(path, 13, **NO_UPKEEP)
    for version in (3, 11):
        DeltaTable(path, version).create_checkpoint()
    age((entry(path, version) for version in range(7)), days=40)
    DeltaTable(path).cleanup_metadata()
    assert [version for version in range(13) if not entry(path, version).exists()] == [0, 1, 2]
    assert values(path, version=7) == list(range(8))


def test_a_stale_handle_cannot_commit_into_a_cleaned_log(path):
    grow(path, 1)
    stale = DeltaTable(path)
    grow(path, 10)
    for version in range(10):
        entry(path, version).unlink()
    with pytest.raises(CommitFailedError):
        append(stale, {"n": [99]})


def test_a_compaction_stands_in_for_missing_commits(path):
    grow(path, 5)
    deltalake.DeltaTable(path).compact_logs(1, 3)
    for version in (1, 2, 3):
        entry(path, version).unlink()
    assert values(path) == list(range(5))


def test_time_travel_goes_by_file_times(path):
    grow(path, 3)
    for version, day in enumerate([1, 10, 5]):
        set_time(path, version, datetime(2024, 1, day, tzinfo=UTC).timestamp())
    table = DeltaTable(path)
    moments = {"2024-01-07": 0, "2024-01-10T01:00:00+01:00": 1, "2024-01-10 00:00:00.001": 2}
    for moment, version in moments.items():
        table.load_as_version(moment)
        assert table.version() == version
    with pytest.raises(DeltaError, match="before the table's earliest"):
        table.load_as_version("2023-01-01")


def test_in_commit_timestamps_overrule_file_times(path):
    grow(path, 3, configuration={"delta.enableInCommitTimestamps": "true"})
    stamps = [actions(path, version, "commitInfo")[0]["inCommitTimestamp"] for version in range(3)]
    assert stamps == sorted(set(stamps))
    for version in range(3):
        set_time(path, version, 1000)
    table = DeltaTable(path)
    table.load_as_version(datetime.fromtimestamp(stamps[1] / 1000 + 0.0002, UTC))
    assert table.version() == 1


def test_history(path):
    grow(path, 2)
    append(
        path, {"n": [1]}, mode="overwrite", commit_properties=CommitProperties({"job": "nightly"})
    )
    newest, older = DeltaTable(path).history(2)
    assert (newest["version"], newest["job"], older["version"]) == (2, "nightly", 1)
    assert newest["operationParameters"]["mode"] == "Overwrite"


@pytest.mark.parametrize("count", [1024, 1500, 33_000])
def test_a_checkpoint_of_many_files_keeps_each_with_its_values(path, count):
    def add(n):
        stats = json.dumps({"numRecords": n, "minValues": {"n": n}})
        known = {"path": f"{n}.parquet", "size": 1, "modificationTime": 0, "dataChange": True}
        return {"add": {**known, "partitionValues": {"p": str(n)}, "stats": stats}}

    forms = {
        "delta.checkpoint.writeStatsAsStruct": "true",
        "delta.checkpoint.writeStatsAsJson": "false",
    }
    start = definition({"n": "long", "p": "long"}, partitions=["p"], properties=forms)
    commit(path, 0, *start, *map(add, range(count)))
    DeltaTable(path).create_checkpoint()
    entry(path, 0).unlink()
    files = pa.table(DeltaTable(path).get_add_actions(flatten=True))
    found = tuples(files.select(["path", "num_records", "min.n", "partition.p"]))
    assert found == [(f"{n}.parquet", n, n, n) for n in range(count)]
    assert len(deltalake.DeltaTable(path).file_uris()) == count


def commit_many_files(path, prefix):
    known = {"size": 1, "modificationTime": 0, "dataChange": True, "partitionValues": {}}
    adds = ({"add": known | {"path": f"{prefix}{n:080}.parquet"}} for n in range(30_000))
    commit(path, 0, *definition({"n": "long"}), *adds)


def test_a_checkpoint_leaves_the_process_no_larger(path):
    commit_many_files(path, "a")
    DeltaTable(path).create_checkpoint()
    append(path, {"n": [1]})
    code = """
        import sys, deltaic
        def own_megabytes():
            return int(open("/proc/self/status").read().split("RssAnon:")[1].split()[0]) // 1024
        table = deltaic.DeltaTable(sys.argv[1])
        before = own_megabytes()
        table.create_checkpoint()
        print(own_megabytes() - before)
    """
    assert int(run_python(code, path)) < 8


def test_handles_share_a_large_commit(path):
    commit_many_files(path, "a")
    code = f"""{PEAK_MEGABYTES}
import sys, deltaic
tables = [deltaic.DeltaTable(sys.argv[1])]
before = peak()
tables += [deltaic.DeltaTable(sys.argv[1]) for _ in range(20)]
print(peak() - before)
"""
    assert int(run_python(code, path)) < 20


def test_a_replaced_commit_of_the_same_size_and_time_is_read_anew(path):
    tables = []
    for prefix in "ab":
        commit_many_files(path, prefix)
        os.utime(entry(path, 0), (1, 1))
        tables.append(DeltaTable(path))
    assert [os.path.basename(table.file_uris()[0])[0] for table in tables] == ["a", "b"]
