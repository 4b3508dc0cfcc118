"""The seeded simulation of tests/simulation."""

import ast
import subprocess

from support import ROOT


def simulate(*arguments):
    command = [ROOT / "build/dev/deltaic_simulation", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    *trace, counts = result.stdout.splitlines()
    return trace, ast.literal_eval(counts)


def test_no_seed_breaks_the_model():
    _, counts = simulate(1, 500)
    assert counts["seeds"] == 500
    events = ["faults", "conflicts", "unknown outcomes", "checkpoints", "catalog changes"]
    events += ["data files removed", "log files removed", "versions read", "folder times read"]
    for event in events:
        assert counts[event] > 5, event


def test_a_seed_replays_whatever_ran_before():
    together, _ = simulate(1, 20, "--trace")
    assert len(together) > 1000
    assert together == simulate(1, 7, "--trace")[0] + simulate(8, 20, "--trace")[0]
