"""Time `format("deltaic")` beside Delta Spark, in one local Spark session."""

from __future__ import annotations

import argparse
import importlib
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import deltalake

import servers
from bench.data import Inputs
from bench.workloads import Work, table_digest

TITLES = {
    "write": "Write a cached frame",
    "scan": "Read and hash every column",
    "aggregate": "Sum one column by another",
    "filter": "Read 1% by key",
    "plain_filter": "Read 1% by key, without the `where` option",
    "optimize": "OPTIMIZE 200 files",
}
CHECKSUM = ("count(*)", "bit_xor(xxhash64(*))")


def prepare_read(name: str, who: str, spark: Any, inputs: Inputs) -> Work:
    path = str(inputs.table())

    def load(**hints: str) -> Any:
        # Only Delta Spark learns from the query which columns and rows it needs.
        return spark.read.format(who).options(**hints if who == "deltaic" else {}).load(path)

    if name == "scan":
        return Work(lambda: load().selectExpr(*CHECKSUM).collect())
    if name == "aggregate":
        return Work(
            lambda: sorted(load(columns="region,price").groupBy("region").sum("price").collect())
        )
    first = inputs.rows * 5 // 8
    condition = f"id >= {first} AND id < {first + inputs.rows // 100}"
    hints = {"where": condition} if name == "filter" else {}
    return Work(lambda: load(**hints).where(condition).selectExpr(*CHECKSUM).collect())


def prepare(name: str, who: str, spark: Any, inputs: Inputs, target: Path) -> Work:
    if name == "write":
        frame = spark.read.format("delta").load(str(inputs.table())).cache()
        frame.count()
        writer = frame.write.format(who).mode("append")
        return Work(lambda: writer.save(str(target)), lambda _: table_digest(target))
    if name != "optimize":
        return prepare_read(name, who, spark, inputs)
    shutil.copytree(inputs.small_files(), target, copy_function=os.link)

    def optimize() -> None:
        if who == "deltaic":
            importlib.import_module("deltaic.spark").optimize(spark, str(target))
        else:
            spark.sql(f"OPTIMIZE delta.`{target}`").collect()

    def answer(_: None) -> object:
        return [table_digest(target), next(deltalake.DeltaTable(target).history())["operation"]]

    return Work(optimize, answer)


def run_try(name: str, who: str, spark: Any, inputs: Inputs) -> tuple[float, object]:
    with tempfile.TemporaryDirectory(dir=inputs.folder) as folder:
        work = prepare(name, who, spark, inputs, Path(folder) / "table")
        os.sync()
        start = time.perf_counter()
        result = work.run()
        milliseconds = 1000 * (time.perf_counter() - start)
        # Or Delta Spark's later reads would be served from the cached frame.
        spark.catalog.clearCache()
        return milliseconds, work.answer(result)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.spark", description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(TITLES))
    parser.add_argument("--rows", type=int, default=6_000_000)
    parser.add_argument("--tries", type=int, default=3, help="the first also warms the JVM")
    parser.add_argument(
        "--folder", type=Path, default=Path("build/bench").resolve(), help="for the inputs"
    )
    options = parser.parse_args()
    if unknown := set(options.names) - set(TITLES):
        parser.error(f"There is no workload {', '.join(sorted(unknown))}")
    inputs = Inputs(options.folder.resolve(), options.rows)
    inputs.table()
    ratios = []
    memory = {"spark.driver.memory": "6g"}
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.spark("local[*]", folder, **memory) as spark,
    ):
        # It needs PySpark, which is on the path only now.
        importlib.import_module("deltaic.spark").register(spark)
        print("| Workload | Best, ms (Delta Spark / Deltaic) | Ratio |\n|---|--:|--:|")
        for name in options.names or TITLES:
            theirs, ours = (
                min(run_try(name, who, spark, inputs) for _ in range(options.tries))
                for who in ("delta", "deltaic")
            )
            if theirs[1] != ours[1]:
                sys.exit(f"The answers to {name} differ: {theirs[1]}, {ours[1]}")
            ratios.append(theirs[0] / ours[0])
            times = f"{theirs[0]:,.0f} / {ours[0]:,.0f}"
            print(f"| {TITLES[name]} | {times} | {ratios[-1]:.2f} |", flush=True)
    print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
