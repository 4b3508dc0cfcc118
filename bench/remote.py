"""Time Deltaic beside `deltalake` on MinIO, with a delay added to each request."""

from __future__ import annotations

import argparse
import contextlib
import importlib
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import deltalake
import pyarrow as pa

import servers
from bench.data import Inputs, orders
from bench.workloads import digest, warm_up

BLOCK_BYTES = 1 << 20
TITLES = {
    "open": "Open a table",
    "point": "Read one row by key",
    "scan": "Read everything",
    "append": "Append 100 rows",
    "write": "Write the table",
    "merge": "Merge 1% updates and 1% inserts",
}


class DelayingProxy:
    """Holds back the start of each request, and counts them. Bytes are moved in the kernel."""

    def __init__(self, target: int, seconds: float) -> None:
        self.target, self.seconds, self.requests = target, seconds, 0
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        while True:
            self._join(
                self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.target))
            )

    def _join(self, client: socket.socket, server: socket.socket) -> None:
        answered = threading.Event()
        answered.set()

        def delay() -> None:
            if answered.is_set():
                answered.clear()
                self.requests += 1
                time.sleep(self.seconds)

        for ends in ((client, server, delay), (server, client, answered.set)):
            threading.Thread(target=self._pump, args=ends, daemon=True).start()

    @staticmethod
    def _pump(source: socket.socket, sink: socket.socket, before: Callable[[], None]) -> None:
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        out, into = os.pipe()
        with contextlib.suppress(OSError):
            while count := os.splice(source.fileno(), into, BLOCK_BYTES):
                before()
                while count:
                    count -= os.splice(out, sink.fileno(), count)
            sink.shutdown(socket.SHUT_WR)
        os.close(out)
        os.close(into)


def prepare(name: str, delta: Any, url: str, port: int, inputs: Inputs) -> Callable[[], object]:
    options = servers.s3_options(port)

    def table() -> Any:
        return delta.DeltaTable(url, storage_options=options)

    if name == "open":
        return lambda: table().version()
    if name in ("point", "scan"):
        predicate = f"id = {inputs.rows * 5 // 8}" if name == "point" else None
        return lambda: table().scan(predicate=predicate).read_all()
    if name == "merge":
        old = inputs.frame().take(list(range(0, inputs.rows, 100)))
        source = pa.concat_tables([old, orders(len(old), inputs.rows)])
        return lambda: (
            table()
            .merge(source, "t.id = s.id", "s", "t")
            .when_matched_update_all()
            .when_not_matched_insert_all()
            .execute()["num_target_rows_updated"]
        )
    rows = inputs.frame() if name == "write" else orders(100, inputs.rows)
    return lambda: delta.write_deltalake(url, rows, mode="append", storage_options=options)


def measure(name: str, who: str, url: str, port: str, folder: str, rows: str) -> None:
    """Runs in a process of its own, so that no connection is warm."""
    warm_up()
    work = prepare(
        name, importlib.import_module(who), url, int(port), Inputs(Path(folder), int(rows))
    )
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    print(json.dumps([1000 * seconds, digest(result) if name in ("point", "scan") else result]))


def run_try(
    name: str, who: str, proxy: DelayingProxy, options: argparse.Namespace
) -> tuple[float, int, object]:
    client, prefix = servers.s3_client(proxy.target), uuid.uuid4().hex
    table = Inputs(options.folder, options.rows).table()
    for file in table.rglob("*.*") if name != "write" else ():
        client.put_object(
            Bucket="my-bucket", Key=f"{prefix}/{file.relative_to(table)}", Body=file.read_bytes()
        )
    url = f"s3://my-bucket/{prefix}"
    if name != "write":
        deltalake.DeltaTable(
            url, storage_options=servers.s3_options(proxy.target)
        ).create_checkpoint()
    os.sync()
    proxy.requests = 0
    arguments = map(str, [name, who, url, proxy.port, options.folder, options.rows])
    code = "import sys, bench.remote; bench.remote.measure(*sys.argv[1:])"
    milliseconds, answer = json.loads(
        subprocess.check_output([sys.executable, "-c", code, *arguments])
    )
    count = deltalake.DeltaTable(url, storage_options=servers.s3_options(proxy.target)).count()
    for item in client.list_objects_v2(Bucket="my-bucket")["Contents"]:
        client.delete_object(Bucket="my-bucket", Key=item["Key"])
    return milliseconds, proxy.requests, [answer, count]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.remote", description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(TITLES))
    parser.add_argument("--rows", type=int, default=6_000_000)
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--delay", type=float, default=30, help="in milliseconds")
    parser.add_argument(
        "--folder", type=Path, default=Path("build/bench").resolve(), help="for the inputs"
    )
    options = parser.parse_args()
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    print("| Workload | Best, ms | Ratio | Requests |\n|---|--:|--:|--:|")
    ratios = []
    with tempfile.TemporaryDirectory() as folder, servers.minio(Path(folder)) as port:
        proxy = DelayingProxy(port, options.delay / 1000)
        for name in options.names or TITLES:
            theirs, ours = (
                min(run_try(name, who, proxy, options) for _ in range(options.tries))
                for who in ("deltalake", "deltaic")
            )
            if theirs[2] != ours[2]:
                sys.exit(f"The answers to {name} differ: {theirs[2]}, {ours[2]}")
            ratios.append(theirs[0] / ours[0])
            times, counts = f"{theirs[0]:,.0f} / {ours[0]:,.0f}", f"{theirs[1]} / {ours[1]}"
            print(f"| {TITLES[name]} | {times} | {ratios[-1]:.1f} | {counts} |", flush=True)
    print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
