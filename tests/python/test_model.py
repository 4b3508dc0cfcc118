import itertools
import random

import pytest

from model import Model, replayed
from support import ANY_RETENTION, tuples, unordered


@pytest.mark.parametrize(
    ("vectors", "partitioned", "mapping", "feed"), list(itertools.product([False, True], repeat=4))
)
def test_random_histories(lake, vectors, partitioned, mapping, feed):
    model = Model(random.Random(f"{vectors}{partitioned}{mapping}{feed}"))
    lake.sql(f"""
        CREATE TABLE t (id INT, part STRING, n INT) {"PARTITIONED BY (part)" * partitioned} TBLPROPERTIES (
            'delta.enableDeletionVectors' = {vectors}, 'delta.enableChangeDataFeed' = {feed},
            'delta.columnMapping.mode' = '{"id" if mapping else "none"}')
    """)
    versions = {0: []}
    for _ in range(40):
        before, statement = max(versions), model.change("t")
        lake.sql(statement)
        table = lake.table("t")
        versions[table.version()] = list(model.rows)
        assert unordered(tuples(table.scan())) == unordered(model.rows), statement
        assert table.count() == len(model.rows)
        if feed and table.version() > before:
            changes = tuples(
                table.load_cdf(before + 1, columns=["id", "part", "n", "_change_type"])
            )
            assert unordered(replayed(versions[before], changes)) == unordered(model.rows), (
                statement
            )
    restored = model.random.choice(list(versions))
    lake.sql(f"RESTORE t TO VERSION AS OF {restored}")
    assert unordered(tuples(lake.table("t").scan())) == unordered(versions[restored])
    assert tuples(lake.sql("VACUUM t")) == []
    for version, rows in versions.items():
        assert unordered(tuples(lake.table("t", version).scan())) == unordered(rows)


@pytest.mark.parametrize("seed", range(6))
def test_random_histories_with_new_schemas_restores_clones_and_vacuums(lake, seed):
    model = Model(random.Random(seed))
    lake.sql(f"""
        {ANY_RETENTION};
        CREATE TABLE t0 (id INT, part STRING, n INT) {"PARTITIONED BY (part)" * (seed % 2)} TBLPROPERTIES (
            'delta.enableDeletionVectors' = {seed < 4}, 'delta.columnMapping.mode' = 'name',
            'delta.enableTypeWidening' = true, 'delta.checkpointInterval' = 4)
    """)
    name, frozen, versions = "t0", {}, {}
    for step in range(60):
        kind = model.random.choice(["schema", "restore", "clone", "vacuum", "drop", *["rows"] * 6])
        if kind == "schema":
            for change in model.alterations():
                lake.sql(f"ALTER TABLE {name} {change}")
        elif kind == "restore" and versions:
            version = model.random.choice(list(versions))
            lake.sql(f"RESTORE {name} TO VERSION AS OF {version}")
            model.rows = list(versions[version])
        elif kind == "clone":
            lake.clone(name, f"t{step + 1}", shallow=model.random.random() < 0.7)
            lake.sql(f"DELETE FROM {name} WHERE id % 2 = 0; REORG TABLE {name} APPLY (PURGE)")
            frozen[name] = [row for row in model.rows if row[0] % 2]
            name, versions = f"t{step + 1}", {}
        elif kind == "vacuum":
            for table in (*frozen, name):
                lake.sql(f"VACUUM {table} RETAIN 0 HOURS")
            versions = {}
        elif kind == "drop" and frozen:
            lake.sql(f"DROP TABLE {frozen.popitem()[0]}")
        else:
            lake.sql(model.change(name))
        versions[lake.table(name).version()] = list(model.rows)
        for table, rows in (frozen | {name: model.rows}).items():
            assert unordered(tuples(lake.table(table).scan(["id", "part", "n"]))) == unordered(rows)
    for version, rows in versions.items():
        assert unordered(tuples(lake.table(name, version).scan(["id", "part", "n"]))) == unordered(
            rows
        )
    assert lake.verify(name, statistics=True).problems == []
