import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from deltaic import DeltaTable
from deltaic.exceptions import CommitFailedError, DeltaError
from support import append, python_command, values


def test_eight_processes_append_at_once(path):
    code = """
        import sys, arro3.core as ac, deltaic
        for n in range(int(sys.argv[2]), 200, 8):
            row = ac.Table.from_pydict({"n": ac.Array([n], ac.DataType.int64())})
            deltaic.write_deltalake(sys.argv[1], row, mode="append")
    """
    workers = [subprocess.Popen(python_command(code, path, first)) for first in range(8)]
    assert [worker.wait(120) for worker in workers] == [0] * 8
    assert (values(path), DeltaTable(path).version()) == (list(range(200)), 199)


def test_one_creator_wins(path):
    def create(n):
        try:
            append(path, {"n": [n]}, mode="error")
        except DeltaError as error:
            return str(error)
        return n

    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(create, range(8)))
    assert [one for one in outcomes if "already exists" not in str(one)] == values(path)
    assert len(list(path.glob("*.parquet"))) == 1


@pytest.fixture
def handles(path):
    append(path, {"n": [1, 2], "z": [1, 2]}, partition_by="z")
    return DeltaTable(path), DeltaTable(path)


def test_conflicting_overwrites(path, handles):
    append(handles[0], {"n": [100], "z": [1]}, mode="overwrite", predicate="z = 1")
    with pytest.raises(CommitFailedError):
        append(handles[1], {"n": [200], "z": [1]}, mode="overwrite", predicate="z = 1")
    assert values(path) == [2, 100]


def test_disjoint_overwrites_both_land(path, handles):
    for z, handle in enumerate(handles, 1):
        append(handle, {"n": [100 * z], "z": [z]}, mode="overwrite", predicate=f"z = {z}")
    assert values(path) == [100, 200]


def test_an_overwrite_does_not_bury_an_append(path, handles):
    append(handles[0], {"n": [3], "z": [3]})
    with pytest.raises(CommitFailedError):
        append(handles[1], {"n": [4], "z": [4]}, mode="overwrite")


def test_an_append_loses_to_a_schema_change(path, handles):
    append(handles[0], {"other": ["x"], "z": [1]}, mode="overwrite", schema_mode="overwrite")
    with pytest.raises(CommitFailedError, match="schema"):
        append(handles[1], {"n": [4], "z": [4]})
