"""Kills a process that runs statements, again and again, and judges the table after each kill."""

import itertools
import os
import random
import signal
import subprocess
import time

import deltalake

from support import ANY_RETENTION, cli, option_flags, tuples

KEYS = 3000


def random_statement(chance, table, rows):
    """A statement, and the values by key that it leaves. Running one twice would show."""
    low = chance.randrange(KEYS)
    high = low + chance.randrange(1, KEYS // 4)
    keys = range(low, high)
    source = f"SELECT id AS k, id % 3 AS p, {low}L AS v FROM range({low}, {high})"
    chosen = f"k >= {low} AND k < {high}"
    match chance.choice(["insert", "update", "delete", "merge", "replace", "optimize", "vacuum"]):
        case "insert":
            top = max([*rows, 2 * KEYS]) + 1
            added = f"SELECT id, id % 3, 0L FROM range({top}, {top + 200})"
            return f"INSERT INTO {table} {added}", rows | dict.fromkeys(range(top, top + 200), 0)
        case "update":
            changed = {k: rows[k] + 1 for k in keys if k in rows}
            return f"UPDATE {table} SET v = v + 1 WHERE {chosen}", rows | changed
        case "delete":
            left = {k: v for k, v in rows.items() if k not in keys}
            return f"DELETE FROM {table} WHERE {chosen}", left
        case "merge":
            clauses = "WHEN MATCHED THEN UPDATE SET v = t.v + s.v WHEN NOT MATCHED THEN INSERT *"
            merged = {k: rows.get(k, 0) + low for k in keys}
            return f"MERGE INTO {table} t USING ({source}) s ON t.k = s.k {clauses}", rows | merged
        case "replace":
            replaced = dict.fromkeys(keys, low)
            return f"INSERT INTO {table} REPLACE WHERE {chosen} {source}", rows | replaced
        case "optimize":
            return f"OPTIMIZE {table}", rows
    return f"VACUUM {table} RETAIN 0 HOURS", rows


def run_until_killed(statements, flags, seconds):
    """The kill comes so long after the first statement. Returns how many were reported done."""
    script = [ANY_RETENTION]
    script += [f"{statement}; SELECT 'done'" for statement in statements]
    command = ["deltaic", "sql", "--format", "jsonl", *flags, "; ".join(script)]
    scratch = os.environ | {"TMPDIR": os.getcwd()}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=scratch) as child:
        done = (line for line in child.stdout if "done" in line)
        count = len(list(itertools.islice(done, 1)))
        time.sleep(seconds)
        child.kill()
        count += len(list(done))
    assert child.returncode in (-signal.SIGKILL, 0)
    return count


def survive_kills(url, vectors, kills, options=None):
    chance = random.Random(vectors)
    flags = option_flags(options or {})
    table = f"delta.`{url}`"
    properties = f"delta.checkpointInterval = 3, delta.enableDeletionVectors = {vectors}"
    source = f"SELECT id AS k, id % 3 AS p, 0L AS v FROM range({KEYS})"
    creation = f"CREATE TABLE {table} PARTITIONED BY (p) TBLPROPERTIES ({properties}) AS {source}"
    cli("sql", *flags, creation)
    rows = dict.fromkeys(range(KEYS), 0)
    interrupted = 0
    for _ in range(kills):
        statements, states = [], [rows]
        for _ in range(40):
            statement, after = random_statement(chance, table, states[-1])
            statements.append(statement)
            states.append(after)
        done = run_until_killed(statements, flags, chance.uniform(0, 0.1))
        assert done > 0
        interrupted += done < len(statements)

        peer = deltalake.DeltaTable(url, storage_options=options)
        found = sorted((k, v) for k, _, v in tuples(peer.scan().read_all()))
        assert found in [sorted(state.items()) for state in states[done : done + 2]], statements
        cli("verify", *flags, "--statistics", url)
        rows = dict(found)
    assert interrupted > 0
