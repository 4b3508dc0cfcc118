"""Runs one try in this process, and prints its figures as JSON."""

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


def main() -> None:
    name, contestant, folder, rows = sys.argv[1:]
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        target = Path(scratch) / "table"
        work = WORKLOADS[name].prepare(Try(contestant, Inputs(Path(folder), int(rows)), target))
        warm_up()
        os.sync()
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        memory, cpu, start = resident_megabytes("VmRSS"), time.process_time(), time.perf_counter()
        result = work.run()
        figures = {
            "wall_ms": 1000 * (time.perf_counter() - start),
            "cpu_ms": 1000 * (time.process_time() - cpu),
            "added_mb": resident_megabytes("VmHWM") - memory,
            "written_mb": sum(file.stat().st_size for file in target.rglob("*.parquet")) / 2**20,
            "answer": work.answer(result),
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
