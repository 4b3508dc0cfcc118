"""Time ingestion from a real Kafka broker, and transfers with a real CrateDB. Each is a process."""

from __future__ import annotations

import argparse
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import confluent_kafka
import deltalake
import pyarrow as pa
import pyarrow.json

MESSAGES = 1_000_000
CRATE_ROWS = 300_000
SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "customer": pa.int64(),
        "weight": pa.float64(),
        "region": pa.string(),
        "token": pa.string(),
        "note": pa.string(),
    }
)


def best_of(tries: int, command: list[str], scratch: Path, template: Path | None = None) -> str:
    """Seconds and peak megabytes. `{}` in the command is a fresh name, and the table's folder."""
    figures = []
    for _ in range(tries):
        name = uuid.uuid4().hex
        if template:
            shutil.copytree(template, scratch / name)
        timed = [sys.executable, "-S", "-c", TIMER, *(word.replace("{}", name) for word in command)]
        figures.append(json.loads(subprocess.check_output(timed, cwd=scratch)))
        if template and "receive" not in command:
            assert deltalake.DeltaTable(scratch / name).count() == MESSAGES
    return "{:.2f} | {:,.0f}".format(*min(figures))


# A small process starts the command, since a child's peak counts its parent's size.
TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
result = subprocess.run(sys.argv[1:], capture_output=True, text=True)
assert result.returncode == 0, result.stderr
print([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024])
"""


def python_loop(job: str, address: str, table: str) -> None:
    """The peer: receives in bulk, and if `job` says so parses and commits with the offsets."""
    settings = {"bootstrap.servers": address, "group.id": table, "auto.offset.reset": "earliest"}
    tuning = {
        "enable.auto.commit": False,
        "enable.metrics.push": False,
        "fetch.queue.backoff.ms": 5,
    }
    consumer = confluent_kafka.Consumer({**settings, **tuning})
    consumer.subscribe(["orders"])
    parts, offsets, count = [], {}, 0
    while count < MESSAGES:
        messages = consumer.consume(min(10_000, MESSAGES - count), 1)
        count += len(messages)
        if messages and job == "write":
            offsets.update({message.partition(): message.offset() for message in messages})
            lines = io.BytesIO(b"\n".join([message.value() or b"" for message in messages]))
            parts.append(pyarrow.json.read_json(lines, None, pyarrow.json.ParseOptions(SCHEMA)))
    if parts:
        ids = [deltalake.Transaction(f"app-{key}", offset or 0) for key, offset in offsets.items()]
        properties = deltalake.CommitProperties(app_transactions=ids)
        deltalake.write_deltalake(
            table, pa.concat_tables(parts), mode="append", commit_properties=properties
        )
    consumer.close()


def kafka(options: argparse.Namespace, scratch: Path) -> None:
    import servers
    import topics
    from bench.data import orders

    broker = servers.Kafka(scratch)
    broker.start()
    try:
        producer = confluent_kafka.Producer({"bootstrap.servers": broker.address, **topics.QUIET})
        for batch in orders(MESSAGES).select(SCHEMA.names).to_batches(50_000):
            for row in batch.to_pylist():
                producer.produce("orders", json.dumps(row).encode(), partition=row["id"] % 4)
            producer.flush()
        empty = scratch / "empty"
        deltalake.DeltaTable.create(empty, SCHEMA)
        loop = [
            sys.executable,
            "-c",
            "import sys, bench.connectors as c; c.python_loop(*sys.argv[1:])",
        ]
        for title, command in {
            "Only receiving, in Python": [*loop, "receive", broker.address, "{}"],
            "The Python loop": [*loop, "write", broker.address, "{}"],
            "`deltaic ingest`": [
                "deltaic",
                "ingest",
                "orders",
                "./{}",
                "-e",
                "-g",
                "{}",
                "-k",
                broker.address,
            ],
        }.items():
            print(f"| {title} | {best_of(options.tries, command, scratch, empty)} |", flush=True)
    finally:
        broker.stop()


def cratedb(options: argparse.Namespace, scratch: Path) -> None:
    from bench.data import orders

    rows = orders(CRATE_ROWS).drop_columns("day")
    millis = rows["created"].cast(pa.timestamp("ms", "UTC"), safe=False)
    deltalake.write_deltalake(
        scratch / "orders", rows.drop_columns("created").append_column("created", millis)
    )
    cluster = f"--cluster-url=crate://crate@127.0.0.1:{options.cratedb_port}/bench/orders"
    load = ["deltaic", "load", "./orders", cluster + "?if-exists=replace"]
    subprocess.run(load, cwd=scratch, check=True, capture_output=True)  # Also warms the server.
    for program in (options.ctk, "deltaic"):
        for job, words in {
            "load": ["file+deltalake://./orders", cluster + "{}"],
            "save": [cluster, "file+deltalake://./{}"],
        }.items():
            time.sleep(3)  # The server is still merging what it was given.
            figures = best_of(options.tries, [program, job, *words], scratch)
            print(f"| `{Path(program).name} {job}` | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.connectors", description=__doc__)
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--cratedb-port", type=int, help="time CrateDB, on loopback, and not Kafka")
    parser.add_argument("--ctk", default="ctk", help="the peer's program")
    options = parser.parse_args()
    os.environ["PYTHONPATH"] += os.pathsep + os.getcwd()
    print("| Command | Seconds | Peak memory, MB |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        (cratedb if options.cratedb_port else kafka)(options, Path(folder))


if __name__ == "__main__":
    main()
