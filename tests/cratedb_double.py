"""CrateDB's HTTP interface, for the statements that a transfer uses."""

import copy
import json
import re
import threading
from dataclasses import dataclass, field
from decimal import Decimal

from stand_ins import Answer

NAME = r'"(?:[^"]|"")*"'
TABLE = rf"({NAME}\.{NAME})"
ANY_NAME = rf"{NAME}|\w+"
BOUNDS = {
    "SMALLINT": range(-(2**15), 2**15),
    "INTEGER": range(-(2**31), 2**31),
    "BIGINT": range(-(2**63) + 1, 2**63 - 1),
    "TIMESTAMP": range(-(2**63), 2**63),
}


class Refusal(Exception):
    def __init__(self, code, message):
        self.error = {"code": code, "message": message}


def unquoted(name):
    return name[1:-1].replace('""', '"') if name.startswith('"') else name.lower()


def names_in(text):
    return [unquoted(name) for name in re.findall(ANY_NAME, text)]


def items_in(text):
    """What the first parentheses hold, split at the commas of that level."""
    items, depth = [""], 0
    for token in re.findall(rf"{NAME}|.", text[text.index("(") + 1 :], re.DOTALL):
        depth += (token == "(") - (token == ")")
        if depth < 0:
            return [item.strip() for item in items]
        if token == "," and depth == 0:
            items.append("")
        else:
            items[-1] += token


def columns_in(text):
    pairs = [re.match(rf"({ANY_NAME}) (.*)", item, re.DOTALL).groups() for item in items_in(text)]
    columns = {unquoted(name): kind for name, kind in pairs if name != "PRIMARY"}
    for name in columns:
        if "." in name or "[" in name or name in ("_id", "_version"):
            raise Refusal(4008, f"InvalidColumnNameException[{name}]")
    return columns


def stored(value, kind):
    """A value of another type fails the request, and one that is out of bounds only its row."""
    word = re.match(r"\w+", kind)[0]
    if value is None:
        if "NOT NULL" in kind:
            raise Refusal(4000, "must not be null")
        return None
    if word == "ARRAY":
        return [
            stored(item, items_in(kind)[0] + " INDEX OFF" * ("INDEX OFF" in kind)) for item in value
        ]
    if kind.startswith("OBJECT(STRICT)"):
        fields = columns_in(kind[len("OBJECT(STRICT)") :])
        return {name: stored(item, fields[name]) for name, item in value.items()}
    if word == "NUMERIC":
        return Decimal(str(value))
    if word in BOUNDS and int(value) not in BOUNDS[word]:
        raise Refusal(4000, f"Value {value} exceeds allowed range")
    if word == "TEXT" and len(value.encode()) > 32_766 and "INDEX OFF" not in kind:
        raise Refusal(4000, "Document contains at least one immense term")
    return value


def to_json(value):
    """Decimals are bare numbers."""
    return re.sub(
        r'"decimal:(.*?)"', r"\1", json.dumps(value, default=lambda number: f"decimal:{number}")
    )


@dataclass
class Table:
    columns: dict
    key: list
    rows: dict = field(default_factory=dict)
    visible: list = field(default_factory=list)

    def insert(self, names, values, conflict):
        given = dict(zip(names, values, strict=True))
        row = {name: stored(given.get(name), kind) for name, kind in self.columns.items()}
        identity = tuple(row[name] for name in self.key) or object()
        if identity in self.rows and not conflict:
            raise Refusal(
                4091, "DuplicateKeyException[A document with the same primary key exists already]"
            )
        self.rows[identity] = row
        return 1


class CrateDb:
    def __init__(self):
        self.tables, self.cursors, self.lock = {}, {}, threading.Lock()

    def __call__(self, request):
        body = json.loads(request.body)
        with self.lock:
            try:
                if "bulk_args" in body:
                    return Answer(body=to_json({"cols": [], "results": self.bulk(body)}))
                result = self.run(body["stmt"].rstrip(";"), body.get("args"), request.client)
            except Refusal as refusal:
                return Answer(refusal.error["code"] // 10, json.dumps({"error": refusal.error}))
        if isinstance(result, int):
            return Answer(body=to_json({"cols": [], "rows": [[]], "rowcount": result}))
        names, rows = result
        types = [10 if rows and isinstance(rows[0][i], int) else 4 for i in range(len(names))]
        return Answer(
            body=to_json({"cols": names, "col_types": types, "rows": rows, "rowcount": len(rows)})
        )

    def bulk(self, body):
        table = self.table(re.search(TABLE, body["stmt"])[1])
        before, results = dict(table.rows), []
        for values in body["bulk_args"]:
            try:
                results.append({"rowcount": self.run(body["stmt"], values, None)})
            except Refusal as refusal:
                results.append({"rowcount": -2, "error": refusal.error})
            except ValueError as error:
                table.rows = before
                raise Refusal(4000, f"Cannot cast value: {error}") from None
        return results

    def table(self, name):
        if name not in self.tables:
            has_schema = any(names_in(other)[0] == names_in(name)[0] for other in self.tables)
            raise Refusal(4041 if has_schema else 4045, f"Relation {name} unknown")
        return self.tables[name]

    def create(self, name, text, if_missing):
        if name in self.tables and not if_missing:
            raise Refusal(4093, "RelationAlreadyExists")
        columns = columns_in(text)
        listed = re.search(r"PRIMARY KEY (\(.*\))", ",".join(items_in(text)))
        key = names_in(listed[1]) if listed else [n for n in columns if "PRIMARY KEY" in columns[n]]
        self.tables.setdefault(name, Table(columns, key))
        return 1

    def select(self, items, name, rest, arguments):
        table = self.table(name)
        if items == "count(*)":
            return ["count"], [[len(table.visible)]]
        names = list(table.columns) if items == "*" else names_in(items)
        rows = table.visible
        if "WHERE" in rest:
            rows = [row for key, row in table.rows.items() if key == tuple(arguments)]
        if order := re.search(r"ORDER BY (.*)", rest):
            rows = sorted(rows, key=lambda row: row[unquoted(order[1])])
        return names, [[copy.copy(row[name]) for name in names] for row in rows]

    def run(self, statement, arguments, client):
        def matches(pattern):
            return re.fullmatch(pattern, statement, re.DOTALL)

        if found := matches(rf"INSERT INTO {TABLE} \((.*?)\) VALUES \([?, ]*\)(.*)"):
            return self.table(found[1]).insert(names_in(found[2]), arguments, found[3])
        if found := matches(rf"DELETE FROM {TABLE} WHERE .*"):
            is_there = self.table(found[1]).rows.pop(tuple(arguments), None) is not None
            if not is_there and client is None:
                raise Refusal(5000, "DocumentMissingException[document missing]")
            return int(is_there)
        if found := matches(rf"CREATE TABLE (IF NOT EXISTS )?{TABLE} (.*)"):
            return self.create(found[2], found[3], found[1])
        if found := matches(rf"SHOW CREATE TABLE {TABLE}"):
            columns = self.table(found[1]).columns.items()
            lines = ",\n".join(
                '   "{}" {}'.format(name.replace('"', '""'), kind) for name, kind in columns
            )
            return ["SHOW CREATE TABLE"], [[f"CREATE TABLE IF NOT EXISTS {found[1]} (\n{lines}\n)"]]
        if found := matches(r"SHOW TABLES IN (.*)"):
            return ["table_name"], sorted(
                [names_in(name)[1]] for name in self.tables if name.startswith(found[1])
            )
        if found := matches(rf"SELECT (.*) FROM {TABLE}(.*)"):
            return self.select(*found.groups(), arguments)
        if found := matches(r"DECLARE (\w+) NO SCROLL CURSOR (WITH HOLD )?FOR (.*)"):
            if not found[2]:
                raise Refusal(4004, "DECLARE CURSOR can only be used in transaction blocks")
            self.cursors[client, found[1]] = self.run(found[3], arguments, client)
            return 0
        if found := matches(r"FETCH (\d+) FROM (\w+)"):
            if (client, found[2]) not in self.cursors:
                raise Refusal(4000, f"No cursor named `{found[2]}` available")
            names, rows = self.cursors[client, found[2]]
            self.cursors[client, found[2]] = names, rows[int(found[1]) :]
            return names, rows[: int(found[1])]
        if found := matches(r"CLOSE (\w+)"):
            del self.cursors[client, found[1]]
        elif found := matches(rf"REFRESH TABLE {TABLE}"):
            self.table(found[1]).visible = list(self.table(found[1]).rows.values())
        elif found := matches(rf"DROP TABLE (IF EXISTS )?{TABLE}"):
            self.tables.pop(found[2], None)
        elif found := matches(
            rf"ALTER CLUSTER SWAP TABLE {TABLE} TO {TABLE} WITH \(drop_source = true\)"
        ):
            self.table(found[2])
            self.tables[found[2]] = self.tables.pop(found[1])
        elif found := matches(rf"ALTER TABLE (({NAME})\.{NAME}) RENAME TO ({NAME})"):
            self.tables[f"{found[2]}.{found[3]}"] = self.tables.pop(found[1])
        else:
            raise Refusal(4000, f"SQLParseException[{statement}]")
        return 1
