"""Runs one contestant's tries in this process, and prints their figures as JSON."""

from __future__ import annotations

import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from bench.data import Inputs
from bench.workloads import WORKLOADS, Try, warm_up


def resident_megabytes(figure: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{figure}:\s+(\d+)", status)[0]) / 1024


def measure(name: str, attempt: Try) -> dict[str, object]:
    work = WORKLOADS[name].prepare(attempt)
    os.sync()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    memory, cpu, start = resident_megabytes("VmRSS"), time.process_time(), time.perf_counter()
    result = work.run()
    return {
        "wall_ms": 1000 * (time.perf_counter() - start),
        "cpu_ms": 1000 * (time.process_time() - cpu),
        "added_mb": resident_megabytes("VmHWM") - memory,
        "written_mb": sum(f.stat().st_size for f in attempt.target.rglob("*.parquet")) / 2**20,
        "answer": work.answer(result),
    }


def main() -> None:
    name, contestant, folder, rows, tries = sys.argv[1:]
    inputs = Inputs(Path(folder), int(rows))
    warm_up()
    figures = []
    for _ in range(int(tries)):
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            figures.append(measure(name, Try(contestant, inputs, Path(scratch) / "table")))
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
