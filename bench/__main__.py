"""Time Deltaic beside its peers, each try in a new process, and print a Markdown table."""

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
| Workload | Fastest peer | Peer, ms | Deltaic, ms | Ratio | Goal | CPU, ms | Added memory, MB |
|---|---|--:|--:|--:|--:|--:|--:|"""


def measure(name: str, contestant: str, options: argparse.Namespace) -> dict[str, Any]:
    arguments = [name, contestant, str(options.folder), str(options.rows)]
    output = subprocess.check_output([sys.executable, "-m", "bench.measure", *arguments])
    return dict(json.loads(output))


def compare(name: str, options: argparse.Namespace) -> float:
    workload = WORKLOADS[name]
    tries: dict[str, list[dict[str, Any]]] = {who: [] for who in (*workload.peers, "deltaic")}
    for _ in range(options.tries):
        for contestant, figures in tries.items():
            figures.append(measure(name, contestant, options))
    answers = {who: [one["answer"] for one in figures] for who, figures in tries.items()}
    if any(given != answers["deltaic"] for given in answers.values()):
        sys.exit(f"The answers to {name} differ: {answers}")

    best = {who: min(figures, key=lambda one: one["wall_ms"]) for who, figures in tries.items()}
    fastest = min(workload.peers, key=lambda who: best[who]["wall_ms"])
    ours, theirs = best["deltaic"], best[fastest]
    ratio = float(theirs["wall_ms"] / ours["wall_ms"])
    cells = [workload.title, fastest, f"{theirs['wall_ms']:,.0f}", f"{ours['wall_ms']:,.1f}"]
    cells += [f"{ratio:.1f}", f"{workload.goal:g}"]
    cells += [f"{theirs[key]:,.0f} / {ours[key]:,.0f}" for key in ("cpu_ms", "added_mb")]
    print(f"| {' | '.join(cells)} |", flush=True)
    if options.sizes and ours["written_mb"]:
        print(f"  Parquet, MB: {theirs['written_mb']:.1f} / {ours['written_mb']:.1f}")
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"parts of these names: {', '.join(WORKLOADS)}")
    parser.add_argument("--rows", type=int, default=6_000_000)
    parser.add_argument("--tries", type=int, default=3)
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
