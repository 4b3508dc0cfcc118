"""A client of the HTTP protocol that Trino and Presto share."""

import base64
import json
import time
import urllib.request

import pyarrow as pa
import pyarrow.compute as pc


class QueryError(Exception):
    pass


class SqlClient:
    def __init__(self, name, port):
        self.url = f"http://127.0.0.1:{port}/v1"
        headers = {
            "User": "tests",
            "Catalog": "delta",
            "Schema": "default",
            "Time-Zone": "UTC",
            "Client-Capabilities": "PARAMETRIC_DATETIME",
        }
        self.headers = {f"X-{name}-{key}": value for key, value in headers.items()}
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def _ask(self, url, body=None):
        request = urllib.request.Request(url, body, self.headers)
        with self.opener.open(request, timeout=120) as answer:
            return json.load(answer)

    def is_ready(self):
        if self._ask(f"{self.url}/info")["starting"]:
            return False
        try:
            return self.sql("SELECT count(*) FROM system.runtime.nodes") == [[1]]
        except QueryError:
            return False

    def sql(self, statement):
        """The rows, with values as JSON has them."""
        # A node shows as ready some seconds before it is known to have the catalog.
        for _ in range(120):
            try:
                return self._run(statement)
            except QueryError as error:
                if "No nodes available" not in str(error):
                    raise
                time.sleep(0.5)
        return self._run(statement)

    def _run(self, statement):
        page, rows = self._ask(f"{self.url}/statement", statement.encode()), []
        while True:
            if "error" in page:
                raise QueryError(page["error"]["message"])
            rows += page.get("data", [])
            if "nextUri" not in page:
                return rows
            page = self._ask(page["nextUri"])


def from_json(value, kind):
    """A value of an answer, as pyarrow gives one of that type."""
    if value is None:
        return None
    if pa.types.is_nested(kind) and isinstance(value, str):
        value = json.loads(value)
    if pa.types.is_map(kind):
        return [(key, from_json(item, kind.item_type)) for key, item in value.items()]
    if pa.types.is_list(kind):
        return [from_json(item, kind.value_type) for item in value]
    if pa.types.is_struct(kind):
        items = zip(kind, value, strict=True)
        return {field.name: from_json(item, field.type) for field, item in items}
    if kind in (pa.binary(), pa.binary_view()):
        return base64.b64decode(value)
    if pa.types.is_timestamp(kind):
        value = value.removesuffix(" UTC").removesuffix("Z") + ("Z" if kind.tz else "")
    return pa.scalar(value).cast(kind).as_py()


def to_the_millisecond(data):
    """Both servers keep no more of an instant."""
    index = data.column_names.index("instant")
    return data.set_column(index, "instant", pc.floor_temporal(data[index], unit="millisecond"))


def typed(rows, schema):
    return [tuple(from_json(row, pa.struct(schema)).values()) for row in rows]
