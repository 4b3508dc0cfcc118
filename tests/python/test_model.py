import itertools
import random

import pytest
from model import Model, replayed
from support import tuples, unordered


@pytest.mark.parametrize(("vectors", "partitioned", "mapping", "feed"), list(itertools.product([False, True], repeat=4)))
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
            changes = tuples(table.load_cdf(before + 1, columns=["id", "part", "n", "_change_type"]))
            assert unordered(replayed(versions[before], changes)) == unordered(model.rows), statement
    for version, rows in versions.items():
        assert unordered(tuples(lake.table("t", version).scan())) == unordered(rows)
