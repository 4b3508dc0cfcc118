"""The benchmark's inputs. Tables to be read are written by `deltalake`, not by Deltaic."""

from __future__ import annotations

import itertools
import json
import os
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path

import deltalake
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

FILES = 12
LOG_COMMITS = 1000
FILES_PER_COMMIT = 100
WORDS = [
    "amber",
    "birch",
    "cedar",
    "delta",
    "ember",
    "fjord",
    "grove",
    "heron",
    "islet",
    "jade",
    "kelp",
    "lotus",
    "maple",
    "nook",
]


def _pick(random: np.random.Generator, choices: list[str], rows: int) -> pa.Array:
    return pa.array(choices).take(random.integers(len(choices), size=rows))


def _hex(random: np.random.Generator, rows: int, width: int) -> pa.Array:
    text = pa.py_buffer(random.bytes(rows * width // 2).hex().encode())
    offsets = pa.py_buffer(np.arange(0, (rows + 1) * width, width, dtype=np.int32))
    return pa.Array.from_buffers(pa.string(), rows, [None, offsets, text])


def orders(rows: int, first_id: int = 0, seed: int = 1) -> pa.Table:
    """Eleven mixed columns. `bucket` has 100 values, each scattered over the whole table."""
    random = np.random.default_rng([seed, first_id])
    ids = np.arange(first_id, first_id + rows)
    cents = pa.array(random.integers(100, 100_000, rows)).cast(pa.decimal128(19, 0))
    words = [_pick(random, WORDS, rows) for _ in range(4)]
    note = pc.binary_join_element_wise(*words, " ")
    moments = 1_700_000_000_000_000 + ids * 1_000_000 + random.integers(1_000_000, size=rows)
    return pa.table(
        {
            "id": ids,
            "customer": random.integers(1_000_000, size=rows),
            "bucket": random.integers(100, size=rows, dtype=np.int32),
            "price": cents.view(pa.decimal128(12, 2)),
            "weight": pa.array(random.normal(50, 15, rows), mask=random.random(rows) < 0.05),
            "day": pa.array(random.integers(19_000, 20_000, rows, dtype=np.int32), pa.date32()),
            "created": pa.array(moments, pa.timestamp("us", "UTC")),
            "region": _pick(random, [f"region-{i:02}" for i in range(24)], rows),
            "status": _pick(random, ["open", "paid", "shipped", "returned"], rows),
            "token": _hex(random, rows, 16),
            "note": note,
        }
    )


def made(path: Path, make: Callable[[Path], object]) -> Path:
    """The path, which `make` fills if it does not exist. An interrupted run leaves nothing there."""
    if not path.exists():
        draft = path.parent / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        make(draft / path.name)
        (draft / path.name).rename(path)
    return path


class Inputs:
    """Each input is made at first use, and kept for later runs."""

    def __init__(self, folder: Path, rows: int) -> None:
        self.folder = folder / str(rows)
        self.rows = rows

    def _made(self, name: str, make: Callable[[Path], object]) -> Path:
        return made(self.folder / name, make)

    def frame(self) -> pa.Table:
        def make(path: Path) -> None:
            part = self.rows // FILES
            table = pa.concat_tables(orders(part, i * part) for i in range(FILES))
            with pa.ipc.new_file(path, table.schema) as writer:
                writer.write_table(table)

        return pa.ipc.open_file(pa.OSFile(str(self._made("orders.arrow", make)))).read_all()

    def table(self, vectors: bool = False) -> Path:
        def make(path: Path) -> None:
            properties = {"delta.enableDeletionVectors": "true"} if vectors else None
            for batch in self.frame().to_batches():
                deltalake.write_deltalake(path, batch, mode="append", configuration=properties)

        return self._made("vectors" if vectors else "table", make)

    def small_files(self) -> Path:
        def make(path: Path) -> None:
            frame, part = self.frame(), self.rows // 200
            for first in range(0, len(frame), part):
                deltalake.write_deltalake(path, frame.slice(first, part), mode="append")

        return self._made("small-files", make)

    def removed_files(self) -> Path:
        """100,000 tiny files in 100 folders, which an overwrite removed long ago."""

        def make(path: Path) -> None:
            deltalake.write_deltalake(path, pa.table({"n": [1]}))
            lines = []
            for i in range(100_000):
                file = path / f"{i % 100:02}" / f"part-{uuid.uuid4()}.parquet"
                file.parent.mkdir(exist_ok=True)
                file.touch()
                os.utime(file, (1, 1))
                name = str(file.relative_to(path))
                lines.append(
                    json.dumps(
                        {"remove": {"path": name, "deletionTimestamp": 1, "dataChange": True}}
                    )
                )
            (path / "_delta_log" / f"{1:020}.json").write_text("\n".join(lines))

        return self._made("removed-files", make)

    def csv(self) -> Path:
        return self._made("orders.csv", lambda path: pyarrow.csv.write_csv(self.frame(), path))

    def parquet_folder(self, files: int) -> Path:
        def make(path: Path) -> None:
            for i in range(files):
                file = path / f"shard={i % 20}" / f"part-{i}.parquet"
                file.parent.mkdir(parents=True, exist_ok=True)
                pyarrow.parquet.write_table(orders(200, 200 * i), file)

        return self._made(f"parquet-{files}", make)

    def long_log(self, checkpoint: bool = True, times: int = 1) -> Path:
        """Its data files do not exist. The checkpoint is ten commits old."""

        def make(path: Path) -> None:
            deltalake.write_deltalake(path, orders(1000))
            first = (path / "_delta_log" / f"{0:020}.json").read_text().splitlines()
            add = next(action["add"] for action in map(json.loads, first) if "add" in action)
            stats = json.loads(add["stats"])
            for version in range(1, LOG_COMMITS):
                lines = [json.dumps({"commitInfo": {"operation": "WRITE"}})]
                count = times * FILES_PER_COMMIT
                for i in range(version * count, (version + 1) * count):
                    stats["minValues"]["id"], stats["maxValues"]["id"] = i * 1000, i * 1000 + 999
                    name = f"part-00000-{uuid.uuid4()}-c000.snappy.parquet"
                    file = {**add, "path": name, "stats": json.dumps(stats, separators=(",", ":"))}
                    lines.append(json.dumps({"add": file}, separators=(",", ":")))
                (path / "_delta_log" / f"{version:020}.json").write_text("\n".join(lines))
            if checkpoint:
                deltalake.DeltaTable(path, version=LOG_COMMITS - 11).create_checkpoint()

        name = "log" if checkpoint else "log-without-checkpoint"
        return self._made(name if times == 1 else f"{name}-{times}", make)

    def repeated(self, times: int) -> Path:
        """The table with each of its files so many times."""

        def make(path: Path) -> None:
            path.mkdir()
            for copy, file in itertools.product(range(times), self.table().glob("*.parquet")):
                os.link(file, path / f"{copy}-{file.name}")
            deltalake.convert_to_deltalake(path)

        self.table()
        return self._made(f"table-{times}", make)
