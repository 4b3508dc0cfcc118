"""Processes are killed and disks fill up. The table stays whole, and the next write works."""

import subprocess
import sys

import pytest

from crashes import survive_kills
from support import ROOT


@pytest.mark.parametrize("vectors", [False, True])
def test_kills(path, vectors):
    survive_kills(str(path), vectors, kills=20)


def test_full_disks(tmp_path):
    cases = ROOT / "tests/python/full_disk_cases.py"
    inner = [sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path / 'inner'}", cases]
    command = ["unshare", "--map-root-user", "--mount", *inner]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
