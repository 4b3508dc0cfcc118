"""Starts the real servers on loopback, with telemetry off. `make stores` installs them."""

import contextlib
import http.client
import os
import socket
import subprocess
import time
from pathlib import Path

BUILD = Path(__file__).parents[1] / "build"
PROGRAMS = BUILD / "servers/bin"
JARS = BUILD / "java_servers"
S3_KEY, S3_SECRET = "deltaic-tests", "secret/of+the-tests"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def request(port, method, path, body=None):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as client:
        client.request(method, path, body, {"Content-Type": "application/json"})
        answer = client.getresponse()
        return answer.status, answer.read()


def environment_with(**variables):
    places = [str(PROGRAMS), os.environ["PATH"], str(JARS / "jvm/bin")]
    return {**os.environ, "PATH": os.pathsep.join(places), **variables}


@contextlib.contextmanager
def running(command, folder, is_ready, **variables):
    environment = environment_with(**variables)
    with open(folder / "server.log", "w") as log:
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=environment, stdout=log, stderr=log
        )
    try:
        deadline = time.monotonic() + 180
        while True:
            with contextlib.suppress(OSError):
                if is_ready():
                    break
            assert process.poll() is None, (folder / "server.log").read_text()[-3000:]
            assert time.monotonic() < deadline
            time.sleep(0.1)
        yield
    finally:
        process.kill()
        process.wait()


def answers(port, path):
    return lambda: request(port, "GET", path)[0] < 500


@contextlib.contextmanager
def minio(folder):
    port = free_port()
    with running(
        ["minio", "server", "--address", f"127.0.0.1:{port}", folder / "data"],
        folder,
        answers(port, "/minio/health/cluster"),
        HOME=str(folder),
        MINIO_ROOT_USER=S3_KEY,
        MINIO_ROOT_PASSWORD=S3_SECRET,
        MINIO_UPDATE="off",
        MINIO_BROWSER="off",
        MINIO_CALLHOME_ENABLE="off",
    ):
        s3_client(port).create_bucket(Bucket="my-bucket")
        yield port


def s3_client(port, service="s3"):
    import boto3

    keys = {"aws_access_key_id": S3_KEY, "aws_secret_access_key": S3_SECRET}
    return boto3.client(service, "us-east-1", endpoint_url=f"http://127.0.0.1:{port}", **keys)


def s3_options(port):
    return {
        "AWS_ACCESS_KEY_ID": S3_KEY,
        "AWS_SECRET_ACCESS_KEY": S3_SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ALLOW_HTTP": "true",
    }


@contextlib.contextmanager
def azurite(folder, account, key):
    port = free_port()
    flags = "--blobHost 127.0.0.1 --inMemoryPersistence --disableTelemetry --skipApiVersionCheck --silent"
    command = ["azurite-blob", "--blobPort", port, *flags.split()]
    with running(command, folder, answers(port, "/"), AZURITE_ACCOUNTS=f"{account}:{key}"):
        yield port


@contextlib.contextmanager
def fake_gcs(folder):
    port = free_port()
    flags = f"-scheme http -host 127.0.0.1 -port {port} -backend memory -log-level error"
    names = f"-external-url http://127.0.0.1:{port} -public-host 127.0.0.1:{port}"
    with running(
        ["fake-gcs-server", *flags.split(), *names.split()], folder, answers(port, "/storage/v1/b")
    ):
        request(port, "POST", "/storage/v1/b?project=tests", '{"name": "my-bucket"}')
        yield port


@contextlib.contextmanager
def nginx(folder, root, extra=""):
    port = free_port()
    scratch = "".join(
        f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"user root root; daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch}"
        f"server {{ listen 127.0.0.1:{port}; root {root}; {extra} }} }}"
    )
    with running(
        ["nginx", "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"],
        folder,
        answers(port, "/"),
    ):
        yield port


def java(name, *arguments):
    return ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{JARS / name}/*", *arguments]


@contextlib.contextmanager
def hadoop(folder):
    rpc, web = free_port(), free_port()
    command = java("hadoop", Path(__file__).parent / "stores/MiniCluster.java", folder, rpc, web)
    has_room = lambda: request(web, "PUT", "/webhdfs/v1/x?op=CREATE&user.name=root")[0] == 307  # noqa: E731
    with running(command, folder, has_room):
        yield rpc, web


@contextlib.contextmanager
def unity(folder, properties):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], (
        "This server listens on every interface. Run it through `make stores`"
    )
    port = free_port()
    (folder / "etc/conf").mkdir(parents=True)
    usual = {
        "server.env": "dev",
        "server.authorization": "disable",
        "server.managed-table.enabled": "true",
    }
    lines = [f"{name}={value}\n" for name, value in (usual | properties).items()]
    (folder / "etc/conf/server.properties").write_text("".join(lines))
    command = java("unity", "io.unitycatalog.server.UnityCatalogServer", "--port", port)
    with running(command, folder, answers(port, "/api/2.1/unity-catalog/catalogs")):
        yield port


class Kafka:
    """A broker whose data outlasts a restart."""

    def __init__(self, folder):
        self.folder, self.port, controller = folder, free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}"
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{controller}",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://127.0.0.1:{controller}",
            "controller.listener.names": "CONTROLLER",
            "log.dirs": folder / "data",
            "num.partitions": 4,
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
        }
        (folder / "settings").write_text(
            "".join(f"{name}={value}\n" for name, value in settings.items())
        )
        command = java(
            "kafka", "kafka.tools.StorageTool", "format", "-t", "A" * 21 + "Q", "-c", "settings"
        )
        subprocess.run(command, cwd=folder, env=environment_with(), check=True, capture_output=True)
        self.process = contextlib.ExitStack()

    def start(self):
        def is_ready():
            socket.create_connection(("127.0.0.1", self.port)).close()
            return True

        self.process.enter_context(
            running(java("kafka", "kafka.Kafka", "settings"), self.folder, is_ready)
        )

    def stop(self):
        self.process.close()
