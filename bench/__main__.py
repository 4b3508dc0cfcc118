"""Time Deltaic beside its peers, each in a process of its own. Pairs are peer / Deltaic."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from bench.workloads import WORKLOADS

HEADER = """\
| Workload | Fastest peer | Best, ms | Ratio | Goal | First try, ms | CPU, ms | Added memory, MB |
|---|---|--:|--:|--:|--:|--:|--:|"""


def measure(name: str, who: str, tries: int, options: argparse.Namespace) -> list[dict[str, Any]]:
    arguments = [name, who, str(options.folder), str(options.rows), str(tries)]
    output = subprocess.check_output([sys.executable, "-m", "bench.measure", *arguments])
    return list(json.loads(output))


def pair(figure: str, theirs: dict[str, Any], ours: dict[str, Any]) -> str:
    return f"{theirs[figure]:,.0f} / {ours[figure]:,.{0 if ours[figure] >= 10 else 1}f}"


def compare(name: str, options: argparse.Namespace) -> float:
    workload = WORKLOADS[name]
    measure(name, "deltaic", 1, options)  # Makes the inputs, and brings them into the page cache.
    contestants = (*workload.peers, "deltaic")
    tries = {who: measure(name, who, options.tries, options) for who in contestants}
    answers = {who: [one["answer"] for one in figures] for who, figures in tries.items()}
    if any(given != answers["deltaic"] for given in answers.values()):
        sys.exit(f"The answers to {name} differ: {answers}")

    best = {who: min(figures, key=lambda one: one["wall_ms"]) for who, figures in tries.items()}
    fastest = min(workload.peers, key=lambda who: best[who]["wall_ms"])
    ours, theirs = best["deltaic"], best[fastest]
    ratio = float(theirs["wall_ms"] / ours["wall_ms"])
    firsts = tries[fastest][0], tries["deltaic"][0]
    cells = [workload.title, fastest, pair("wall_ms", theirs, ours), f"{ratio:.1f}"]
    cells += [f"{workload.goal:g}", pair("wall_ms", *firsts), pair("cpu_ms", theirs, ours)]
    cells += [pair("added_mb", *firsts)]
    print(f"| {' | '.join(cells)} |", flush=True)
    if options.sizes and ours["written_mb"]:
        print(f"  Parquet, MB: {theirs['written_mb']:.1f} / {ours['written_mb']:.1f}")
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"parts of these names: {', '.join(WORKLOADS)}")
    parser.add_argument("--rows", type=int, default=6_000_000)
    parser.add_argument("--tries", type=int, default=5)
    parser.add_argument("--sizes", action="store_true", help="also print the tables' sizes")
    parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="for the inputs")
    options = parser.parse_args()
    options.folder = options.folder.resolve()
    options.folder.mkdir(parents=True, exist_ok=True)
    names = [name for name in WORKLOADS if any(part in name for part in options.names or [""])]
    print(HEADER)
    ratios = [compare(name, options) for name in names]
    print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
