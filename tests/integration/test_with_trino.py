"""Trino and Deltaic on the same tables. They are on MinIO, since Trino writes no local files."""

import uuid

import pyarrow as pa
import pytest

import deltaic
import servers
from deltaic import DeltaTable
from sql_client import to_the_millisecond, typed
from support import SCALARS, append, every_type, tuples, unordered

# Trino cannot parse an instant in a partition value that has the protocol's recommended form.
PARTITIONS = [name for name in SCALARS if name != "instant"]
CHANGES = [
    "DELETE FROM {} WHERE id % 5 = {turn}",
    "UPDATE {} SET long = id, text = 'changed' WHERE id % 4 = {turn}",
    """MERGE INTO {} t USING (VALUES (2, 7), (3, 0), (100 + {turn}, 8)) AS s (id, small) ON t.id = s.id
       WHEN MATCHED AND s.small = 0 THEN DELETE
       WHEN MATCHED THEN UPDATE SET small = s.small + {turn}
       WHEN NOT MATCHED THEN INSERT (id, small) VALUES (s.id, s.small)""",
]


class Bucket:
    """Both engines, which know each table by the same name."""

    def __init__(self, trino, port):
        self.trino, self.options = trino, servers.s3_options(port)
        self.client = servers.s3_client(port)
        trino.sql("CREATE SCHEMA default WITH (location = 's3://my-bucket/')")

    def url(self, name):
        return f"s3://my-bucket/{name}"

    def open(self, name, version=None):
        return DeltaTable(self.url(name), version, self.options)

    def append(self, name, data, **options):
        append(self.url(name), data, storage_options=self.options, **options)

    def create(self, data, **options):
        name = new_name()
        self.append(name, data, **options)
        self.trino.sql(f"CALL system.register_table('default', '{name}', '{self.url(name)}')")
        return name

    def change(self, statement, name, turn):
        lake = deltaic.connect(storage_options=self.options)
        lake.sql(statement.format(f"delta.`{self.url(name)}`", turn=turn))

    def trino_rows(self, name, where="true"):
        schema = pa.schema(self.open(name).schema().to_arrow())
        return typed(self.trino.sql(f"SELECT * FROM {name} WHERE {where}"), schema)

    def log(self, name):
        found = self.client.list_objects_v2(Bucket="my-bucket", Prefix=f"{name}/_delta_log/")
        return [item["Key"] for item in found["Contents"]]

    def forget_up_to_checkpoint(self, name):
        """Delete the commits that the last checkpoint covers, so that a reader must use it."""
        last = max(key for key in self.log(name) if ".checkpoint." in key).split(".")[0]
        for key in self.log(name):
            if key < last:
                self.client.delete_object(Bucket="my-bucket", Key=key)
        self.trino.sql("CALL system.flush_metadata_cache()")


def new_name():
    return f"t{uuid.uuid4().hex}"


def sample(first_id=0, **replacements):
    data = to_the_millisecond(every_type(first_id))
    return pa.table(data.to_pydict() | replacements, schema=data.schema)


def writable_sample(first_id=0):
    """Trino's partition values are ASCII, and its checkpoints fail on its own infinite bounds."""
    texts, singles = ["a b/c:d=%2F+", "5% off", "&,;@$!(z)<|", None], [-1.5, 1e10, 0.25, None]
    return sample(first_id, text=texts, single=singles)


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    with (
        servers.minio(tmp_path_factory.mktemp("minio")) as port,
        servers.trino(tmp_path_factory.mktemp("trino"), port) as trino,
    ):
        yield Bucket(trino, port)


@pytest.mark.parametrize(
    ("partitions", "properties"),
    [
        ([], {}),
        (PARTITIONS, {}),
        (["day"], {"delta.columnMapping.mode": "name"}),
        (["flag"], {"delta.columnMapping.mode": "id"}),
        ([], {"delta.enableDeletionVectors": "true"}),
    ],
)
def test_trino_reads_deltaics_tables(bucket, partitions, properties):
    name = bucket.create(sample(), partition_by=partitions, configuration=properties)
    assert unordered(bucket.trino_rows(name)) == unordered(tuples(sample()))
    bucket.append(name, sample(4))
    for turn in (0, 1):
        for statement in CHANGES:
            bucket.change(statement, name, turn)
        if turn == 0:
            bucket.open(name).create_checkpoint()
            bucket.forget_up_to_checkpoint(name)
    found = bucket.trino_rows(name)
    assert unordered(found) == unordered(tuples(bucket.open(name).scan()))
    assert sorted(row[0] for row in found) == [2, 3, 4, 7, 100, 101]


@pytest.mark.parametrize(
    ("creator", "partitions", "mapping"),
    [
        ("trino", [], "none"),
        ("trino", PARTITIONS, "none"),
        ("trino", ["day"], "name"),
        ("deltaic", ["text"], "none"),
    ],
)
def test_taking_turns(bucket, path, creator, partitions, mapping):
    """Both engines change one table, and Deltaic alone makes the same changes to another."""
    # With a timestamp_ntz column, Trino leaves column mapping out of the table's protocol.
    unfit = ["local"] if mapping != "none" else []
    first, second, third = (writable_sample(n).drop_columns(unfit) for n in (0, 4, 8))
    source = bucket.create(pa.concat_tables([first, second]))
    if creator == "trino":
        name = new_name()
        bucket.trino.sql(f"""
            CREATE TABLE {name} WITH (
              location = '{bucket.url(name)}', partitioned_by = ARRAY{partitions},
              checkpoint_interval = 3, column_mapping_mode = '{mapping}')
            AS SELECT * FROM {source} WHERE id < 4""")
    else:
        every_third = {"delta.checkpointInterval": "3"}
        name = bucket.create(first, partition_by=partitions, configuration=every_third)
    append(path, first)

    def check():
        expected = unordered(tuples(DeltaTable(path).scan()))
        assert unordered(tuples(bucket.open(name).scan())) == expected
        assert unordered(bucket.trino_rows(name)) == expected

    def change(turn, run):
        for statement in CHANGES:
            run(statement)
            deltaic.connect().sql(statement.format(f"delta.`{path}`", turn=turn))

    check()
    bucket.trino.sql(f"INSERT INTO {name} SELECT * FROM {source} WHERE id >= 4")
    append(path, second)
    change(0, lambda statement: bucket.trino.sql(statement.format(name, turn=0)))
    if creator == "trino":  # It writes no checkpoint once a decimal bound is a JSON number.
        bucket.forget_up_to_checkpoint(name)
    check()

    bucket.append(name, third)
    append(path, third)
    change(1, lambda statement: bucket.change(statement, name, 1))
    bucket.forget_up_to_checkpoint(name)
    check()


def test_deltaic_reads_trinos_partitions_by_instant(bucket):
    source, name = bucket.create(sample().select(["id", "instant"])), new_name()
    settings = f"location = '{bucket.url(name)}', partitioned_by = ARRAY['instant']"
    bucket.trino.sql(f"CREATE TABLE {name} WITH ({settings}) AS TABLE {source}")
    assert sorted(tuples(bucket.open(name).scan())) == tuples(bucket.open(source).scan())


def test_each_skips_by_the_others_statistics_and_finds_every_row(bucket):
    data = sample()
    ours, theirs = bucket.create(data.slice(0, 1)), new_name()
    bucket.trino.sql(
        f"CREATE TABLE {theirs} WITH (location = '{bucket.url(theirs)}') AS TABLE {ours}"
    )
    for row in range(1, 4):
        bucket.append(ours, data.slice(row, 1))
        bucket.trino.sql(f"INSERT INTO {theirs} SELECT * FROM {ours} WHERE id = {row}")
    trino_types = {row[0]: row[1] for row in bucket.trino.sql(f"DESCRIBE {ours}")}
    table = bucket.open(theirs)
    delta_types = {
        field.name: field.type.type for field in table.schema().fields[: len(SCALARS) + 1]
    }
    for column in SCALARS:
        for row, value in enumerate(data[column].drop_null().to_pylist()):
            if value != value:
                continue  # In Trino, NaN equals nothing.
            text = "Infinity" if value == float("inf") else value
            where = f"{column} = CAST('{text}' AS {{}})"
            found = bucket.trino_rows(ours, where.format(trino_types[column]))
            assert [one[0] for one in found] == [row], column
            assert tuples(table.scan(["id"], where.format(delta_types[column]))) == [(row,)], column


def test_both_read_a_change_feed_that_both_wrote(bucket):
    feed = {"delta.enableChangeDataFeed": "true"}
    name = bucket.create({"id": [1, 2], "n": [10, 20]}, configuration=feed)
    bucket.open(name).update({"n": "n + 1"}, predicate="id = 1")
    bucket.trino.sql(f"DELETE FROM {name} WHERE id = 2")
    expected = [
        (1, 10, "insert", 0),
        (1, 10, "update_preimage", 1),
        (1, 11, "update_postimage", 1),
        (2, 20, "delete", 2),
        (2, 20, "insert", 0),
    ]
    columns = ["id", "n", "_change_type", "_commit_version"]
    found = bucket.trino.sql(
        f"SELECT {', '.join(columns)} FROM TABLE(system.table_changes('default', '{name}'))"
    )
    assert sorted(map(tuple, found)) == expected
    assert sorted(tuples(pa.table(bucket.open(name).load_cdf()).select(columns))) == expected
