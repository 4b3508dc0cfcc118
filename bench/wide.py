"""Time each feature through each interface, on tables of unusual shapes, beside the fastest peer."""

from __future__ import annotations

import argparse
import importlib
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import deltalake
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from bench.features import FEATURES, Feature, Job
from bench.shapes import SHAPES
from bench.workloads import warm_up

PEERS = ["deltalake", "polars"]
INTERFACES = ["python", "sql", "adbc", "command", "c++"]
PROGRAM = Path("build/dev/deltaic_features")


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return 1000 * (time.perf_counter() - start), result


def through_sql(sql: str, job: Job) -> Any:
    import deltaic

    lake = deltaic.connect()
    for name in ("rows", "changes"):
        if f" {name} " in sql + " ":
            lake.register(name, getattr(job, name))
    return lake.sql(sql).read_all()


def through_adbc(feature: Feature, sql: str, job: Job) -> Any:
    import deltaic.dbapi

    with deltaic.dbapi.connect() as connection, connection.cursor() as cursor:
        if feature.ingest:
            return feature.ingest(cursor, job)
        cursor.execute(job.fill(sql.replace(" changes ", " parquet.`{inputs}/changes.parquet` ")))
        return cursor.fetch_arrow_table()


def through_command(feature: Feature, job: Job) -> tuple[float, Any]:
    arguments = (
        shlex.split(job.fill(feature.command))
        if feature.command
        else ["sql", job.fill(feature.sql or ""), "--format", "arrow"]
    )
    with tempfile.NamedTemporaryFile() as out:
        milliseconds, _ = timed(
            lambda: subprocess.run(
                ["deltaic", *arguments], stdout=out, stderr=subprocess.PIPE, check=True
            )
        )
        return milliseconds, pa.ipc.open_file(out.name).read_all() if feature.gives_rows else None


def attempt(name: str, who: str, job: Job) -> tuple[float, Any] | None:
    """The time and the result, or nothing if the contestant has no such feature."""
    feature = FEATURES[name]
    if who in ("deltalake", "python"):
        delta = importlib.import_module("deltaic" if who == "python" else who)
        return timed(lambda: feature.python(delta, job))
    if who == "c++":
        command = [PROGRAM, name, job.table, job.inputs, *(job.partition_by or [])]
        milliseconds, rows = subprocess.check_output(list(map(str, command))).split()
        return float(milliseconds), range(int(rows))
    if who == "polars" and (query := feature.polars):
        return timed(lambda: query(pl.scan_delta(str(job.table))).collect())
    if who == "command" and feature.sql and feature.command != "":
        return through_command(feature, job)
    sql = feature.sql or ""
    if who == "sql" and sql:
        return timed(lambda: through_sql(job.fill(sql), job))
    # Ingestion cannot ask for partitions.
    if who == "adbc" and sql and not (name == "write" and job.partition_by):
        return timed(lambda: through_adbc(feature, sql, job))
    return None


def fresh_table(feature: Feature, inputs: Path, scratch: Path) -> Path:
    if feature.gives_rows:
        return inputs / "table"
    table = Path(tempfile.mkdtemp(dir=scratch)) / "table"
    if not feature.starts_empty:
        shutil.copytree(inputs / "table", table, copy_function=os.link)
    os.sync()
    return table


def measure(name: str, who: str, job: Job, scratch: Path, tries: int) -> dict[str, Any] | None:
    feature = FEATURES[name]
    times: list[float] = []
    # Noise matters little in a long try.
    while len(times) < tries and max(times, default=0) <= 2000:
        # ext4 is slow to make files where thousands were just deleted, so those stay until the end.
        for earlier in [] if job.partition_by else scratch.iterdir():
            shutil.rmtree(earlier)
        job.table = fresh_table(feature, job.inputs, scratch)
        outcome = attempt(name, who, job)
        if outcome is None:
            return None
        times.append(outcome[0])
        answer = len(outcome[1]) if feature.gives_rows else None
        del outcome
    if answer is None:
        ids = pl.DataFrame(deltalake.DeltaTable(job.table).scan(["id"]).read_all())["id"]
        return {"ms": min(times), "answer": [len(ids), ids.sum()]}
    return {"ms": min(times), "answer": answer}


def run_contestant(inputs: Path, scratch: Path, who: str, names: list[str], tries: int) -> None:
    frames = [
        pq.read_table(inputs / f"{name}.parquet").combine_chunks() for name in ("rows", "changes")
    ]
    warm_up()
    figures = {}
    job = Job(inputs, scratch, frames[0], frames[1], SHAPES[inputs.name].partition_by)
    for name in names:
        try:
            figures[name] = measure(name, who, job, scratch, tries)
        except Exception as error:
            if who not in PEERS:
                raise
            print(f"{who} cannot {name} {inputs.name}: {error}"[:200], file=sys.stderr)
    print(json.dumps({name: figure for name, figure in figures.items() if figure}))


def compare(
    shape: str, options: argparse.Namespace, start_ms: float
) -> dict[str, dict[str, float]]:
    """By feature, each interface's ratio. A command is set against the peer with its start."""
    inputs = SHAPES[shape].make(options.folder.resolve() / "wide" / shape)
    figures = {}
    with tempfile.TemporaryDirectory(dir=inputs.parent) as scratch:
        for who in PEERS + options.interfaces:
            places = f"Path({str(inputs)!r}), Path({scratch!r})"
            call = f"run_contestant({places}, {who!r}, {options.features}, {options.tries})"
            figures[who] = json.loads(
                subprocess.check_output([sys.executable, "-c", f"from bench.wide import *; {call}"])
            )
    ratios = {}
    for name in options.features:
        found = {who: own[name] for who, own in figures.items() if name in own}
        if len({str(figure["answer"]) for figure in found.values()}) > 1:
            sys.exit(f"The answers to {name} on {shape} differ: {found}")
        if peers := [(found[who]["ms"], who) for who in PEERS if who in found]:
            best, peer = min(peers)
            ratios[name] = {
                who: (best + start_ms * (who == "command")) / found[who]["ms"]
                for who in options.interfaces
                if who in found
            }
            cells = [
                f"{ratios[name][who]:.1f}" if who in found else "" for who in options.interfaces
            ]
            print(f"| {shape} | {name} | {peer} | {best:,.1f} | {' | '.join(cells)} |", flush=True)
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.wide", description=__doc__)
    for flag, choices in {
        "shapes": [*SHAPES],
        "features": [*FEATURES],
        "interfaces": INTERFACES,
    }.items():
        parser.add_argument(f"--{flag}", nargs="+", choices=choices, default=choices)
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="for the inputs")
    options = parser.parse_args()
    start_ms = min(
        timed(lambda: subprocess.run([sys.executable, "-c", "import deltalake"]))[0]
        for _ in range(5)
    )
    print(f"| Shape | Feature | Fastest peer | Its ms | {' | '.join(options.interfaces)} |")
    print("|---|---|---|--:|" + "--:|" * len(options.interfaces))
    cells = [
        (ratio, f"{name} on {shape} through {who}")
        for shape in options.shapes
        for name, ratios in compare(shape, options, start_ms).items()
        for who, ratio in ratios.items()
    ]
    print(
        f"\nGeometric mean of {len(cells)} ratios: {statistics.geometric_mean(r for r, _ in cells):.1f}"
    )
    for ratio, title in sorted(cell for cell in cells if cell[0] < 1):
        print(f"{ratio:.2f} {title}")


if __name__ == "__main__":
    main()
