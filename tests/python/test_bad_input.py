import os
import random
import resource

import pyarrow as pa
import pytest

import deltaic
from deltaic import DeltaTable
from deltaic.exceptions import DeltaError, DeltaProtocolError, TableNotFoundError
from support import append, cli, commit, definition, entry, every_type, files_of, rows


@pytest.fixture
def table(path):
    for n in range(3):
        append(path, {"n": [n]})
    return path


def test_no_table(path):
    with pytest.raises(TableNotFoundError, match=str(path)):
        DeltaTable(path)
    assert not path.exists()


@pytest.mark.parametrize(
    "text", ["", "{not json", '{"add":{"path":"a"}}', '{"add":{"path":1,"size":1}}']
)
def test_a_corrupt_log_entry_is_named(table, text):
    entry(table, 1).write_text(text)
    before = files_of(table)
    for use in (rows, lambda path: append(path, {"n": [9]})):
        with pytest.raises(DeltaError, match=entry(table, 1).name):
            use(table)
    assert files_of(table) == before


def test_a_missing_log_entry_is_named(table):
    entry(table, 1).unlink()
    with pytest.raises(DeltaError, match=f"{entry(table, 1).name} is missing"):
        DeltaTable(table)


@pytest.mark.parametrize(
    "damage", [lambda f: f.unlink(), lambda f: f.write_bytes(f.read_bytes()[:-9])]
)
def test_a_damaged_data_file_is_named_and_gives_no_partial_answer(table, tmp_path, damage):
    file = max(table.glob("*.parquet"), key=lambda file: file.stat().st_mtime_ns)
    damage(file)
    with pytest.raises(DeltaError, match=file.name):
        DeltaTable(table).to_pyarrow_table()
    with pytest.raises(DeltaError, match=file.name):
        deltaic.sql(f"SELECT sum(n) FROM delta.`{table}`").read_all()
    assert file.name in cli("read", table, "-o", tmp_path / "out.parquet", status=1).stderr
    assert not list(tmp_path.glob("*.parquet"))


def test_random_damage_never_crashes(path):
    append(path, pa.concat_tables([every_type()] * 50))
    (file,) = path.glob("*.parquet")
    whole, generator, refused = file.read_bytes(), random.Random(1), 0
    for _ in range(400):
        damaged = bytearray(whole)
        damaged[generator.randrange(len(whole))] = generator.randrange(256)
        file.write_bytes(damaged)
        try:
            DeltaTable(path).scan(predicate="id > 0")._stream.buffer()
        except DeltaError:
            refused += 1
    assert refused > 20


def test_an_unknown_reader_feature_is_named(path):
    commit(path, 0, *definition({"n": "long"}, ["timeMachine"]))
    with pytest.raises(DeltaProtocolError, match="timeMachine"):
        DeltaTable(path)


def test_a_full_disk_changes_nothing(table, tmp_path):
    source = tmp_path / "many.csv"
    source.write_text("n\n" + "".join(f"{n * 7919 % 1000003}\n" for n in range(100_000)))
    before = files_of(table)

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    result = cli("import", source, table, "--mode", "append", status=1, preexec_fn=little_room)
    assert "Cannot write" in result.stderr
    assert ".parquet: File too large" in result.stderr
    assert files_of(table) == before
    with open("/dev/full", "w") as full:
        result = cli("read", table, status=1, preexec_fn=lambda: os.dup2(full.fileno(), 1))
    assert "No space left" in result.stderr


def test_a_failing_stream_commits_nothing(table):
    def batches():
        yield pa.record_batch({"n": range(3_000_000)})
        raise RuntimeError("the source broke")

    before = files_of(table)
    with pytest.raises(DeltaError, match="the source broke"):
        append(table, pa.RecordBatchReader.from_batches(pa.schema({"n": pa.int64()}), batches()))
    assert files_of(table) == before


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": [1], "A": [2]}, "clash"),
        ({"t": pa.array([1], pa.duration("s"))}, "'t' has the type duration"),
        ({"s": pa.array([b"\xff"]).view(pa.string())}, "'s'.*UTF-8"),
    ],
)
def test_data_that_delta_cannot_hold(path, data, message):
    with pytest.raises(DeltaError, match=message):
        append(path, data)
    assert not DeltaTable.is_deltatable(path)
