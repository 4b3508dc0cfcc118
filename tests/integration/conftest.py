import os
import sys

import pytest

from support import ROOT

SPARK = ROOT / "build/spark"


def run_spark(master, tmp_path_factory, **more):
    """Spark with Delta, on loopback. `make integration` installs it. One runs at a time."""
    sys.path.insert(0, str(SPARK / "python"))
    os.environ.update(
        SPARK_HOME=str(SPARK / "python/pyspark"), SPARK_LOCAL_IP="127.0.0.1", TZ="UTC"
    )
    if (SPARK / "jvm").exists():
        os.environ["JAVA_HOME"] = str(SPARK / "jvm/lib/jvm")
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.extraClassPath": os.pathsep.join(map(str, SPARK.glob("jars/*.jar"))),
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("spark")),
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.legacy.createHiveTableByDefault": False,
        "spark.databricks.delta.snapshotPartitions": 2,
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
    }
    session = SparkSession.builder.master(master).config(map=settings | more).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


def pytest_collection_modifyitems(items):
    """The tests that need a cluster go first, so that all others share one local Spark."""
    items.sort(key=lambda item: item.path.name != "test_on_spark.py")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    yield from run_spark("local[2]", tmp_path_factory)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_SCALA_VERSION="2.13")
    more = {
        "spark.executor.extraClassPath": os.pathsep.join(map(str, SPARK.glob("jars/*.jar"))),
        "spark.task.maxFailures": 2,
    }
    yield from run_spark("local-cluster[2,1,1024]", tmp_path_factory, **more)
