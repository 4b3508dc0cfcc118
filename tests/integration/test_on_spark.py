"""Deltaic as Spark's data source, with executors in processes of their own."""

import os
import signal
from datetime import datetime

import pytest

import deltaic
from shares import KINDS, make_history, sharing
from support import append, entry, every_type, peer_rows, rows, tuples, unordered, values


@pytest.fixture(scope="module")
def spark(cluster):
    return cluster


@pytest.fixture(scope="module")
def source(spark):
    deltaic.spark.register(spark)
    return lambda **options: spark.read.format("deltaic").options(**options)


def test_every_type_both_ways(source, path, tmp_path):
    append(path, every_type())
    source().load(str(path)).write.format("deltaic").option("partitionBy", "flag").mode(
        "append"
    ).save(str(tmp_path / "copy"))
    assert unordered(rows(tmp_path / "copy")) == unordered(rows(path))


def test_filters_and_time_travel(source, path):
    append(path, {"n": [1], "s": ["a"]})
    [skipped] = path.glob("*.parquet")
    os.utime(entry(path, 0), (0, datetime(2020, 1, 1).timestamp()))
    append(path, {"n": [2, 3], "s": ["b2", "b"]})
    assert tuples(source(versionAsOf=0, columns="s").load(str(path)).toArrow()) == [("a",)]
    assert source(timestampAsOf="2020-01-02").load(str(path)).count() == 1
    skipped.unlink()
    assert tuples(source(where="n > 1 AND s <> 'b'").load(str(path)).toArrow()) == [(2, "b2")]


def test_a_share_is_a_source(source, lake, path, tmp_path):
    with sharing({"t": make_history(lake, path, **KINDS["modern"])}) as server:
        latest = source(taskBytes=1).load(server.table())
        assert unordered(tuples(latest.toArrow())) == unordered(rows(path))
        earlier = source(versionAsOf=1, where="id < 6", columns="id").load(server.table())
        assert sorted(tuples(earlier.toArrow())) == [(n,) for n in range(6)]
        # All tasks but one are left without rows.
        latest.where("id = 100").write.format("deltaic").mode("append").save(str(tmp_path / "copy"))
        assert values(tmp_path / "copy") == [100]


def test_a_filter_does_not_outlast_its_query(source, path):
    append(path, {"n": [1]})
    append(path, {"n": [2]})
    frame = source().load(str(path))
    assert [frame.where("n = 1").count(), frame.count()] == [1, 2]
    assert frame.where("n = 1").union(frame).count() == 3


def test_a_failed_job_commits_nothing(spark, source, path):
    append(path, {"id": [-1]})
    with pytest.raises(Exception, match="DIVIDE_BY_ZERO"):
        spark.range(0, 4, 1, 2).selectExpr("id div (id - 3) AS id").write.format("deltaic").mode(
            "overwrite"
        ).save(str(path))
    assert values(path) == [-1]


def test_a_task_that_runs_twice_counts_once(spark, source, path):
    """Spark speculates only on another host, so here a finished attempt is discarded by failing."""

    class Repeating(deltaic.spark.DeltaicSource):
        @classmethod
        def name(cls):
            return "repeating"

        def writer(self, schema, overwrite):
            writer = super().writer(schema, overwrite)
            write = type(writer).write

            def write_and_fail_once(batches):
                from pyspark import TaskContext

                receipt = write(writer, batches)
                assert TaskContext.get().attemptNumber() > 0
                return receipt

            writer.write = write_and_fail_once
            return writer

    spark.dataSource.register(Repeating)
    spark.range(0, 4, 1, 2).write.format("repeating").mode("append").save(str(path))
    assert len(list(path.glob("*.parquet"))) == 4
    assert (values(path), deltaic.DeltaTable(path).version()) == ([0, 1, 2, 3], 0)


def test_an_overwrite_of_partitions_with_a_transaction_id(spark, source, path):
    append(path, {"id": [0, 1], "p": [0, 1]}, partition_by=["p"])
    options = {"partitionOverwriteMode": "dynamic", "txnAppId": "job", "txnVersion": 1}
    for value in (10, 20):
        frame = spark.sql(f"SELECT {value}L AS id, 1L AS p")
        frame.write.format("deltaic").options(**options).mode("overwrite").save(str(path))
    assert sorted(peer_rows(path)) == [(0, 0), (10, 1)]


def test_a_stream_from_table_to_table(spark, source, path, tmp_path):
    def copy():
        stream = spark.readStream.format("deltaic").load(str(path)).writeStream.format("deltaic")
        query = stream.options(txnAppId="copy", checkpointLocation=str(tmp_path / "state")).start(
            str(tmp_path / "copy")
        )
        query.processAllAvailable()
        return query

    append(path, {"n": [1]})
    query = copy()
    append(path, {"n": [2]})
    query.processAllAvailable()
    query.stop()
    # As if Spark had crashed between Deltaic's commit and its own.
    for name in ("1", ".1.crc"):
        (tmp_path / "state/commits" / name).unlink()
    append(path, {"n": [3]})
    copy().stop()
    assert values(tmp_path / "copy") == [1, 2, 3]


def test_an_executor_dies_in_a_write(spark, source, path, tmp_path):
    mark, driver = tmp_path / "killed", spark.sparkContext._gateway.proc.pid

    def die_once(batches):
        yield from batches
        from pyspark import TaskContext

        if TaskContext.get().partitionId() == 3 and not mark.exists():
            mark.touch()
            with open(f"/proc/{os.getppid()}/stat") as daemon:
                executor = int(daemon.read().rpartition(")")[2].split()[1])
            assert executor != driver
            os.kill(executor, signal.SIGKILL)

    spark.range(0, 400, 1, 4).mapInArrow(die_once, "id long").write.format("deltaic").mode(
        "append"
    ).save(str(path))
    assert mark.exists()
    assert values(path) == list(range(400))
    assert deltaic.spark.optimize(spark, str(path)) == 1
    assert (values(path), len(deltaic.DeltaTable(path).file_uris())) == (list(range(400)), 1)
