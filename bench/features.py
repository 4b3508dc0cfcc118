"""Each feature as each interface spells it. `deltalake` and Deltaic's Python share a spelling."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq


@dataclass
class Job:
    """What one try works on. SQL knows the frames as `rows` and `changes`."""

    inputs: Path
    table: Path
    rows: pa.Table
    changes: pa.Table
    partition_by: list[str] | None

    def fill(self, text: str) -> str:
        columns = ", ".join(self.partition_by or [])
        return text.format(
            table=f"delta.`{self.table}`",
            path=self.table,
            inputs=self.inputs,
            partitioned=f"PARTITIONED BY ({columns})" if columns else "",
            partition_by=f"--partition-by={columns}" if columns else "",
        )


@dataclass
class Feature:
    python: Callable[[Any, Job], Any]
    sql: str | None = None
    command: str | None = None  # By default `sql` with the statement.
    ingest: Callable[[Any, Job], Any] | None = (
        None  # For an ADBC cursor, in place of the statement.
    )
    polars: Callable[[pl.LazyFrame], pl.LazyFrame] | None = None
    gives_rows: bool = False
    starts_empty: bool = False


def _group(delta: Any, job: Job) -> Any:
    query = delta.QueryBuilder().register("t", delta.DeltaTable(job.table))
    return query.execute("SELECT bucket, count(*), sum(id) FROM t GROUP BY bucket").read_all()


def _merge(delta: Any, job: Job) -> Any:
    merger = delta.DeltaTable(job.table).merge(job.changes, "t.id = s.id", "s", "t")
    return merger.when_matched_update_all().when_not_matched_insert_all().execute()


MERGE = "MERGE INTO {table} t USING %s s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"

FEATURES = {
    "write": Feature(
        lambda delta, job: delta.write_deltalake(
            job.table, job.rows, partition_by=job.partition_by
        ),
        "CREATE TABLE {table} {partitioned} AS SELECT * FROM rows",
        "",
        lambda cursor, job: cursor.adbc_ingest(str(job.table), job.rows),
        starts_empty=True,
    ),
    "import": Feature(
        lambda delta, job: delta.write_deltalake(
            job.table,
            pq.ParquetFile(job.inputs / "rows.parquet").read(),
            partition_by=job.partition_by,
        ),
        "CREATE TABLE {table} {partitioned} AS SELECT * FROM parquet.`{inputs}/rows.parquet`",
        "import {inputs}/rows.parquet {path} {partition_by}",
        starts_empty=True,
    ),
    "append": Feature(
        lambda delta, job: delta.write_deltalake(job.table, job.changes, mode="append"),
        "INSERT INTO {table} BY NAME SELECT * FROM changes",
        "import {inputs}/changes.parquet {path} --mode append",
        lambda cursor, job: cursor.adbc_ingest(str(job.table), job.changes, "append"),
    ),
    "read": Feature(
        lambda delta, job: delta.DeltaTable(job.table).scan().read_all(),
        "SELECT * FROM {table}",
        "read {path} --format arrow",
        polars=lambda frame: frame,
        gives_rows=True,
    ),
    "filter": Feature(
        lambda delta, job: delta.DeltaTable(job.table).scan(predicate="bucket = 7").read_all(),
        "SELECT * FROM {table} WHERE bucket = 7",
        "read {path} --where bucket=7 --format arrow",
        polars=lambda frame: frame.filter(pl.col("bucket") == 7),
        gives_rows=True,
    ),
    "group": Feature(
        _group,
        "SELECT bucket, count(*), sum(id) FROM {table} GROUP BY bucket",
        polars=lambda frame: frame.group_by("bucket").agg(pl.len(), pl.col("id").sum()),
        gives_rows=True,
    ),
    "delete": Feature(
        lambda delta, job: delta.DeltaTable(job.table).delete("bucket = 7"),
        "DELETE FROM {table} WHERE bucket = 7",
    ),
    "update": Feature(
        lambda delta, job: delta.DeltaTable(job.table).update(
            {"id": "id + 1"}, predicate="bucket = 7"
        ),
        "UPDATE {table} SET id = id + 1 WHERE bucket = 7",
    ),
    "merge": Feature(
        _merge, MERGE % "changes", "sql '" + MERGE % "parquet.`{inputs}/changes.parquet`" + "'"
    ),
    "compact": Feature(
        lambda delta, job: delta.DeltaTable(job.table).optimize.compact(),
        "OPTIMIZE {table}",
        "optimize {path}",
    ),
    "z-order": Feature(
        lambda delta, job: delta.DeltaTable(job.table).optimize.z_order(["bucket", "id"]),
        "OPTIMIZE {table} ZORDER BY (bucket, id)",
    ),
    "constrain": Feature(
        lambda delta, job: delta.DeltaTable(job.table).alter.add_constraint(
            {"c": "id + bucket >= 0"}
        ),
        "ALTER TABLE {table} ADD CONSTRAINT c CHECK (id + bucket >= 0)",
    ),
    "restore": Feature(
        lambda delta, job: delta.DeltaTable(job.table).restore(0),
        "RESTORE {table} TO VERSION AS OF 0",
        "restore {path} --version 0",
    ),
    "vacuum": Feature(
        lambda delta, job: delta.DeltaTable(job.table).vacuum(dry_run=False, full=True),
        "VACUUM {table}",
        "vacuum {path}",
    ),
    "history": Feature(
        lambda delta, job: list(delta.DeltaTable(job.table).history()),
        "DESCRIBE HISTORY {table}",
        "history {path} --format arrow",
        gives_rows=True,
    ),
    "checkpoint": Feature(lambda delta, job: delta.DeltaTable(job.table).create_checkpoint()),
}
