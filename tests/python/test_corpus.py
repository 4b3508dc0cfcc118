"""Tables written by other implementations, where the shared corpus lies beside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT

CORPUS = Path(os.environ.get("DELTAIC_CORPUS", ROOT.parent / "shared/conformance"))


@pytest.mark.skipif(
    not CORPUS.exists() and "DELTAIC_CORPUS" not in os.environ, reason="there is no corpus"
)
def test_every_check_passes():
    command = [sys.executable, CORPUS / "check.py", CORPUS / "cases"]
    command += ["--read", "deltaic read {table} --version {version} -o {out}"]
    command += ["--changes", "deltaic changes {table} --from {start} --to {end} -o {out}"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
