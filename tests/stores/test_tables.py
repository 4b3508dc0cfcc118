"""What a table can do on a disk, it can do on every store."""

import json
import os
import pickle
import subprocess
from urllib.parse import urlencode

import deltalake
import numpy as np
import pyarrow as pa
import pytest

import deltaic
import servers
from cratedb_double import CrateDb
from deltaic.exceptions import DeltaError, TableNotFoundError
from stand_ins import serving
from support import ANY_RETENTION, cli, every_type, python_command, run_python, tuples, unordered
from vendors import only


def peer_options(place):
    """Told that it is an emulator, `deltalake` does without the listing offset that Azurite lacks."""
    emulated = {"use_emulator": "true"} if place.kind == "azure" else {}
    return None if place.kind == "hdfs" else place.options | emulated


def test_rows_survive_awkward_partition_names(place):
    assert not deltaic.DeltaTable.is_deltatable(place.url, place.options)
    with pytest.raises(TableNotFoundError):
        place.open()
    place.append(every_type(), partition_by=["text"])
    assert unordered(tuples(place.open().scan(every_type().column_names))) == unordered(
        tuples(every_type())
    )
    assert place.open().table_uri == place.url + "/"
    assert place.open().to_pyarrow_dataset().count_rows() == 4
    assert place.open().vacuum(0, enforce_retention_duration=False, full=True) == []
    if place.kind in ("s3", "azure"):
        assert (
            deltalake.DeltaTable(place.url, storage_options=place.options)
            .scan()
            .read_all()
            .num_rows
            == 4
        )


@pytest.mark.parametrize("vectors", ["true", "false"])
def test_a_life_in_a_remote_warehouse(place, vectors):
    lake = place.connect()
    lake.sql(f"""
        CREATE TABLE t (id BIGINT, v STRING) TBLPROPERTIES ('delta.enableDeletionVectors' = {vectors},
          'delta.enableChangeDataFeed' = true, 'delta.checkpointInterval' = 3,
          'delta.checkpointPolicy' = '{"v2" if vectors == "true" else "classic"}');
        INSERT INTO t SELECT id, 'a' FROM range(5); INSERT INTO t VALUES (5, 'b'), (6, 'b');
        DELETE FROM t WHERE id = 0; UPDATE t SET v = 'c' WHERE id = 1;
        MERGE INTO t USING (SELECT id, 'm' AS v FROM range(6, 8)) s ON t.id = s.id
          WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
        INSERT INTO t REPLACE WHERE id = 2 VALUES (2, 'r');
        OPTIMIZE t; CREATE TABLE near SHALLOW CLONE t; CREATE TABLE far DEEP CLONE t; RESTORE t TO VERSION AS OF 2
    """)
    latest = [(1, "c"), (2, "r"), (3, "a"), (4, "a"), (5, "b"), (6, "m"), (7, "m")]
    assert tuples(lake.sql("SELECT * FROM t VERSION AS OF 7 ORDER BY id")) == latest
    assert tuples(lake.sql("SELECT id, _change_type FROM table_changes('t', 3, 3)")) == [
        (0, "delete")
    ]
    lake.sql(f"{ANY_RETENTION}; VACUUM t RETAIN 0 HOURS")
    assert tuples(lake.sql("SELECT count(*), min(id) FROM t")) == [(7, 0)]
    assert lake.verify("t").problems == []
    location = lake.table("t").table_uri
    lake.sql("DROP TABLE t")
    for clone in ("near", "far"):
        assert tuples(place.connect().sql(f"SELECT * FROM {clone} ORDER BY id")) == latest
    lake.sql("DROP TABLE near")
    with pytest.raises(DeltaError, match="no files"):
        lake.sql(f"SELECT * FROM parquet.`{location}`")


def test_a_file_of_several_parts(place):
    noise = np.random.default_rng(1).integers(2**62, size=(2, 1_300_000))
    data = pa.table({"id": np.arange(noise.shape[1]), "a": noise[0], "b": noise[1]})
    place.append(data)
    assert place.open().to_pyarrow_table().equals(data)
    assert tuples(place.open().scan(["b"], "id = 1234567")) == [(noise[1][1234567],)]
    place.open().update({"a": "0"}, predicate="id % 500000 = 0")
    assert place.open().to_pyarrow_table(columns=["b"]).equals(data.select(["b"]))


@only("s3", "azure", "gcs", "hdfs")
def test_long_listings_are_complete(place):
    count = 40 if place.kind == "hdfs" else 1100  # The cluster's pages are short.
    place.append({"p": range(count), "v": range(count)}, partition_by=["p"])
    assert place.values() == list(range(count))
    place.open().delete("p > 0")
    assert len(place.open().vacuum(0, False, False, full=True)) == count - 1
    assert place.open().vacuum(0, True, False, full=True) == []
    assert place.values() == [0]


WRITER = """
    import importlib, json, sys, pyarrow as pa
    package, url, options, first = sys.argv[1:]
    for n in range(int(first), int(first) + 4):
        patient = importlib.import_module(package).CommitProperties(max_commit_retries=1000)
        importlib.import_module(package).write_deltalake(
            url, pa.table({"n": [n]}), mode="append", storage_options=json.loads(options), commit_properties=patient)
"""


def test_six_writers_land_each_row_once(place, monkeypatch):
    monkeypatch.setenv("AZURITE_BLOB_STORAGE_URL", f"http://127.0.0.1:{place.port}")
    place.append({"n": [-1]})
    is_real = place.kind != "lakefs" or "DELTAIC_LAKEFS_PORT" in os.environ
    peers = 2 if place.kind != "gcs" and is_real else 0
    writers = [("deltalake", peer_options(place))] * peers + [("deltaic", place.options)] * (
        6 - peers
    )
    running = [
        subprocess.Popen(python_command(WRITER, package, place.url, json.dumps(options), 4 * i))
        for i, (package, options) in enumerate(writers)
    ]
    assert [writer.wait(300) for writer in running] == [0] * 6
    assert place.values() == list(range(-1, 24))
    assert place.open().version() == 24


@only("lakefs")
def test_lakefs_keeps_no_branch(place, proxy):
    proxy.place.append({"n": [1]})
    with pytest.raises(DeltaError):
        proxy.place.append({"n": [2]}, mode="overwrite", predicate="n = 1")
    made = [json.loads(seen.body) for seen in proxy.seen if seen.path.endswith("/branches")]
    deleted = {seen.path.split("/")[-1] for seen in proxy.seen if seen.method == "DELETE"}
    assert made
    assert all(branch["hidden"] and branch["name"] in deleted for branch in made)
    assert place.values() == [1]


@only("s3")
def test_an_external_table_keeps_its_files(place):
    lake = deltaic.connect("warehouse", storage_options=place.options)
    create = "CREATE TABLE main.default.orders_external {} USING DELTA LOCATION 's3://my-bucket/orders/';"
    lake.sql(
        create.format("(id INT)")
        + "INSERT INTO orders_external VALUES (1); DROP TABLE orders_external"
    )
    assert tuples(lake.sql(create.format("") + "SELECT * FROM orders_external")) == [(1,)]


@only("s3")
def test_the_command_line(place, tmp_path, monkeypatch):
    keys = f"AWS_ACCESS_KEY_ID={servers.S3_KEY}&AWS_SECRET_ACCESS_KEY={servers.S3_SECRET}"
    url = f"{place.url}?{keys}&AWS_ENDPOINT=http://127.0.0.1:{place.port}&AWS_REGION=us-east-1"
    folder = place.root.split("/", 3)[3]
    for name in ("a", "b"):
        servers.s3_client(place.port).put_object(
            Bucket="my-bucket", Key=f"{folder}/in/{name}.csv", Body=f"s\n{name}\n"
        )
    flags = [
        word
        for name, value in place.options.items()
        for word in ("--option", f"{name.lower()}={value}")
    ]
    cli("import", f"{place.root}/in/*.csv", place.url, *flags)
    assert cli("read", url).stdout == "s\na\nb\n"
    assert cli("sql", f"SELECT * FROM csv.`{place.root}/in/b.csv`", *flags).stdout == "s\nb\n"
    assert "is a Delta table" in cli("import", place.url, "./copy", *flags, status=1).stderr
    for name, value in place.options.items():
        monkeypatch.setenv(name, value)
    assert cli("read", place.url.replace("s3:", "s3a:"), "--limit", 1).stdout == "s\na\n"


@only("s3")
def test_forked_children_read_at_once(place):
    place.append({"n": range(300_000), "p": [1, 2, 3] * 100_000}, partition_by=["p"])
    code = """
        import multiprocessing, sys, deltaic, pyarrow.compute as pc
        table = deltaic.DeltaTable(sys.argv[1])
        def total(_):
            return {pc.sum(table.to_pyarrow_table()["n"]).as_py() for _ in range(5)}
        print(total(0).union(*multiprocessing.get_context("fork").Pool(4).map(total, range(8))))
    """
    url = f"{place.url}?{urlencode(place.options)}"
    assert run_python(code, url) == str({sum(range(300_000))})
    assert pickle.loads(pickle.dumps(deltaic.DeltaTable(url))).count() == 300_000


@only("s3")
def test_clones_between_stores_are_deep(place):
    place.append({"n": [1]})
    lake = deltaic.connect("warehouse", storage_options=place.options)
    with pytest.raises(DeltaError, match="another store"):
        lake.sql(f"CREATE TABLE t SHALLOW CLONE delta.`{place.url}`")
    assert tuples(lake.sql(f"CREATE TABLE t DEEP CLONE delta.`{place.url}`; SELECT * FROM t")) == [
        (1,)
    ]


def test_cratedb_takes_each_scheme(place):
    url = place.url.replace("://", "+deltalake://") + "?" + urlencode(place.options)
    place.append({"n": [1]})
    with serving(CrateDb()) as port:
        cluster = f"crate://127.0.0.1:{port}/demo/taxi-tiny"
        cli("load", "table", url, f"--cluster-url={cluster}")
        cli("save", "table", f"--cluster-url={cluster}", url + "&mode=append")
    assert place.values() == [1, 1]


@only("s3")
def test_a_remote_catalog_names_local_tables_only_if_they_are_trusted(place, path):
    deltaic.write_deltalake(path, pa.table({"id": [1]}))
    trusting = place.having(trusted_locations=f"/other, {path.parent}").connect()
    trusting.sql(f"CREATE TABLE t LOCATION '{path}'")
    assert tuples(trusting.sql("SELECT * FROM t")) == [(1,)]
    for wary in (place, place.having(trusted_locations=str(path)[:-1])):
        for statement in ("SELECT * FROM t", "DELETE FROM t", f"CREATE TABLE u LOCATION '{path}'"):
            with pytest.raises(OSError, match="is on this machine"):
                wary.connect().sql(statement)
