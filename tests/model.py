"""Random statements, and what they do to a list of rows (id, part, n)."""

from collections import Counter


class Model:
    def __init__(self, generator):
        self.random = generator
        self.rows = []
        self.next_id = 0

    def _condition(self, prefix=""):
        k, low = self.random.randrange(2, 5), self.random.randrange(self.next_id + 1)
        part = self.random.choice("abc")
        sql, test = self.random.choice(
            [
                (f"@id % {k} = 0", lambda row: row[0] % k == 0),
                (f"@id BETWEEN {low} AND {low + 9}", lambda row: low <= row[0] <= low + 9),
                (f"@part = '{part}'", lambda row: row[1] == part),
                (
                    f"@n > {k} AND @part <> '{part}'",
                    lambda row: (row[2] or 0) > k and row[1] not in (part, None),
                ),
                ("@n IS NULL", lambda row: row[2] is None),
            ]
        )
        return sql.replace("@", prefix), test

    def _values(self, ids):
        rows = [
            (i, self.random.choice([*"abc", None]), self.random.choice([*range(8), None]))
            for i in ids
        ]
        text = ", ".join(map(str, rows)).replace("None", "NULL")
        return (
            rows,
            f"SELECT id, CAST(part AS STRING) part, CAST(n AS INT) n FROM VALUES {text} AS v(id, part, n)",
        )

    def _new_ids(self, count):
        self.next_id += count
        return list(range(self.next_id - count, self.next_id))

    def insert(self, table):
        rows, query = self._values(self._new_ids(self.random.randrange(1, 40)))
        self.rows += rows
        return f"INSERT INTO {table} BY NAME {query}"

    def delete(self, table):
        where, test = self._condition()
        self.rows = [row for row in self.rows if not test(row)]
        return f"DELETE FROM {table} WHERE {where}"

    def update(self, table):
        where, test = self._condition()
        moves = self.random.random() < 0.3
        self.rows = [(r[0], "c" if moves else r[1], r[0] % 5) if test(r) else r for r in self.rows]
        return f"UPDATE {table} SET n = id % 5{', part = chr(99)' if moves else ''} WHERE {where}"

    def replace(self, table):
        ids = self._new_ids(5)
        rows, query = self._values(ids)
        low = self.random.randrange(ids[0] + 1)
        self.rows = [row for row in self.rows if row[0] < low] + rows
        return f"INSERT INTO {table} REPLACE WHERE id >= {low} {query}"

    def merge(self, table):
        ids = self._new_ids(3)
        source, query = self._values(ids + self.random.sample(range(ids[0]), min(ids[0], 12)))
        (gone_sql, gone), (stray_sql, stray) = self._condition("t."), self._condition("t.")
        by_source, given = self.random.random() < 0.5, {row[0]: row for row in source}
        after = []
        for row in self.rows:
            if match := given.pop(row[0], None):
                after += [] if gone(row) else [match]
            else:
                after.append((*row[:2], 0) if by_source and stray(row) else row)
        self.rows = after + list(given.values())
        sql = f"""MERGE INTO {table} t USING ({query}) s ON t.id = s.id
            WHEN MATCHED AND {gone_sql} THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
        return (
            sql + by_source * f" WHEN NOT MATCHED BY SOURCE AND {stray_sql} THEN UPDATE SET n = 0"
        )

    def maintain(self, table):
        """A statement that changes no row."""
        return self.random.choice(
            [
                f"OPTIMIZE {table}",
                f"OPTIMIZE {table} ZORDER BY (id, n)",
                f"REORG TABLE {table} APPLY (PURGE)",
                f"ALTER TABLE {table} SET TBLPROPERTIES ('delta.enableRowTracking' = true)",
            ]
        )

    def alterations(self):
        """Clauses of ALTER TABLE that together leave the rows as they are."""
        return self.random.choice(
            [
                ["ALTER COLUMN n TYPE BIGINT"],
                ["ADD COLUMN extra STRUCT<a: INT> FIRST", "DROP COLUMN extra"],
                [
                    "RENAME COLUMN n TO m",
                    "ADD COLUMN n INT",
                    "DROP COLUMN n",
                    "RENAME COLUMN m TO n",
                ],
                ["ADD CONSTRAINT c CHECK (id >= 0)", "DROP CONSTRAINT c"],
            ]
        )

    def change(self, table):
        steps = [
            self.insert,
            self.insert,
            self.delete,
            self.update,
            self.update,
            self.merge,
            self.merge,
            self.replace,
        ]
        return self.random.choice([*steps, self.maintain, self.maintain])(table)


def replayed(rows, changes):
    """The rows after changes, each of which ends in its _change_type."""
    counts = Counter(rows)
    for *row, kind in changes:
        counts[tuple(row)] += 1 if kind in ("insert", "update_postimage") else -1
    assert min(counts.values(), default=0) >= 0
    return list(counts.elements())
