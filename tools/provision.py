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
    "pugixml 1.15.*",
    "cpp-httplib 0.43.*",
    "yaml-cpp 0.8.*",
    "libdeflate 1.*",
]
PYSPARK = "pyspark==4.1.2"
DELTA_SPARK = "io.delta:delta-spark_4.1_2.13:4.4.1"
SHARING_CLIENT = "delta-sharing==1.4.2"
AZURITE = "azurite@3.35"
FAKE_GCS = "github.com/fsouza/fake-gcs-server@v1.56.1"
HADOOP_CLIENT = [f"org.apache.hadoop:hadoop-client-{part}:3.4.2" for part in ("api", "runtime")]
JAVA_SERVERS = {
    "hadoop": [
        *HADOOP_CLIENT,
        "org.apache.hadoop:hadoop-client-minicluster:3.4.2",
        "javax.xml.bind:jaxb-api:2.3.1",
    ],
    "standalone": [
        "io.delta:delta-standalone_2.12:3.3.2",
        "org.apache.commons:commons-lang3:3.18.0",
        *HADOOP_CLIENT,
    ],
    "kernel": [
        "io.delta:delta-kernel-api:4.4.1",
        "io.delta:delta-kernel-defaults:4.4.1",
        *HADOOP_CLIENT,
    ],
    "kafka": ["org.apache.kafka:kafka_2.13:4.4.0"],
    "unity": ["io.unitycatalog:unitycatalog-server:0.6.0"],
}
EXAMPLE_JARS = {
    "java": [
        "net.java.dev.jna:jna:5.19.1",
        "org.apache.arrow:arrow-c-data:19.0.0",
        "org.apache.arrow:arrow-memory-unsafe:19.0.0",
        "org.apache.arrow:arrow-vector:19.0.0",
    ],
    "scala": ["org.scala-lang:scala3-compiler_3:3.3.9"],
}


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


def pip_install(requirement: str, folder: Path) -> None:
    command = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--upgrade",
        "--no-compile",
        "--no-warn-conflicts",
    ]
    subprocess.run([*command, "--target", str(folder), requirement], check=True)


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


def hide_c_symbols(library: Path, scratch: Path) -> None:
    """Parquet exports its own OpenSSL, which the system's would otherwise call into."""
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", str(library)]
    names = subprocess.check_output(command, text=True).split()
    renames = [f"{name} deltaic_{name}\n" for name in names if not name.startswith("_Z")]
    (scratch / "renames").write_text("".join(renames))
    patchelf(library, "--rename-dynamic-symbols", str(scratch / "renames"))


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
    hide_c_symbols(prefix / "lib/libdeltaic_parquet.so", scratch)


def duckdb_source(scratch: Path) -> Path:
    return pip_download(f"duckdb=={DUCKDB_VERSION}", scratch, "--no-binary", "duckdb")


def duckdb_api(prefix: Path, scratch: Path) -> None:
    archive = duckdb_source(scratch)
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


def system_headers(prefix: Path, scratch: Path) -> None:
    """Only headers: these libraries are the system's, and are loaded at first use."""
    conda_install(
        ["libcurl 8.*", "openssl 3.*", "librdkafka 2.*"],
        scratch / "conda",
        scratch / "cache",
        alone=True,
    )
    for name in ("curl", "openssl", "librdkafka"):
        shutil.copytree(
            scratch / "conda/include" / name, prefix / "include" / name, dirs_exist_ok=True
        )


def adbc(prefix: Path, scratch: Path) -> None:
    with zipfile.ZipFile(pip_download("adbc-driver-manager==1.13.*", scratch)) as wheel:
        (prefix / "include/arrow-adbc").mkdir(parents=True, exist_ok=True)
        (prefix / "include/arrow-adbc/adbc.h").write_bytes(
            wheel.read("adbc_driver_manager/arrow-adbc/adbc.h")
        )


def lint_tools(prefix: Path, scratch: Path) -> None:
    conda_install(["clang-tools 22.*", "clang 22.*"], prefix, scratch)


def copy_jars(artifacts: list[str], folder: Path, scratch: Path, *options: str) -> None:
    """Resolve Maven artifacts with their dependencies. A machine without Java gets it in ../jvm."""
    environment = dict(os.environ)
    if not (shutil.which("java") and shutil.which("mvn")):
        conda_install(["openjdk 17.*", "maven 3.*"], folder.parent / "jvm", scratch / "cache")
        environment["PATH"] = str(folder.parent / "jvm/bin") + os.pathsep + environment["PATH"]
    coordinates = "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"
    dependencies = [
        f"<dependency>{coordinates.format(*one.split(':'))}</dependency>" for one in artifacts
    ]
    (scratch / "pom.xml").write_text(
        f"<project><modelVersion>4.0.0</modelVersion>{coordinates.format('deltaic', 'tests', 1)}"
        f"<dependencies>{''.join(dependencies)}</dependencies></project>"
    )
    command = ["mvn", "--quiet", "--batch-mode", "dependency:copy-dependencies", *options]
    subprocess.run(
        [*command, f"-DoutputDirectory={folder}"], cwd=scratch, env=environment, check=True
    )


def spark(prefix: Path, scratch: Path) -> None:
    """Install PySpark in python/ and Delta Spark in jars/."""
    pip_install(PYSPARK, prefix / "python")
    copy_jars([DELTA_SPARK], prefix / "jars", scratch, "-DincludeGroupIds=io.delta,io.unitycatalog")


def sharing_client(prefix: Path, _: Path) -> None:
    """Apart from the other packages, since it needs an older pyarrow and pandas."""
    pip_install(SHARING_CLIENT, prefix)


def servers(prefix: Path, scratch: Path) -> None:
    """Install MinIO, nginx, Azurite and fake-gcs-server, which all end up in bin/."""
    missing = [
        spec
        for program, spec in (("npm", "nodejs"), ("go", "go-nocgo"))
        if not shutil.which(program)
    ]
    conda_install(["minio-server", "nginx", *missing], prefix, scratch / "cache")
    environment = dict(os.environ, GOBIN=str(prefix / "bin"), CGO_ENABLED="0")
    environment["PATH"] += os.pathsep + str(prefix / "bin")
    azurite = [
        "npm",
        "install",
        "--silent",
        "--global",
        "--ignore-scripts",
        f"--prefix={prefix}",
        AZURITE,
    ]
    subprocess.run(azurite, env=environment, check=True)
    # Without optimisation it compiles in half the time.
    subprocess.run(["go", "install", "-gcflags=all=-N -l", FAKE_GCS], env=environment, check=True)


def java_servers(prefix: Path, scratch: Path) -> None:
    """Install the jars of each of JAVA_SERVERS in a folder of its name."""
    for name, artifacts in JAVA_SERVERS.items():
        copy_jars(artifacts, prefix / name, scratch)


def sql_server(spec: str, plugin: str, prefix: Path, scratch: Path) -> None:
    """Keep only the core and one plugin, since the server loads all that it finds."""
    conda_install([spec], scratch / "conda", scratch / "cache", alone=True)
    for part in ("lib", f"plugin/{plugin}"):
        source = scratch / "conda/opt" / spec.split()[0] / part
        shutil.copytree(source, prefix / part, dirs_exist_ok=True)


def trino(prefix: Path, scratch: Path) -> None:
    sql_server("trino-server 434.*", "delta-lake", prefix, scratch)


def presto(prefix: Path, scratch: Path) -> None:
    """With the Java 8 that it needs, in jvm/."""
    sql_server("presto-server 0.284.*", "delta", prefix, scratch)
    conda_install(["openjdk 8.*"], prefix / "jvm", scratch / "cache")


def languages(prefix: Path, scratch: Path) -> None:
    """Install Ruby and any missing Rust in tools/, and each of EXAMPLE_JARS under its name."""
    rust = [] if shutil.which("cargo") else ["rust >=1.88"]
    conda_install(["ruby 4.0.*", *rust], prefix / "tools", scratch / "cache")
    for name, artifacts in EXAMPLE_JARS.items():
        copy_jars(artifacts, prefix / name, scratch)


def main() -> None:
    steps: list[Callable[[Path, Path], None]]
    steps = [
        libraries,
        arrow,
        duckdb_api,
        libduckdb,
        system_headers,
        adbc,
        lint_tools,
        spark,
        sharing_client,
        servers,
        java_servers,
        trino,
        presto,
        languages,
    ]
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
