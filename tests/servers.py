"""Starts the real servers on loopback, with telemetry off. `make downloads` installs them."""

import contextlib
import fcntl
import http.client
import os
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

from sql_client import SqlClient

BUILD = Path(__file__).parents[1] / "build"
PROGRAMS = BUILD / "servers/bin"
JARS = BUILD / "java_servers"
SPARK = BUILD / "spark"
S3_KEY, S3_SECRET = "deltaic-tests", "secret/of+the-tests"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def require_private_network():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], (
        "This server listens on every interface. Run it under `unshare --net`, as `make stores` does"
    )


def raise_loopback():
    """A new network starts with its loopback down."""
    set_flags, up = 0x8914, 0x1
    with socket.socket() as handle, contextlib.suppress(PermissionError):
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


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


def write_properties(file, settings):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))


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
    require_private_network()
    port = free_port()
    usual = {
        "server.env": "dev",
        "server.authorization": "disable",
        "server.managed-table.enabled": "true",
    }
    write_properties(folder / "etc/conf/server.properties", usual | properties)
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
        write_properties(folder / "settings", settings)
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


@contextlib.contextmanager
def coordinator(name, launcher, main, folder, catalog):
    """Trino or Presto as a single node, with the catalog `delta`. Yields its client."""
    port, home = free_port(), BUILD / name
    settings = {
        "node.environment": "tests",
        "node.bind-ip": "127.0.0.1",
        "node.internal-address": "127.0.0.1",
        "http-server.http.port": port,
        "discovery.uri": f"http://127.0.0.1:{port}",
        "discovery-server.enabled": "true",
        "plugin.dir": home / "plugin",
    }
    metastore = {"hive.metastore": "file", "hive.metastore.catalog.dir": f"file://{folder}/names"}
    write_properties(folder / "etc/config.properties", settings)
    write_properties(folder / "etc/catalog/delta.properties", metastore | catalog)
    flags = [
        "-Xmx2g",
        "-XX:+UseG1GC",
        "-XX:TieredStopAtLevel=1",
        "-Dconfig=etc/config.properties",
        "-Duser.timezone=UTC",
        "-Djdk.attach.allowAttachSelf=true",
    ]
    client = SqlClient(name, port)
    command = [launcher, *flags, "-cp", f"{home}/lib/*", main]
    with running(command, folder, client.is_ready, AWS_EC2_METADATA_DISABLED="true"):
        yield client


def trino(folder, s3_port):
    catalog = {
        "connector.name": "delta_lake",
        "delta.register-table-procedure.enabled": "true",
        "delta.enable-non-concurrent-writes": "true",
        "hive.s3.endpoint": f"http://127.0.0.1:{s3_port}",
        "hive.s3.path-style-access": "true",
        "hive.s3.aws-access-key": S3_KEY,
        "hive.s3.aws-secret-key": S3_SECRET,
    }
    return coordinator("trino", "java", "io.trino.server.TrinoServer", folder, catalog)


def presto(folder):
    require_private_network()
    launcher, main = BUILD / "presto/jvm/bin/java", "com.facebook.presto.server.PrestoServer"
    return coordinator("presto", launcher, main, folder, {"connector.name": "delta"})


@contextlib.contextmanager
def spark(master, folder, **more):
    """A session with Delta Spark. One runs at a time."""
    sys.path.insert(0, str(SPARK / "python"))
    os.environ.update(
        SPARK_HOME=str(SPARK / "python/pyspark"),
        SPARK_LOCAL_IP="127.0.0.1",
        TZ="UTC",
        PYSPARK_PYTHON=sys.executable,
        SPARK_SCALA_VERSION="2.13",
    )
    if (SPARK / "jvm").exists():
        os.environ["JAVA_HOME"] = str(SPARK / "jvm/lib/jvm")
    from pyspark.sql import SparkSession

    jars = os.pathsep.join(map(str, SPARK.glob("jars/*.jar")))
    settings = {
        "spark.driver.extraClassPath": jars,
        "spark.executor.extraClassPath": jars,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.warehouse.dir": str(folder),
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.legacy.createHiveTableByDefault": False,
        "spark.databricks.delta.snapshotPartitions": 2,
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
    }
    session = SparkSession.builder.master(master).config(map=settings | more).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    with session:
        yield session
