"""Time the command line at the benchmark's size and at ten times that, under one memory limit."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa

from bench.data import Inputs
from bench.measure import resident_megabytes

ON_ROWS = {
    "Copy the table": "CREATE TABLE delta.`{folder}/copy` AS SELECT * FROM {table}",
    "Copy it into 24 partitions": "CREATE TABLE delta.`{folder}/copy` PARTITIONED BY (region) AS SELECT * FROM {table}",
    "Read 1% of rows": "SELECT * FROM {table} WHERE bucket = 7",
    "Group by": "SELECT region, status, count(*), sum(price) FROM {table} GROUP BY ALL",
    "Delete 1%": "DELETE FROM {table} WHERE bucket = 7",
    "Update 1%": "UPDATE {table} SET customer = customer + 1 WHERE bucket = 7",
    "Merge into 1%": "MERGE INTO {table} t USING (SELECT 100 * id AS id FROM range(60000)) s ON t.id = s.id "
    "WHEN MATCHED THEN UPDATE SET customer = s.id",
    "Z-order": "OPTIMIZE {table} ZORDER BY (customer, day)",
}
ON_LOG = {
    "Long log: describe": "DESCRIBE DETAIL {table}",
    "Long log: skip every file": "SELECT * FROM {table} WHERE id < 0",
    "Long log: append a row, and checkpoint": "INSERT INTO {table} (id) VALUES (1)",
}


def run(statement: str, table: Path, memory_limit: str) -> tuple[float, float]:
    """Seconds and peak megabytes, on a copy of the table."""
    with tempfile.TemporaryDirectory(dir=table.parent) as folder:
        copy = shutil.copytree(table, f"{folder}/table", copy_function=os.link)
        sql = statement.format(folder=folder, table=f"delta.`{copy}`")
        os.sync()
        # A child's peak starts at its parent's size, so a small program starts it.
        command = ["time", "--format=%e %M", "deltaic", "--memory-limit", memory_limit, "sql", sql]
        report = subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        if report.returncode != 0:
            sys.exit(report.stderr)
        seconds, kilobytes = map(float, report.stderr.split()[-2:])
        return seconds, kilobytes / 1024


def commit_many(folder: Path, count: int = 10_000) -> None:
    import deltaic

    row, start = pa.table({"n": [1]}), time.perf_counter()
    with tempfile.TemporaryDirectory(dir=folder) as table:
        for done in range(1, count + 1):
            deltaic.write_deltalake(table, row, mode="append")
            if done % (count // 5) == 0:
                each, start = (time.perf_counter() - start) / (count // 5), time.perf_counter()
                print(
                    f"{done:,} commits: {1000 * each:.1f} ms each, {resident_megabytes('VmRSS'):.0f} MB"
                )


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.scale", description=__doc__)
    parser.add_argument("names", nargs="*", default=[""], help="parts of titles, or commits")
    parser.add_argument("--memory-limit", default="1GB")
    parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="for the inputs")
    options = parser.parse_args()
    inputs = Inputs(options.folder.resolve(), 6_000_000)
    print("| Workload | Seconds, 1 / 10 times | Peak memory, MB |\n|---|--:|--:|")
    for title, statement in (ON_ROWS | ON_LOG).items():
        if any(name in title for name in options.names):
            tables = (
                inputs.repeated(n) if title in ON_ROWS else inputs.long_log(times=n)
                for n in (1, 10)
            )
            small, large = (run(statement, table, options.memory_limit) for table in tables)
            print(
                f"| {title} | {small[0]:.2f} / {large[0]:.2f} | {small[1]:,.0f} / {large[1]:,.0f} |",
                flush=True,
            )
    if any(name in "commits" for name in options.names):
        commit_many(inputs.folder)


if __name__ == "__main__":
    main()
