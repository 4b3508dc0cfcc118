import json
import os
import signal
import subprocess
import time
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from deltaic import DeltaTable
from deltaic.exceptions import DeltaError
from support import append, cli, entry, python_command, rows, tuples

FEED = {"delta.enableChangeDataFeed": "true"}


def feed(path, *versions, **options):
    return sorted(row[:-1] for row in tuples(DeltaTable(path).load_cdf(*versions, **options)))


def test_an_overwrite_and_a_deleting_merge(path):
    append(path, {"id": [1, 2]}, configuration=FEED)
    append(path, {"id": [3]}, mode="overwrite")
    DeltaTable(path).merge(
        pa.table({"id": [3, 3]}), "t.id = s.id", "s", "t"
    ).when_matched_delete().execute()
    assert feed(path, 1) == [(1, "delete", 1), (2, "delete", 1), (3, "delete", 2), (3, "insert", 1)]


def test_ranges(path, lake):
    for n in range(4):
        append(path, {"id": [n]}, configuration=FEED)
        os.utime(entry(path, n), (datetime(2024, 1, 1 + 2 * n, tzinfo=UTC).timestamp(),) * 2)
    middle = [(1, "insert", 1), (2, "insert", 2)]
    assert feed(path, 1, 2) == middle
    assert feed(path, starting_timestamp="2024-01-02", ending_timestamp="2024-01-06") == middle
    assert feed(path, starting_timestamp="2024-01-03", predicate="_commit_version < 3") == middle
    assert feed(path, 9, allow_out_of_range=True) == []
    query = f"SELECT id, day(_commit_timestamp) FROM table_changes('{path}', 1, 2) WHERE id > 1"
    assert tuples(lake.sql(query)) == [(2, 5)]
    with pytest.raises(DeltaError, match="latest is 3"):
        feed(path, 9)


def test_a_feed_that_was_off(path):
    append(path, {"id": [1]})
    with pytest.raises(DeltaError, match="off at version 0"):
        feed(path)


def test_the_command_follows(path):
    append(path, {"id": [1]}, configuration=FEED)
    assert cli("changes", path, "--from", 0).stdout.splitlines()[1].startswith("1,insert,0,")
    command = ["deltaic", "changes", path, "--from", "1", "--follow", "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as follower:
        try:
            for version in (1, 2):
                append(path, {"id": [version]})
                assert json.loads(follower.stdout.readline())["_commit_version"] == version
        finally:
            follower.terminate()


def test_a_copy_is_exactly_once_despite_kills(path, tmp_path):
    """The program is the one in docs/changing-rows.md."""
    for n in range(60):
        append(path, {"id": [n]}, configuration=FEED)
    code = """
        import sys
        from deltaic import CommitProperties, DeltaTable, Transaction, write_deltalake
        source, log = sys.argv[1:]
        done = DeltaTable(log).transaction_version("copy") if DeltaTable.is_deltatable(log) else -1
        for version, changes in DeltaTable(source).follow(done + 1, timeout=0):
            marker = CommitProperties(app_transactions=[Transaction("copy", version)])
            write_deltalake(log, changes, mode="append", commit_properties=marker)
            print(flush=True)
    """
    command = python_command(code, path, tmp_path / "copy")
    for attempt in range(10):
        with subprocess.Popen(command, stdout=subprocess.PIPE) as copier:
            copier.stdout.readline()
            time.sleep(attempt * 0.0007)
            copier.send_signal(signal.SIGKILL)
    subprocess.run(command, check=True)
    assert sorted(row[0] for row in rows(tmp_path / "copy")) == list(range(60))
