"""Deltaic as a guest in a Python process."""

import pickle

import pytest

from deltaic import DeltaTable
from deltaic.exceptions import DeltaError
from support import PEAK_MEGABYTES, append, run_python, tuples

ENDLESS = "SELECT sum(a.id * b.id % 7) FROM range(10000000) a, range(10000000) b"


def test_handles_pickle_with_their_version(path):
    append(path, {"n": [1]})
    saved = pickle.dumps(DeltaTable(path))
    append(path, {"n": [2]})
    assert tuples(pickle.loads(saved).scan()) == [(1,)]


def test_a_result_is_read_once(path):
    append(path, {"n": [1]})
    result = DeltaTable(path).scan()
    result.show()
    assert result.to_polars().rows() == [(1,)]
    with pytest.raises(DeltaError, match="has been read"):
        result.to_pandas()


@pytest.mark.parametrize(
    "work",
    [
        f"deltaic.sql('{ENDLESS}').read_all()",
        "deltaic.write_deltalake('t', deltaic.sql('SELECT id % 2 AS n FROM range(1000000000000)'))",
    ],
)
def test_another_thread_runs_and_ctrl_c_stops_the_work(work):
    code = f"""
        import glob, os, signal, threading, deltaic
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            {work}
        except KeyboardInterrupt:
            print("stopped", glob.glob("t/*"), deltaic.sql("SELECT 1").read_all().num_rows)
    """
    assert run_python(code) == "stopped [] 1"


def test_a_forked_child_works(path):
    append(path, {"n": range(100_000)})
    code = """
        import multiprocessing, sys, deltaic
        def work(_):
            table = deltaic.DeltaTable(sys.argv[1], 0)
            deltaic.write_deltalake(sys.argv[1], table.scan(), mode="append")
            query = f"SELECT * FROM delta.`{sys.argv[1]}` VERSION AS OF 0"
            return deltaic.sql(query).read_all().num_rows
        work(0)
        unfinished = deltaic.sql("SELECT * FROM range(100000000)")
        next(unfinished)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(work, range(2)), deltaic.DeltaTable(sys.argv[1]).count())
    """
    assert run_python(code, path) == "[100000, 100000] 400000"


def test_exit_with_work_under_way(path):
    append(path, {"n": range(3_000_000)})
    code = """
        import sys, threading, deltaic
        scan = deltaic.DeltaTable(sys.argv[1]).scan()
        query = deltaic.sql(f"SELECT * FROM delta.`{sys.argv[1]}`")
        next(scan), next(query)
        def loop():
            while True:
                deltaic.DeltaTable(sys.argv[1]).scan().read_all()
        threading.Thread(target=loop, daemon=True).start()
        print("done")
    """
    assert run_python(code, path) == "done"


def test_plain_reads_and_writes_load_no_engine_and_no_pyarrow(path):
    append(path, {"n": [1, 2]})
    code = """
        import sys, deltaic
        deltaic.write_deltalake("copy", deltaic.DeltaTable(sys.argv[1]).scan(predicate="n > 1"))
        print("duckdb" in open("/proc/self/maps").read(), "pyarrow" in sys.modules)
    """
    assert run_python(code, path) == "False False"


@pytest.mark.parametrize("partitions", [1, 10_000])
def test_a_stream_larger_than_the_memory_limit(path, partitions):
    code = (
        PEAK_MEGABYTES
        + """
import sys, deltaic, numpy as np, pyarrow as pa
random, partitions = np.random.default_rng(1), int(sys.argv[2])
def batch():
    columns = {f"c{i}": random.integers(2**62, size=50_000) for i in range(7)}
    return pa.record_batch({"p": random.integers(partitions, size=50_000), **columns})
stream = pa.RecordBatchReader.from_batches(batch().schema, (batch() for _ in range(160)))
before = peak()
deltaic.connect(memory_limit="128MB", threads=2).write(stream, sys.argv[1], partition_by="p")
print(peak() - before)
"""
    )
    assert int(run_python(code, path, partitions)) < 128
    assert DeltaTable(path).count() == 8_000_000
    assert len(DeltaTable(path).file_uris()) <= partitions + 4
