"""Build with clang's sanitizers, and run the C++ tests or the fuzzers."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INPUTS = ROOT / "tests" / "fuzz" / "inputs"
FLAGS = {
    # One build serves the tests and the fuzzers.
    "address": "-O0 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all",
    "thread": "-O0 -gline-tables-only -fsanitize=thread",
}
ENVIRONMENT = {
    # Arrow's own allocator would hide its blocks from the sanitizers.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": f"suppressions={ROOT / 'tools' / 'sanitize.supp'}",
}
FUZZER_FLAGS = ["-max_len=4096", "-timeout=60", "-rss_limit_mb=2048", "-print_final_stats=1"]


def build(kind: str, compiler: str, targets: list[str]) -> Path:
    folder = ROOT / "build" / ("fuzz" if kind == "address" else kind)
    definitions = {
        "CMAKE_CXX_COMPILER": compiler,
        "CMAKE_BUILD_TYPE": "Sanitize",
        "CMAKE_CXX_FLAGS": FLAGS[kind],
        # The sanitizer's runtime is in the program, not in the library.
        "CMAKE_CXX_STANDARD_LIBRARIES": "-Wl,-z,undefs",
        "CMAKE_PROJECT_INCLUDE": ROOT / "tools" / "sanitize.cmake",
        "DELTAIC_DEPS_DIR": ROOT / "build" / "deps",
        "DELTAIC_TESTS": "ON",
    }
    options = [f"-D{name}={value}" for name, value in definitions.items()]
    configure = ["cmake", "-S", str(ROOT), "-B", str(folder), "-G", "Ninja", "--log-level=WARNING"]
    subprocess.run([*configure, *options], check=True)
    subprocess.run(["cmake", "--build", folder, "--target", *targets], check=True)
    return folder


def run_tests(folder: Path, seeds: int) -> bool:
    commands = [[f"{folder}/deltaic_tests"], [f"{folder}/deltaic_simulation", "1", str(seeds)]]
    results = [subprocess.run(command, env=ENVIRONMENT | os.environ) for command in commands]
    return all(result.returncode == 0 for result in results)


def fuzz(folder: Path, target: str, seconds: int) -> bool:
    """Stop after so much processor time, however busy the machine is."""
    corpus = folder / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    log = corpus.with_suffix(".log")
    command = [f"{folder}/deltaic_fuzzer", *FUZZER_FLAGS, f"-artifact_prefix={corpus}-"]
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, corpus, INPUTS / target],
            env=ENVIRONMENT | os.environ | {"DELTAIC_FUZZ_TARGET": target},
            stderr=output,
        )
    while process.poll() is None and processor_seconds(process.pid) < seconds:
        time.sleep(1)
    is_clean = process.poll() is None
    process.terminate()
    process.wait()
    runs = re.findall(r"number_of_executed_units: (\d+)", log.read_text(errors="replace"))
    outcome = f"clean after {seconds} s" if is_clean else f"FAILED, see {log}"
    print(f"{target}: {''.join(runs[-1:]) or 0} inputs, {outcome}", flush=True)
    return is_clean


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=[*FLAGS, "fuzz"], help="address includes undefined")
    parser.add_argument("targets", nargs="*", help="to fuzz; by default all")
    parser.add_argument("--seconds", type=int, default=600, help="of processor time a target")
    parser.add_argument("--seeds", type=int, default=300, help="of the simulation")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="fuzzers at a time")
    parser.add_argument("--compiler", default="clang++-19")
    options = parser.parse_args()
    if options.mode != "fuzz":
        folder = build(options.mode, options.compiler, ["deltaic_tests", "deltaic_simulation"])
        return 0 if run_tests(folder, options.seeds) else 1
    known = sorted(path.name for path in INPUTS.iterdir())
    if not set(options.targets) <= set(known):
        parser.error(f"the targets are {', '.join(known)}")
    folder = build("address", options.compiler, ["deltaic_fuzzer"])
    with ThreadPoolExecutor(options.jobs) as pool:
        clean = pool.map(lambda name: fuzz(folder, name, options.seconds), options.targets or known)
        return 0 if all(list(clean)) else 1


if __name__ == "__main__":
    sys.exit(main())
