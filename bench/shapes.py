"""Tables of unusual shapes. Each has a rising `id` and a `bucket` with 100 scattered values."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import deltalake
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench.data import WORDS, made, orders

COMMITS = 4


def _keyed(rows: int, **columns: Any) -> pa.Table:
    buckets = np.random.default_rng(3).integers(100, size=rows, dtype=np.int32)
    return pa.table({"id": np.arange(rows), "bucket": buckets, **columns})


def _many_columns(rows: int = 20_000) -> pa.Table:
    kinds = orders(rows).drop_columns(["id", "bucket"]).columns
    shuffles = (np.random.default_rng(i).permutation(rows) for i in range(998))
    return _keyed(
        rows, **{f"c{i}": kinds[i % len(kinds)].take(order) for i, order in enumerate(shuffles)}
    )


def _nested(rows: int = 400_000) -> pa.Table:
    random = np.random.default_rng(4)

    def offsets(count: int) -> Any:
        return np.concatenate([[0], np.cumsum(random.integers(4, size=count))]).astype(np.int32)

    outer = offsets(rows)
    inner = offsets(outer[-1])
    leaves = orders(inner[-1]).select(["weight", "region", "created"]).to_struct_array()
    items = pa.StructArray.from_arrays(
        [pa.ListArray.from_arrays(inner, leaves.combine_chunks())], ["events"]
    )
    keys = pa.array(WORDS).take(np.arange(outer[-1]) % len(WORDS))
    deep = orders(rows).select(["customer", "note"]).to_struct_array().combine_chunks()
    for level in range(6):
        deep = pa.StructArray.from_arrays(
            [deep, random.integers(1000, size=rows)], [f"level{level}", "n"]
        )
    return _keyed(rows, items=pa.MapArray.from_arrays(outer, keys, items), deep=deep)


def _long_strings(rows: int = 20_000) -> pa.Table:
    random = np.random.default_rng(5)
    words = np.array([random.bytes(int(random.integers(1, 6))).hex() for _ in range(5000)])
    return _keyed(
        rows, text=[" ".join(random.choice(words, random.integers(2500))) for _ in range(rows)]
    )


def _mostly_nulls(rows: int = 1_000_000) -> pa.Table:
    random = np.random.default_rng(6)
    kinds = orders(rows // 100).drop_columns(["id", "bucket"]).columns

    def sparse(values: pa.ChunkedArray) -> pa.ChunkedArray:
        return values.take(
            pa.array(random.integers(len(values), size=rows), mask=random.random(rows) < 0.98)
        )

    return _keyed(rows, **{f"c{i}": sparse(kinds[i % len(kinds)]) for i in range(27)})


def _partitioned(rows: int = 500_000) -> pa.Table:
    return orders(rows).append_column("shard", pa.array(np.arange(rows) * 10_000 // rows))


def _by_deltalake(path: Path, parts: list[pa.Table], shape: Shape) -> None:
    for part in parts:
        deltalake.write_deltalake(
            path, part, mode="append", partition_by=shape.partition_by, **shape.options
        )


def _with_vectors(path: Path, parts: list[pa.Table], shape: Shape) -> None:
    import deltaic

    _by_deltalake(path, parts, shape)
    deltaic.DeltaTable(path).delete("customer % 2 = 0")


def _by_spark(path: Path, parts: list[pa.Table], _: Shape) -> None:
    import servers

    with tempfile.TemporaryDirectory() as folder, servers.spark("local[*]", folder) as spark:
        for part in parts:
            pq.write_table(part, f"{folder}/part.parquet")
            spark.read.parquet(f"{folder}/part.parquet").write.format("delta").mode("append").save(
                str(path)
            )


@dataclass
class Shape:
    rows: Callable[[], pa.Table]
    partition_by: list[str] | None = None
    options: dict[str, Any] = field(default_factory=dict)
    write: Callable[[Path, list[pa.Table], Shape], None] = _by_deltalake

    def make(self, folder: Path) -> Path:
        """The folder gets the rows, some to merge, and a table of several commits."""

        def fill(draft: Path) -> None:
            rows = self.rows()
            draft.mkdir()
            pq.write_table(rows, draft / "rows.parquet")
            changed = rows.take(np.arange(0, len(rows), 50))
            ids = changed["id"].to_numpy() + len(rows) * (np.arange(len(changed)) % 2)
            pq.write_table(changed.set_column(0, "id", pa.array(ids)), draft / "changes.parquet")
            # Copies, since `deltalake` fails on slices of nested columns.
            parts = [rows.take(part) for part in np.array_split(np.arange(len(rows)), COMMITS)]
            self.write(draft / "table", parts, self)

        return made(folder, fill)


SHAPES = {
    "one-row": Shape(lambda: orders(1).set_column(2, "bucket", pa.array([7], pa.int32()))),
    "1000-columns": Shape(_many_columns),
    "nested": Shape(_nested),
    "long-strings": Shape(_long_strings),
    "mostly-nulls": Shape(_mostly_nulls),
    "10000-partitions": Shape(_partitioned, ["shard"]),
    "half-deleted": Shape(
        lambda: orders(1_500_000),
        options={"configuration": {"delta.enableDeletionVectors": "true"}},
        write=_with_vectors,
    ),
    "spark": Shape(lambda: orders(1_500_000), write=_by_spark),
    "zstd": Shape(
        lambda: orders(1_500_000),
        options={"writer_properties": deltalake.WriterProperties(compression="ZSTD")},
    ),
}
