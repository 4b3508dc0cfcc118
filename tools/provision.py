"""Download a dependency into a prefix that CMake's find_package can search.

Needs pip, py-rattler and patchelf, which pyproject.toml lists as build requirements.
"""

from __future__ import annotations

import argparse
import asyncio
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

ARROW_VERSION = "27.0.0"
DUCKDB_VERSION = "2.0.1"
LIBDUCKDB_VERSION = "2.0.0-r.1"
LIBRARIES = [
    "simdjson 4.6.*",
    "croaring 4.7.*",
    "cli11 2.7.*",
    "fmt 12.2.*",
    "doctest 2.5.*",
    "libedit 3.1.*",
]
PYSPARK = "pyspark==4.1.2"
DELTA_SPARK_POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>deltaic</groupId><artifactId>judge</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>io.delta</groupId><artifactId>delta-spark_4.1_2.13</artifactId><version>4.4.1</version>
  </dependency></dependencies>
</project>"""


def conda_install(specs: list[str], prefix: Path, cache: Path, *, alone: bool = False) -> None:
    """Install conda-forge packages, with their dependencies unless `alone`."""
    import rattler

    async def install() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
        if alone:
            names = {spec.split()[0] for spec in specs}
            records = [record for record in records if record.name.normalized in names]
        await rattler.install(records, prefix, cache_dir=cache, show_progress=False)

    asyncio.run(install())


def pip_download(requirement: str, folder: Path, *options: str) -> Path:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", *options]
    subprocess.run([*command, "--dest", str(folder), requirement], check=True)
    return next(folder.iterdir())


def extract(archive: Path, members: dict[str, Path]) -> None:
    """Copy the archive's members whose names end with a key to that key's path."""
    with tarfile.open(archive) as tar:
        for member in tar:
            for suffix, target in members.items():
                if member.name.endswith(suffix) and (source := tar.extractfile(member)):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(source.read())


def patchelf(library: Path, *arguments: str) -> None:
    folders = os.pathsep.join([os.environ["PATH"], sysconfig.get_path("scripts")])
    program = shutil.which("patchelf", path=folders) or "patchelf"
    subprocess.run([program, *arguments, str(library)], check=True)


def libraries(prefix: Path, scratch: Path) -> None:
    # Without their dependencies, so that the system's libstdc++ is the only one.
    conda_install(LIBRARIES, prefix, scratch, alone=True)
    # It uses only the terminal database, which every system with bash has.
    patchelf((prefix / "lib/libedit.so").resolve(), "--remove-needed", "libncurses.so.6")
    for licenses in scratch.glob("*/info/licenses"):
        name = licenses.parents[1].name.split("-")[0]
        shutil.copytree(licenses, prefix / "licenses" / name, dirs_exist_ok=True)


def arrow(prefix: Path, scratch: Path) -> None:
    """Take Arrow from pyarrow's wheel, renamed so that it can share a process with any pyarrow."""
    with zipfile.ZipFile(pip_download(f"pyarrow=={ARROW_VERSION}", scratch)) as wheel:
        wheel.extractall(scratch)
    shutil.copytree(scratch / "pyarrow/include", prefix / "include", dirs_exist_ok=True)
    licenses = next(scratch.glob("pyarrow-*.dist-info/licenses"))
    shutil.copytree(licenses, prefix / "licenses/arrow", dirs_exist_ok=True)
    (prefix / "lib").mkdir(exist_ok=True)
    core = next(scratch.glob("pyarrow/libarrow.so.*"))
    for name in ("arrow", "parquet"):
        library = prefix / f"lib/libdeltaic_{name}.so"
        shutil.copy(next(scratch.glob(f"pyarrow/lib{name}.so.*")), library)
        patchelf(library, "--set-soname", library.name)
        patchelf(library, "--replace-needed", core.name, "libdeltaic_arrow.so")


def duckdb_api(prefix: Path, scratch: Path) -> None:
    archive = pip_download(f"duckdb=={DUCKDB_VERSION}", scratch, "--no-binary", "duckdb")
    names = ["duckdb_v2.h", "duckdb_extension_v2.h", "duckdb_cpp.hpp", "duckdb_cpp.cpp"]
    members = {f"/{name}": prefix / "include" / name for name in names}
    members[f"duckdb-{DUCKDB_VERSION}/LICENSE"] = prefix / "licenses/duckdb/LICENSE"
    extract(archive, members)


def libduckdb(prefix: Path, scratch: Path) -> None:
    """Take the shared library from DuckDB's npm package, for programs that are not Python."""
    environment = dict(os.environ)
    if not shutil.which("npm"):
        conda_install(["nodejs"], scratch / "node", scratch / "cache")
        environment["PATH"] += os.pathsep + str(scratch / "node/bin")
    machine = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
    package = f"@duckdb/node-bindings-linux-{machine}@{LIBDUCKDB_VERSION}"
    command = ["npm", "pack", "--silent", package]
    subprocess.run(command, cwd=scratch, env=environment, check=True, stdout=subprocess.DEVNULL)
    extract(next(scratch.glob("*.tgz")), {"/libduckdb.so": prefix / "lib/libduckdb.so"})


def lint_tools(prefix: Path, scratch: Path) -> None:
    conda_install(["clang-tools 21.*", "clang 21.*"], prefix, scratch)


def spark(prefix: Path, scratch: Path) -> None:
    """Install PySpark in python/, Delta Spark in jars/ and, if the machine lacks one, a JVM."""
    environment = dict(os.environ)
    if not (shutil.which("java") and shutil.which("mvn")):
        conda_install(["openjdk 17.*", "maven 3.*"], prefix / "jvm", scratch / "cache")
        environment["PATH"] = str(prefix / "jvm/bin") + os.pathsep + environment["PATH"]
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade"]
    subprocess.run([*install, "--target", str(prefix / "python"), PYSPARK], check=True)
    (scratch / "pom.xml").write_text(DELTA_SPARK_POM)
    options = ["-DincludeGroupIds=io.delta,io.unitycatalog", f"-DoutputDirectory={prefix}/jars"]
    command = ["mvn", "--quiet", "--batch-mode", "dependency:copy-dependencies", *options]
    subprocess.run(command, cwd=scratch, env=environment, check=True)


def main() -> None:
    steps: list[Callable[[Path, Path], None]]
    steps = [libraries, arrow, duckdb_api, libduckdb, lint_tools, spark]
    by_name = {step.__name__: step for step in steps}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=by_name)
    parser.add_argument("prefix", type=Path)
    arguments = parser.parse_args()
    arguments.prefix.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        by_name[arguments.part](arguments.prefix.resolve(), Path(scratch))


if __name__ == "__main__":
    main()
