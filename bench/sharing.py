"""Load `deltaic share` with many clients at once, each on a kept connection."""

from __future__ import annotations

import argparse
import asyncio
import re
import statistics
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import deltalake
import pyarrow as pa

import shares
from bench.data import orders


async def client(port: int, request: bytes, until: float, waits: list[float]) -> None:
    """Any answer but a success ends the benchmark."""
    while time.perf_counter() < until:
        reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=1 << 26)
        head = b""
        while (start := time.perf_counter()) < until and b"connection: close" not in head:
            writer.write(request)
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            if not head.startswith((b"http/1.1 200", b"http/1.1 206")):
                raise RuntimeError(head.decode())
            length = re.search(rb"content-length: (\d+)", head)
            await (
                reader.readexactly(int(length[1])) if length else reader.readuntil(b"\r\n0\r\n\r\n")
            )
            waits.append(1000 * (time.perf_counter() - start))
        writer.close()


async def load(port: int, request: str, options: argparse.Namespace) -> str:
    waits: list[float] = []
    start = time.perf_counter()
    until = start + options.seconds
    await asyncio.gather(
        *(client(port, request.encode(), until, waits) for _ in range(options.clients))
    )
    rate, cuts = len(waits) / (time.perf_counter() - start), statistics.quantiles(waits, n=100)
    return f"{rate:,.0f} | {cuts[49]:.1f} | {cuts[98]:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.sharing", description=__doc__)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, rows = Path(scratch), orders(500_000)
        for files in (10, 1000):
            parts = rows.append_column("part", pa.array([i % files for i in range(len(rows))]))
            deltalake.write_deltalake(folder / f"t{files}", parts, partition_by=["part"])
        with shares.sharing(
            {name: folder / name for name in ("t10", "t1000")}, folder=folder
        ) as server:
            tables = "/delta-sharing/shares/s/schemas/d/tables"
            file = urlsplit(server.query(table="t10").lines("file")[0]["url"]).path
            rest = f"HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {shares.TOKEN}\r\n"
            requests = {
                "A table's version": f"GET {tables}/t10/version {rest}\r\n",
                "Its metadata": f"GET {tables}/t10/metadata {rest}\r\n",
                "A query of 10 files": f"POST {tables}/t10/query {rest}Content-Length: 2\r\n\r\n{{}}",
                "A query of 1,000 files": f"POST {tables}/t1000/query {rest}Content-Length: 2\r\n\r\n{{}}",
                "64 KiB of a file": f"GET {file} {rest}Range: bytes=0-65535\r\n\r\n",
            }
            print("| Request | Per second | Median, ms | 99th percentile, ms |\n|---|--:|--:|--:|")
            for title, request in requests.items():
                print(
                    f"| {title} | {asyncio.run(load(server.port, request, options))} |", flush=True
                )


if __name__ == "__main__":
    main()
