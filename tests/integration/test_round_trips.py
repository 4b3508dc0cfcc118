import pyarrow as pa
import pytest

from deltaic import DeltaTable
from support import SCALARS, append, every_type, rows, tuples, unordered


def spark_rows(spark, path, where="true"):
    found = spark.sql(f"SELECT * FROM delta.`{path}` WHERE {where}").toArrow()
    return tuples(found.cast(pa.schema(DeltaTable(path).schema().to_arrow())))


@pytest.mark.parametrize("creator", ["deltaic", "spark"])
@pytest.mark.parametrize(
    ("partitions", "properties"),
    [
        ([], {}),
        (list(SCALARS), {}),
        (["text"], {"delta.columnMapping.mode": "id", "delta.checkpointPolicy": "v2"}),
        (["day"], {"delta.columnMapping.mode": "name", "delta.enableInCommitTimestamps": "true"}),
    ],
)
def test_taking_turns_with_every_type(spark, path, tmp_path, creator, partitions, properties):
    properties = {**properties, "delta.checkpointInterval": "2" if creator == "spark" else "3"}
    expected = []
    for turn in range(5):
        data = every_type(4 * turn)
        if "text" in partitions:
            # A JVM cannot name a folder outside its locale's characters.
            data = data.set_column(11, "text", pa.array(["a b/c:d=%2F+", "5% off", "..", None]))
        if (turn % 2 == 0) == (creator == "deltaic"):
            append(path, data, partition_by=partitions, configuration=properties)
        else:
            append(tmp_path / str(turn), data)
            frame = spark.read.format("delta").load(str(tmp_path / str(turn)))
            writer = frame.write.format("delta").mode("append").partitionBy(*partitions)
            writer.options(**properties).save(str(path))
        expected += tuples(data)
        assert unordered(rows(path)) == unordered(spark_rows(spark, path)) == unordered(expected)
    assert list(path.glob("_delta_log/*.checkpoint*"))


def test_spark_skips_by_deltaics_statistics_and_finds_every_row(spark, path):
    data = every_type()
    for row in range(4):
        append(path, data.slice(row, 1))
    for name, (_, samples) in SCALARS.items():
        for row, sample in enumerate(samples):
            kind = dict(spark.read.format("delta").load(str(path)).dtypes)[name]
            found = spark_rows(spark, path, f"{name} = CAST('{sample}' AS {kind})")
            assert [one[0] for one in found] == [row], name
    # The bounds of long decimals are rounded, so they must not be taken for answers.
    [extremes] = spark.sql(f"SELECT max(money), min(huge) FROM delta.`{path}`").collect()
    assert tuple(extremes) == (max(SCALARS["money"][1]), min(SCALARS["huge"][1]))


def test_awkward_names_and_partition_values(spark, path):
    texts = ["k:9", "up/down", "5% off", "a+b", " ", "é日本", "..", "x" * 300, None]
    append(path, {"n": range(9), "part": texts}, partition_by="part")
    assert sorted(spark_rows(spark, path)) == list(enumerate(texts))


def test_deltaic_reads_sparks_deletion_vectors_and_shredded_variants(spark, path):
    properties = "'delta.enableDeletionVectors' = true, 'delta.enableVariantShredding' = true"
    spark.sql(f"""
        CREATE TABLE delta.`{path}` USING delta TBLPROPERTIES ({properties}) AS
        SELECT id, parse_json(concat('{{"a": ', id, ', "b": ["x", 1.5]}}')) AS v FROM range(1000)
    """)
    spark.sql(f"DELETE FROM delta.`{path}` WHERE id % 3 = 0")
    from pyspark.sql.types import VariantVal

    found = {n: VariantVal(v["value"], v["metadata"]).toJson() for n, v in rows(path)}
    assert found == {n: f'{{"a":{n},"b":["x",1.5]}}' for n in range(1000) if n % 3}
