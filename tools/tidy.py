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


def main() -> int:
    program, build, *chosen = sys.argv[1:]
    commands = json.loads(Path(build, "compile_commands.json").read_text())
    own = [one for one in commands if not Path(one["file"]).is_relative_to(ROOT / "build")]
    own = [one for one in own if any(part in one["file"] for part in chosen or [""])]

    def passes(entry: dict[str, str]) -> bool:
        flags = entry["command"].split(" -o ")[0].replace("\\", "").split()[1:]
        flags = [flag for flag in flags if flag not in GCC_ONLY_FLAGS]
        command = [program, "--quiet", entry["file"], "--", *flags, *CLANG_FLAGS]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(passes, own))) else 1


if __name__ == "__main__":
    sys.exit(main())
