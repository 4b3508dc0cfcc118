"""Deltaic on Spark's executors: `register(spark)`, and then `format("deltaic")`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow
from pyspark.sql import SparkSession, datasource
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from deltaic import distributed
from deltaic.distributed import Worker
from deltaic.exceptions import InvalidArgumentError
from deltaic.properties import CommitProperties, Transaction
from deltaic.table import DeltaTable

_READING = {"columns", "where", "versionasof", "timestampasof"}
_STREAMING = {"startingversion", "skipchangecommits", "checkpointlocation", "queryname"}
_WRITING = {"partitionby", "mergeschema", "overwriteschema", "partitionoverwritemode"}
_TRANSACTION = {"txnappid", "txnversion"}
_TASKS = {"threads", "memorylimit", "taskbytes"}
_OWN_OPTIONS = {"path"} | _READING | _STREAMING | _WRITING | _TRANSACTION | _TASKS


class _Options:
    """Those that Deltaic's source does not know are storage options."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self.given = {name.lower(): value for name, value in given.items()}
        if "path" not in self.given:
            raise InvalidArgumentError("Give the table's path or URL")
        storage = {name: value for name, value in self.given.items() if name not in _OWN_OPTIONS}
        # Spark already runs a task on each core.
        self.worker = Worker(storage, int(self.get("threads", "1")), self.get("memorylimit", "1GB"))
        self.task_bytes = int(self.get("taskbytes", str(distributed.TASK_BYTES)))

    def get(self, name: str, fallback: str = "") -> str:
        return self.given.get(name, fallback)

    def flag(self, name: str) -> bool:
        return self.get(name).lower() == "true"

    def names(self, name: str) -> list[str] | None:
        return (
            [part.strip() for part in self.given[name].split(",")] if name in self.given else None
        )

    def open(self, version: int | None = None) -> DeltaTable:
        if "versionasof" in self.given:
            version = int(self.get("versionasof"))
        table = DeltaTable(self.get("path"), version, dict(self.worker.storage_options))
        if "timestampasof" in self.given:
            table.load_as_version(self.get("timestampasof"))
        return table


class _TaskReader:
    def __init__(self, options: _Options, schema: StructType) -> None:
        self.options, self.schema = options, schema

    def read(self, partition: Any) -> Iterator[pyarrow.RecordBatch]:
        if partition is not None and partition.value:
            wanted = to_arrow_schema(self.schema)
            for batch in pyarrow.RecordBatchReader.from_stream(
                self.options.worker.read(partition.value)
            ):
                yield batch.select(wanted.names).cast(wanted)

    @staticmethod
    def _partitions(tasks: list[str]) -> list[datasource.InputPartition]:
        return [datasource.InputPartition(task) for task in tasks or [""]]


class _Reader(_TaskReader, datasource.DataSourceReader):
    """It has no `pushFilters`: Spark 4.1 would keep one query's for the next on the same frame."""

    def partitions(self) -> Sequence[datasource.InputPartition]:
        table, size = self.options.open(), self.options.task_bytes
        return self._partitions(
            distributed.plan_scan(table, self.schema.names, self.options.get("where"), size)
        )


class _StreamReader(_TaskReader, datasource.DataSourceStreamReader):
    """An offset is the last version read. Without one, a stream starts with the whole table."""

    def initialOffset(self) -> dict[str, Any]:
        first = self.options.get("startingversion")
        return {"version": int(first) - 1 if first else None}

    def latestOffset(self) -> dict[str, Any]:
        return {"version": self.options.open().version()}

    def partitions(
        self, start: dict[str, Any], end: dict[str, Any]
    ) -> Sequence[datasource.InputPartition]:
        table, size = self.options.open(end["version"]), self.options.task_bytes
        if start["version"] is None:
            return self._partitions(distributed.plan_scan(table, task_bytes=size))
        skips = self.options.flag("skipchangecommits")
        return self._partitions(distributed.plan_appended(table, start["version"], skips, size))


@dataclass
class _Receipt(datasource.WriterCommitMessage):
    text: str


class _TaskWriter:
    def __init__(self, options: _Options, schema: StructType, overwrite: bool) -> None:
        self.options, self.schema = options, to_arrow_schema(schema)
        schema_mode = "merge" if options.flag("mergeschema") else None
        if overwrite and options.flag("overwriteschema"):
            schema_mode = "overwrite"
        self.job = options.worker.plan_write(
            options.get("path"),
            self.schema,
            mode="overwrite" if overwrite else "append",
            partition_by=options.names("partitionby"),
            schema_mode=schema_mode,
            partition_overwrite_mode=options.get("partitionoverwritemode", "static").lower(),
        )

    def write(self, iterator: Iterator[pyarrow.RecordBatch]) -> _Receipt:
        rows = pyarrow.RecordBatchReader.from_batches(
            self.schema, (batch.cast(self.schema) for batch in iterator)
        )
        return _Receipt(self.options.worker.write(self.job, rows))

    def _commit(self, messages: list[Any], transactions: list[Transaction]) -> None:
        properties = CommitProperties(app_transactions=transactions)
        self.options.worker.commit(self.job, [message.text for message in messages], properties)

    # Spark also calls `abort` after a commit of unknown outcome, so files are left to VACUUM.


class _Writer(_TaskWriter, datasource.DataSourceArrowWriter):
    def commit(self, messages: list[Any]) -> None:
        app = self.options.get("txnappid")
        self._commit(
            messages, [Transaction(app, int(self.options.get("txnversion")))] if app else []
        )


class _StreamWriter(_TaskWriter, datasource.DataSourceStreamArrowWriter):
    def commit(self, messages: list[Any], batchId: int) -> None:
        self._commit(messages, [Transaction(self.options.get("txnappid"), batchId)])


class DeltaicSource(datasource.DataSource):
    @classmethod
    def name(cls) -> str:
        return "deltaic"

    def schema(self) -> StructType:
        options = _Options(self.options)
        fields = {
            field["name"]: field | {"metadata": {}}
            for field in json.loads(options.open().schema().to_json())["fields"]
        }
        chosen = options.names("columns") or fields
        return StructType.fromJson({"type": "struct", "fields": [fields[name] for name in chosen]})

    def reader(self, schema: StructType) -> datasource.DataSourceReader:
        return _Reader(_Options(self.options), schema)

    def streamReader(self, schema: StructType) -> datasource.DataSourceStreamReader:
        if "where" in self.options:
            raise InvalidArgumentError("Filter a stream with Spark's own `where`")
        return _StreamReader(_Options(self.options), schema)

    def writer(self, schema: StructType, overwrite: bool) -> datasource.DataSourceWriter:
        return _Writer(_Options(self.options), schema, overwrite)

    def streamWriter(
        self, schema: StructType, overwrite: bool
    ) -> datasource.DataSourceStreamWriter:
        options = _Options(self.options)
        if not options.get("txnappid"):
            raise InvalidArgumentError(
                "A streaming write needs a txnAppId, which is new whenever its checkpoint is"
            )
        return _StreamWriter(options, schema, overwrite)


def register(spark: SparkSession) -> None:
    spark.dataSource.register(DeltaicSource)


def optimize(
    spark: SparkSession, path: str, where: str = "", z_order: Sequence[str] = (), **options: str
) -> int:
    """OPTIMIZE on the executors, in one commit. Gives the table's version."""
    own = _Options({"path": path, **options})

    def run(tasks: list[str]) -> list[str]:
        return list(
            spark.sparkContext.parallelize(tasks, len(tasks)).map(own.worker.rewrite).collect()
        )

    return distributed.optimize(own.open(), run, where, z_order)
