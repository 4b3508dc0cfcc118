import base64
import contextlib
import os
import uuid
from dataclasses import dataclass, replace

import pyarrow as pa
import pytest
from azure.storage.blob import BlobServiceClient

import deltaic
import servers
from lakefs_double import LakeFs
from stand_ins import Proxy, serving
from support import tuples

AZURE_KEY = base64.b64encode(b"the key of the tests").decode()
STORES = ["s3", "azure", "gcs", "hdfs", "lakefs"]


def pytest_configure():
    servers.raise_loopback()


@pytest.fixture(autouse=True)
def _no_other_credentials(monkeypatch, tmp_path):
    for name in os.environ:
        if name.upper().startswith(
            ("AWS_", "AZURE_", "GOOGLE_", "UNITY_")
        ) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@dataclass
class Place:
    """A folder of a store that no other test uses."""

    kind: str
    root: str
    port: int
    options: dict

    @property
    def url(self):
        return f"{self.root}/table"

    def open(self, version=None):
        return deltaic.DeltaTable(self.url, version, self.options)

    def append(self, data, **options):
        data = pa.table(data) if isinstance(data, dict) else data
        deltaic.write_deltalake(
            self.url, data, storage_options=self.options, **{"mode": "append", **options}
        )

    def values(self, version=None):
        return sorted(row[0] for row in tuples(self.open(version).scan()))

    def connect(self):
        return deltaic.connect(f"{self.root}/warehouse", storage_options=self.options)

    def having(self, **options):
        return replace(self, options=self.options | options)

    def through(self, port):
        moved = {
            name: value.replace(str(self.port), str(port)) for name, value in self.options.items()
        }
        return replace(self, port=port, options=moved)


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with servers.minio(tmp_path_factory.mktemp("minio")) as port:
        yield Place("s3", "s3://my-bucket", port, servers.s3_options(port))


@pytest.fixture(scope="session")
def azure_server(tmp_path_factory):
    with servers.azurite(tmp_path_factory.mktemp("azurite"), "tests", AZURE_KEY) as port:
        endpoint = f"http://127.0.0.1:{port}/tests"
        BlobServiceClient(
            endpoint, {"account_name": "tests", "account_key": AZURE_KEY}
        ).create_container("box")
        options = {
            "account_name": "tests",
            "account_key": AZURE_KEY,
            "endpoint": endpoint,
            "allow_http": "true",
        }
        yield Place("azure", "az://box", port, options)


@pytest.fixture(scope="session")
def gcs_server(tmp_path_factory):
    with servers.fake_gcs(tmp_path_factory.mktemp("gcs")) as port:
        yield Place(
            "gcs",
            "gs://my-bucket",
            port,
            {"base_url": f"http://127.0.0.1:{port}", "bearer_token": "any"},
        )


@pytest.fixture(scope="session")
def hdfs_server(tmp_path_factory):
    with servers.hadoop(tmp_path_factory.mktemp("hadoop")) as (rpc, web):
        yield Place("hdfs", f"hdfs://127.0.0.1:{rpc}", web, {"webhdfs_port": str(web)})


@pytest.fixture(scope="session")
def lakefs_server():
    """DELTAIC_LAKEFS_PORT names a real one on loopback, with these keys and the repository `repo`."""
    real = os.environ.get("DELTAIC_LAKEFS_PORT")
    with contextlib.nullcontext(int(real)) if real else serving(LakeFs()) as port:
        keys = {
            "access_key_id": "lakefs-id",
            "secret_access_key": "lakefs-key",
            "allow_http": "true",
        }
        yield Place(
            "lakefs", "lakefs://repo/main", port, {"endpoint": f"http://127.0.0.1:{port}", **keys}
        )


@pytest.fixture(params=STORES)
def place(request):
    server = request.getfixturevalue(f"{request.param}_server")
    return replace(server, root=f"{server.root}/{uuid.uuid4().hex}")


@pytest.fixture
def proxy(place):
    """Its `place` reaches the store through it."""
    relay = Proxy(place.port)
    with serving(relay) as port:
        relay.place = place.through(port)
        yield relay
