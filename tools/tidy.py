"""Run clang-tidy on every source file of the project that a build compiles, on all cores."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
GCC_ONLY_FLAGS = ["-Wno-restrict", "-Wno-maybe-uninitialized", "-mtls-dialect=gnu2"]
# The compiler is the judge of warnings, and its standard library the one to parse.
CLANG_FLAGS = ["-w", "--gcc-toolchain=/usr"]


# Parsing these is about half of the time of a file, so the library's files share the work.
COMMON_HEADERS = """algorithm chrono condition_variable filesystem functional future map ranges set
    arrow/array.h arrow/record_batch.h fmt/format.h"""
LIBRARY_FLAG = "-Ddeltaic_EXPORTS"


def flags_of(entry: dict[str, str]) -> list[str]:
    flags = entry["command"].split(" -o ")[0].replace("\\", "").split()[1:]
    return [flag for flag in flags if flag not in GCC_ONLY_FLAGS and flag[:2] != "-O"] + CLANG_FLAGS


def precompile(compiler: Path, flags: list[str], build: Path) -> Path:
    header, compiled = build / "tidy.h", build / "tidy.pch"
    header.write_text("".join(f"#include <{name}>\n" for name in COMMON_HEADERS.split()))
    command = [str(compiler), "--no-default-config", "--driver-mode=g++", *flags]
    subprocess.run(
        [*command, "-fpch-instantiate-templates", "-xc++-header", header, "-o", compiled],
        check=True,
    )
    return compiled


def main() -> int:
    program, build, *chosen = sys.argv[1:]
    commands = json.loads(Path(build, "compile_commands.json").read_text())
    own = [one for one in commands if not Path(one["file"]).is_relative_to(ROOT / "build")]
    library_flags = next(flags for flags in map(flags_of, own) if LIBRARY_FLAG in flags)
    headers = precompile(Path(program).with_name("clang"), library_flags, Path(build).resolve())
    own = [one for one in own if any(part in one["file"] for part in chosen or [""])]

    def passes(entry: dict[str, str]) -> bool:
        flags = flags_of(entry)
        if LIBRARY_FLAG in flags:
            flags += ["-include-pch", str(headers)]
        command = [program, "--quiet", entry["file"], "--", *flags]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(passes, own))) else 1


if __name__ == "__main__":
    sys.exit(main())
