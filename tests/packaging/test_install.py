"""Deltaic as users get it: from pip, or as a CMake package."""

import os
import subprocess
import sys
from pathlib import Path

import cmake
import pytest

from support import ROOT

# Nothing of the checkout's own build may be found.
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
CLEAN["PATH"] = os.pathsep.join(p for p in CLEAN["PATH"].split(os.pathsep) if str(ROOT) not in p)
# With the programs, folders and flags of `make`, ccache spares compiling everything again.
SAME_LAYOUT = {
    "CMAKE_EXECUTABLE": str(Path(cmake.CMAKE_BIN_DIR, "cmake")),
    "CXX": os.environ.get("CXX", "c++"),
    "SKBUILD_BUILD_DIR": "build/dev",
    "CMAKE_ARGS": "-DDELTAIC_DEPS_DIR=../deps " + os.environ.get("CMAKE_FLAGS", ""),
}
MAIN_JOB = """
import deltaic
deltaic.write_deltalake("t", deltaic.sql("SELECT 3 AS n, 'c' AS s"), mode="append")
print(deltaic.sql("SELECT sum(n) FROM delta.`t`").read_all().column(0).to_pylist())
"""


def run(*command, env=CLEAN):
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built as `pip install git+file://…` builds it, so from the last commit."""
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "venv", folder / "venv")
    run(
        folder / "venv/bin/pip",
        "wheel",
        "-q",
        "--no-deps",
        "-w",
        folder,
        f"git+file://{ROOT}",
        env=CLEAN | SAME_LAYOUT,
    )
    return next(folder.glob("*.whl"))


def test_the_wheel_works_beside_any_pyarrow_or_none(wheel):
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "-q", wheel)
    Path("rows.csv").write_text("n,s\n1,a\n2,b\n")
    run("venv/bin/deltaic", "import", "rows.csv", "./t")
    assert run("venv/bin/python", "-c", MAIN_JOB) == "[6]\n"
    assert run("venv/bin/deltaic", "sql", "SELECT count(*) n FROM delta.`t`") == "n\n3\n"

    for requirement, total in (("pyarrow==23.*", 9), ("pyarrow", 12)):
        run("venv/bin/pip", "install", "-q", "--upgrade", requirement)
        script = "import pyarrow.parquet" + MAIN_JOB
        script += "print(deltaic.DeltaTable('t', 0).to_pyarrow_table().to_pydict()['n'])"
        assert run("venv/bin/python", "-c", script) == f"[{total}]\n[1, 2]\n"


def test_the_example_builds_against_the_installed_package():
    run("cmake", "--install", ROOT / "build/dev", "--prefix", "prefix", env=os.environ)
    prefix = f"-DCMAKE_PREFIX_PATH={Path('prefix').resolve()}"
    run("cmake", "-S", ROOT / "examples/cpp", "-B", "example", prefix, env=os.environ)
    run("cmake", "--build", "example", env=os.environ)
    assert run("example/orders", "./orders") == "Large orders at first: 1\nTotal now: 660\n"
