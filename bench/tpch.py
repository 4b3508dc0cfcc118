"""The 22 queries of TPC-H on Delta tables, beside `deltalake`, and DuckDB on the same Parquet files."""

from __future__ import annotations

import argparse
import json
import math
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import deltalake
import pyarrow as pa
from tools import provision

from bench.data import made

TABLES = ["customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"]
NUMBERS = range(1, 23)
CONTESTANTS = ["deltalake", "duckdb", "deltaic"]


def download_queries(folder: Path) -> None:
    """They are TPC's, so they are not kept here. DuckDB's source distribution has them."""
    with tempfile.TemporaryDirectory() as scratch:
        source = provision.duckdb_source(Path(scratch))
        provision.extract(
            source, {f"tpch/dbgen/queries/q{n:02}.sql": folder / f"{n}.sql" for n in NUMBERS}
        )


def generate(folder: Path, scale: float) -> None:
    for table in TABLES:
        parts = math.ceil(scale * {"lineitem": 2, "orders": 0.5, "partsupp": 0.5}.get(table, 0.001))
        command = ["tpchgen-cli", "parquet", f"-s{scale}", f"--tables={table}", f"--parts={parts}"]
        subprocess.run([*command, f"--output-dir={folder}"], check=True, capture_output=True)
        deltalake.convert_to_deltalake(folder / table)


def connect(contestant: str, folder: Path) -> Callable[[str], pa.Table]:
    """Each query opens its tables anew."""
    if contestant == "deltalake":

        def run(sql: str) -> pa.Table:
            builder = deltalake.QueryBuilder()
            for table in (table for table in TABLES if table in sql):
                builder.register(table, deltalake.DeltaTable(folder / table))
            return pa.table(builder.execute(sql).read_all())

        return run
    if contestant == "duckdb":
        import duckdb

        # Its cache would keep the files' bytes from one try to the next.
        engine = duckdb.connect(config={"enable_external_file_cache": False})
        engine.execute("SET enable_progress_bar = false")
        for table in TABLES:
            engine.execute(f"CREATE VIEW {table} AS FROM '{folder / table}/*.parquet'")
        return lambda sql: engine.sql(sql).to_arrow_table()
    import deltaic

    lake = deltaic.connect(folder / "warehouse")
    for table in TABLES:
        lake.sql(f"CREATE TABLE IF NOT EXISTS {table} LOCATION '{folder / table}'")
    return lambda sql: lake.sql(sql).to_pyarrow_table()


def digest(rows: pa.Table) -> list[float]:
    """The engines give decimals different scales, so only the sums of the numbers are compared."""
    columns = [column.to_pylist() for column in rows.columns]
    is_number = (int, float, Decimal)
    return [
        len(rows),
        *(sum(float(v) for v in values if isinstance(v, is_number)) for values in columns),
    ]


def measure(contestant: str, tables: Path, query: Path, tries: int) -> None:
    run, sql, best = connect(contestant, tables), query.read_text(), math.inf
    for _ in range(tries):
        start = time.perf_counter()
        rows = run(sql)
        best = min(best, time.perf_counter() - start)
    print(json.dumps({"ms": 1000 * best, "answer": digest(rows)}))


def compare(tables: Path, query: Path, tries: int) -> list[float]:
    """The time of a peer that the system kills, for want of memory, is NaN."""
    figures: dict[str, dict[str, Any]] = {}
    for contestant in CONTESTANTS:
        call = f"measure({contestant!r}, Path({str(tables)!r}), Path({str(query)!r}), {tries})"
        command = [sys.executable, "-c", f"from bench.tpch import *; {call}"]
        run = subprocess.run(command, stdout=subprocess.PIPE)
        if run.returncode != -signal.SIGKILL or contestant == "deltaic":
            run.check_returncode()
            figures[contestant] = json.loads(run.stdout)
    for theirs in figures.values():
        pairs = zip(theirs["answer"], figures["deltaic"]["answer"], strict=True)
        if not all(math.isclose(left, right, rel_tol=1e-4) for left, right in pairs):
            sys.exit(f"The answers to {query} differ: {figures}")
    return [figures[who]["ms"] if who in figures else math.nan for who in CONTESTANTS]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.tpch", description=__doc__)
    parser.add_argument("numbers", nargs="*", type=int, default=NUMBERS)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="for the inputs")
    options = parser.parse_args()
    folder = options.folder.resolve()
    queries = made(folder / "tpch-queries", download_queries)
    tables = made(folder / f"tpch-{options.scale:g}", lambda path: generate(path, options.scale))
    print("| Query | deltalake, ms | DuckDB, ms | Deltaic, ms |\n|---|--:|--:|--:|")
    rows = []
    for number in options.numbers:
        rows.append(compare(tables, queries / f"{number}.sql", options.tries))
        print(f"| {number} | {' | '.join(f'{ms:,.0f}' for ms in rows[-1])} |", flush=True)
    rows = [row for row in rows if not math.isnan(sum(row))]
    means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
    print(f"| Geometric mean of {len(rows)} | {' | '.join(f'{ms:,.0f}' for ms in means)} |")


if __name__ == "__main__":
    main()
