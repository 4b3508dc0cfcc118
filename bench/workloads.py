"""What is timed. A workload prepares its input, and returns the work and a way to judge it."""

from __future__ import annotations

import importlib
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import deltalake
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv

from bench.data import Inputs, orders


@dataclass
class Try:
    """One try of one contestant: deltaic, deltalake or polars."""

    contestant: str
    inputs: Inputs
    target: Path

    @property
    def delta(self) -> Any:
        """The two packages share their API."""
        return importlib.import_module(self.contestant)

    def copy(self, table: Path) -> Path:
        return Path(shutil.copytree(table, self.target, copy_function=os.link))


@dataclass
class Work:
    run: Callable[[], Any]
    answer: Callable[[Any], object] = lambda result: result


@dataclass
class Workload:
    prepare: Callable[[Try], Work]
    title: str
    goal: float
    peers: tuple[str, ...]


WORKLOADS: dict[str, Workload] = {}
Prepare = Callable[[Try], Work]


def workload(title: str, goal: float, polars: bool = False) -> Callable[[Prepare], Prepare]:
    def register(prepare: Prepare) -> Prepare:
        peers = ("deltalake", "polars") if polars else ("deltalake",)
        WORKLOADS[prepare.__name__] = Workload(prepare, title, goal, peers)
        return prepare

    return register


def digest(rows: Any) -> object:
    frame = pl.DataFrame(rows)
    lengths = frame["note"].str.len_bytes().sum()
    return [len(frame), frame["id"].sum(), frame["customer"].sum(), lengths]


def table_digest(path: Path) -> object:
    """As `deltalake` reads it."""
    return digest(deltalake.DeltaTable(path).scan(["id", "customer", "note"]).read_all())


def _write(attempt: Try, **options: Any) -> Work:
    frame, write = attempt.inputs.frame(), attempt.delta.write_deltalake
    return Work(
        lambda: write(attempt.target, frame, **options), lambda _: table_digest(attempt.target)
    )


@workload("Write from memory", 2)
def write(attempt: Try) -> Work:
    return _write(attempt)


@workload("Write, 24 partitions", 2.5)
def write_partitioned(attempt: Try) -> Work:
    return _write(attempt, partition_by=["region"])


def _read(attempt: Try, column: str | None = None, value: int = 0) -> Work:
    path = attempt.inputs.table()
    if attempt.contestant == "polars":
        condition = pl.col(column) == value if column else True
        return Work(lambda: pl.scan_delta(str(path)).filter(condition).collect(), digest)
    table, predicate = attempt.delta.DeltaTable, f"{column} = {value}" if column else None
    return Work(lambda: table(path).scan(predicate=predicate).read_all(), digest)


@workload("Read everything", 1.2, polars=True)
def read_all(attempt: Try) -> Work:
    return _read(attempt)


@workload("Read one row by key", 3, polars=True)
def read_key(attempt: Try) -> Work:
    return _read(attempt, "id", attempt.inputs.rows * 5 // 8)


@workload("Read 1% of rows", 1.5, polars=True)
def read_some(attempt: Try) -> Work:
    return _read(attempt, "bucket", 7)


@workload("Filter and group by", 1.5, polars=True)
def group_by(attempt: Try) -> Work:
    path = attempt.inputs.table()

    def answer(rows: Any) -> object:
        return sorted((a, b, n, str(total)) for a, b, n, total, _ in pl.DataFrame(rows).rows())

    if attempt.contestant == "polars":
        totals = [pl.len(), pl.col("price").sum(), pl.col("weight").mean()]
        return Work(
            lambda: (
                pl.scan_delta(str(path))
                .filter(pl.col("bucket") < 80)
                .group_by("region", "status")
                .agg(totals)
                .collect()
            ),
            answer,
        )
    delta = attempt.delta
    sql = (
        "SELECT region, status, count(*), sum(price), avg(weight) FROM orders "
        "WHERE bucket < 80 GROUP BY region, status"
    )
    return Work(
        lambda: (
            delta.QueryBuilder().register("orders", delta.DeltaTable(path)).execute(sql).read_all()
        ),
        answer,
    )


@workload("CSV to a table", 1.5)
def from_csv(attempt: Try) -> Work:
    source, target = attempt.inputs.csv(), attempt.target
    if attempt.contestant == "deltaic":
        sql, statement = (
            attempt.delta.sql,
            f"CREATE TABLE delta.`{target}` AS SELECT * FROM csv.`{source}`",
        )
        return Work(lambda: sql(statement), lambda _: table_digest(target))
    return Work(
        lambda: deltalake.write_deltalake(target, pyarrow.csv.read_csv(source)),
        lambda _: table_digest(target),
    )


@workload("Convert 2,000 Parquet files", 2)
def convert(attempt: Try) -> Work:
    path, delta = attempt.copy(attempt.inputs.parquet_folder(2000)), attempt.delta
    shard = delta.Schema([delta.Field("shard", "long")])
    return Work(
        lambda: delta.convert_to_deltalake(path, partition_by=shard, partition_strategy="hive"),
        lambda _: table_digest(path),
    )


def _change(
    name: str,
    title: str,
    goals: tuple[float, float],
    change: Callable[[Inputs], Callable[[Any], object]],
) -> None:
    """Register the change twice: rewriting, and with deletion vectors on."""

    def prepare(attempt: Try, vectors: bool) -> Work:
        path, table = attempt.copy(attempt.inputs.table(vectors)), attempt.delta.DeltaTable
        apply = change(attempt.inputs)
        return Work(lambda: apply(table(path)), lambda _: table_digest(path))

    peers = ("deltalake",)
    WORKLOADS[name] = Workload(
        lambda one: prepare(one, False), f"{title}, rewriting", goals[0], peers
    )
    WORKLOADS[f"{name}_vectors"] = Workload(
        lambda one: prepare(one, True), f"{title}, deletion vectors", goals[1], peers
    )


def _upsert(inputs: Inputs, share: float, on: str = "t.id = s.id") -> Callable[[Any], object]:
    """Changes `share` of the rows, scattered, and inserts as many."""
    count = max(int(inputs.rows * share), 1)
    ids = np.random.default_rng(2).choice(inputs.rows, count, replace=False)
    changed = inputs.frame().take(ids).set_column(1, "customer", pa.array(ids))
    source = pa.concat_tables([changed, orders(count, inputs.rows)])
    return lambda table: (
        table.merge(source, on, "s", "t")
        .when_matched_update_all()
        .when_not_matched_insert_all()
        .execute()
    )


def _raise_customer(where: str) -> Callable[[Any], object]:
    return lambda table: table.update({"customer": "customer + 1"}, predicate=where)


_change("delete", "Delete 1%", (2, 20), lambda _: lambda table: table.delete("bucket = 7"))
_change("update", "Update one column in 1%", (5, 6), lambda _: _raise_customer("bucket = 7"))
_change("merge", "Merge 1% updates and 1% inserts", (2.5, 10), lambda inputs: _upsert(inputs, 0.01))
_change(
    "keyed_text",
    "Merge on a string key",
    (1, 1),
    lambda inputs: _upsert(inputs, 0.01, "t.token = s.token"),
)
_change(
    "keyed_twice",
    "Merge on two columns",
    (1, 1),
    lambda inputs: _upsert(inputs, 0.01, "t.id = s.id AND t.region = s.region"),
)
_change("one_row", "Update one row", (1, 1), lambda _: _raise_customer("id = 77"))
_change("half", "Update half the rows", (1, 1), lambda _: _raise_customer("bucket < 50"))


@workload("Compact 200 files", 2.5)
def compact(attempt: Try) -> Work:
    path, table = attempt.copy(attempt.inputs.small_files()), attempt.delta.DeltaTable
    return Work(lambda: table(path).optimize.compact(), lambda _: table_digest(path))


@workload("Z-order on two columns", 2)
def z_order(attempt: Try) -> Work:
    path, table = attempt.copy(attempt.inputs.table()), attempt.delta.DeltaTable
    return Work(
        lambda: table(path).optimize.z_order(["customer", "day"]), lambda _: table_digest(path)
    )


@workload("Vacuum 100,000 files", 2)
def vacuum(attempt: Try) -> Work:
    path, table = attempt.copy(attempt.inputs.removed_files()), attempt.delta.DeltaTable
    return Work(lambda: table(path).vacuum(dry_run=False, full=True), len)


@workload("Long log: open", 20)
def log_open(attempt: Try) -> Work:
    path, table = attempt.inputs.long_log(), attempt.delta.DeltaTable
    return Work(lambda: table(path).version())


def _list(attempt: Try, checkpoint: bool) -> Work:
    path, table = attempt.inputs.long_log(checkpoint), attempt.delta.DeltaTable
    return Work(lambda: table(path).file_uris(), lambda files: [len(files), min(files)])


@workload("Long log: list files", 4)
def log_list(attempt: Try) -> Work:
    return _list(attempt, checkpoint=True)


@workload("Long log: list files, no checkpoint", 5)
def log_list_json(attempt: Try) -> Work:
    return _list(attempt, checkpoint=False)


def _file_count(path: Path) -> int:
    return len(deltalake.DeltaTable(path).file_uris())


@workload("Long log: append one row", 30)
def log_append(attempt: Try) -> Work:
    path, row, delta = attempt.copy(attempt.inputs.long_log()), orders(1), attempt.delta
    # So that neither contestant's commit is the one that checkpoints.
    (path / "_delta_log" / f"{1000:020}.json").write_text('{"commitInfo":{}}')
    return Work(
        lambda: delta.write_deltalake(path, row, mode="append"), lambda _: _file_count(path)
    )


@workload("Long log: checkpoint", 2)
def log_checkpoint(attempt: Try) -> Work:
    path, table = attempt.copy(attempt.inputs.long_log()), attempt.delta.DeltaTable
    (path / "_delta_log" / "_last_checkpoint").unlink()
    return Work(lambda: table(path).create_checkpoint(), lambda _: _file_count(path))


@workload("300 one-row commits", 8)
def commits(attempt: Try) -> Work:
    rows, write = [orders(1, i) for i in range(300)], attempt.delta.write_deltalake
    return Work(
        lambda: [write(attempt.target, row, mode="append") for row in rows],
        lambda _: table_digest(attempt.target),
    )


def warm_up() -> None:
    """Start what every contestant shares, so that none is charged for it."""
    import arro3.core

    pl.DataFrame(arro3.core.Table.from_arrow(pa.table({"a": [1]})))
