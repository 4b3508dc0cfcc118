"""The examples in other languages, each of which loads the ADBC driver without Python."""

import os
import shutil
import subprocess

import deltalake
import pytest

import servers
from support import ROOT, peer_rows, tuples

EXAMPLES = ROOT / "examples"
LANGUAGES = servers.BUILD / "languages"
LIBRARY = servers.BUILD / "install/lib/libdeltaic.so"
JAVA = ["java", "-XX:TieredStopAtLevel=1", "--add-opens=java.base/java.nio=ALL-UNNAMED"]
OUTPUT = """\
Merged 2 rows
Version 1: 1 tea
Version 1: 2 café
Version 2: 1 tea
Version 2: 2 cocoa
Version 2: 3 milk
"""


def run(*command, status=0):
    environment = servers.environment_with(LC_ALL="C.UTF-8")
    environment["PATH"] = os.pathsep.join([str(LANGUAGES / "tools/bin"), environment["PATH"]])
    for name in ("DELTAIC_DUCKDB", "LD_LIBRARY_PATH", "PYTHONPATH"):
        environment.pop(name, None)
    result = subprocess.run(
        list(map(str, command)), env=environment, capture_output=True, encoding="utf-8"
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def java(folder):
    classes = f"{folder}:{LANGUAGES}/java/*"
    run("javac", "-cp", classes, "-d", folder, *EXAMPLES.glob("java/*.java"))
    return [*JAVA, "-cp", classes, "Orders"]


def scala(folder):
    classes = f"{folder}:{LANGUAGES}/java/*:{LANGUAGES}/scala/*"
    run("javac", "-cp", classes, "-d", folder, EXAMPLES / "java/Adbc.java")
    compiler = [*JAVA, "-cp", classes, "dotty.tools.dotc.Main", "-usejavacp"]
    run(*compiler, "-d", folder, EXAMPLES / "scala/orders.scala")
    return [*JAVA, "-cp", classes, "orders"]


def rust(folder):
    # In a copy, since Cargo leaves a lock file beside the manifest.
    shutil.copytree(EXAMPLES / "rust", folder)
    target = LANGUAGES / "rust"
    run("cargo", "build", "--manifest-path", folder / "Cargo.toml", "--target-dir", target)
    return [target / "debug/orders"]


def ruby(folder):
    return ["ruby", EXAMPLES / "ruby/orders.rb"]


@pytest.mark.parametrize("build", [java, scala, rust, ruby])
def test_an_example(build, tmp_path):
    command = [*build(tmp_path / "program"), LIBRARY, tmp_path / "warehouse"]
    assert run(*command).stdout == OUTPUT

    [table] = (log.parent for log in tmp_path.glob("warehouse/**/orders*/_delta_log"))
    assert sorted(peer_rows(table)) == [(1, "tea"), (2, "cocoa"), (3, "milk")]
    earlier = deltalake.DeltaTable(table, version=1).scan().read_all()
    assert sorted(tuples(earlier)) == [(1, "tea"), (2, "café")]

    assert "already exists" in run(*command, status=1).stderr
