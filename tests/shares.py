"""Runs `deltaic share`, and talks to it without Deltaic."""

import contextlib
import http.client
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

TOKEN = "the token of the tests"
DELTA = "responseformat=delta;readerfeatures=deletionvectors,columnmapping"


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes

    def lines(self, kind):
        assert self.status == 200, self.body
        return [line[kind] for line in map(json.loads, self.body.splitlines()) if kind in line]


def fetch(url, method="GET", body=None, **headers):
    place = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(place.netloc, timeout=60)) as client:
        target = url.split(place.netloc, 1)[1]
        client.request(method, target, body, {k.replace("_", "-"): v for k, v in headers.items()})
        answer = client.getresponse()
        return Reply(answer.status, {k.lower(): v for k, v in answer.getheaders()}, answer.read())


def write_profile(file, endpoint, **more):
    content = {"shareCredentialsVersion": 1, "endpoint": endpoint, "bearerToken": TOKEN}
    Path(file).write_text(json.dumps(content | more))
    return Path(file).absolute()


@dataclass
class Server:
    endpoint: str
    profile: Path
    process: subprocess.Popen

    @property
    def port(self):
        return urlsplit(self.endpoint).port

    def table(self, name="t"):
        return f"{self.profile}#s.d.{name}"

    def get(self, path, body=None, **headers):
        headers = {"authorization": f"Bearer {TOKEN}"} | headers
        return fetch(self.endpoint + path, "GET" if body is None else "POST", body, **headers)

    def ask(self, path, capabilities="", table="t"):
        return self.get(
            f"/shares/s/schemas/d/tables/{table}/{path}", delta_sharing_capabilities=capabilities
        )

    def query(self, capabilities="", table="t", **body):
        path = f"/shares/s/schemas/d/tables/{table}/query"
        return self.get(path, json.dumps(body), delta_sharing_capabilities=capabilities)


def configuration(tables, **settings):
    """`tables` maps each name in the schema s.d to a location, or to its keys. JSON is YAML."""
    listed = [
        {
            "name": name,
            **(keys if isinstance(keys, dict) else {"location": str(keys), "historyShared": True}),
        }
        for name, keys in tables.items()
    ]
    shares = [{"name": "s", "schemas": [{"name": "d", "tables": listed}]}]
    return json.dumps(
        {"shares": shares, "port": 0, "authorization": {"bearerToken": TOKEN}} | settings
    )


@contextlib.contextmanager
def sharing(tables, *arguments, folder=Path(), **settings):
    """`tables` may be the whole text of the configuration."""
    file = folder / "shares.yaml"
    file.write_text(tables if isinstance(tables, str) else configuration(tables, **settings))
    command = ["deltaic", "share", file, *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("Sharing at "), line
            endpoint = line.split()[-1]
            yield Server(endpoint, write_profile(folder / "open.share", endpoint), process)
        finally:
            process.kill()


def make_history(lake, path, **properties):
    """Six versions, with partitions, each kind of change and a new column."""
    properties = {"enableChangeDataFeed": "true"} | properties
    listed = ", ".join(f"'delta.{key}' = '{value}'" for key, value in properties.items())
    table = f"delta.`{path}`"
    lake.sql(f"""
        CREATE TABLE {table} (id BIGINT, part STRING, note STRING) PARTITIONED BY (part)
            TBLPROPERTIES ({listed}, 'owner.secret' = 'hidden');
        INSERT INTO {table} SELECT id, CASE id % 3 WHEN 0 THEN 'a b/%+é' WHEN 1 THEN 'x' END, 'old' FROM range(30);
        DELETE FROM {table} WHERE id IN (4, 5);
        UPDATE {table} SET note = 'new' WHERE id IN (6, 7);
        ALTER TABLE {table} ADD COLUMN extra BIGINT;
        INSERT INTO {table} VALUES (100, 'x', 'last', 1)""")
    return path


KINDS = {
    "plain": {},
    "vectors": {"enableDeletionVectors": "true"},
    "mapped": {"columnMapping.mode": "name"},
    "modern": {
        "enableDeletionVectors": "true",
        "columnMapping.mode": "name",
        "enableInCommitTimestamps": "true",
        "enableRowTracking": "true",
        "checkpointPolicy": "v2",
        "checkpointInterval": "2",
    },
}
