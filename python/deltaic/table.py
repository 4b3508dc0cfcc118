"""A handle on one version of a table."""

from __future__ import annotations

import datetime
import json
import os
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from deltaic import _arrow_views, _native, _values
from deltaic._options import commit_options, settings, write_options
from deltaic._values import Filter
from deltaic.exceptions import InvalidArgumentError
from deltaic.merger import TableMerger
from deltaic.properties import CommitProperties, PostCommitHookProperties, WriterProperties
from deltaic.properties import TableProperty as TableProperty
from deltaic.result import Result, input_stream
from deltaic.schema import Schema
from deltaic.transaction import AddAction, RemoveAction, _file_change
from deltaic.upkeep import TableAlterer, TableOptimizer

if TYPE_CHECKING:
    import arro3.core
    import pandas
    import pyarrow
    import pyarrow.dataset


class Metadata(NamedTuple):
    id: str
    name: str | None
    description: str | None
    partition_columns: list[str]
    created_time: int | None
    configuration: dict[str, str]


class ProtocolVersions(NamedTuple):
    min_reader_version: int
    min_writer_version: int
    writer_features: list[str] | None
    reader_features: list[str] | None


def _condition(sql: str) -> _native.Condition:
    return _native.Condition(sql, _native.Dialect.DELTALAKE)


def _pruning(partitions: Filter | None, predicate: Filter | None) -> str:
    conditions = (_values.to_condition(part, partition=True) for part in (partitions, predicate))
    return _values.both(*conditions)


def _metrics(result: _native.ChangeResult) -> dict[str, Any]:
    return {
        "num_added_files": result.files_added,
        "num_removed_files": result.files_removed,
        "num_copied_rows": result.rows_copied,
        "execution_time_ms": result.total_millis,
        "scan_time_ms": result.scan_millis,
    }


def _reopen(
    address: str, version: int, threads: int, memory_limit: int, storage: dict[str, str]
) -> DeltaTable:
    own = settings(storage, threads, memory_limit)
    return DeltaTable._wrap(_native.Table.open(address, version, own))


class DeltaTable:
    """A Delta table at one version, by default the latest.

    Conditions are in the dialect of `deltalake`: "x" is a column, and 7 / 2 is 3.
    A pickled handle holds its `storage_options`, secrets included.
    """

    def __init__(
        self,
        table_uri: str | os.PathLike[str],
        version: int | None = None,
        storage_options: dict[str, str] | None = None,
    ) -> None:
        self._table = _native.Table.open(os.fspath(table_uri), version, settings(storage_options))

    @classmethod
    def _wrap(cls, table: _native.Table) -> DeltaTable:
        handle = cls.__new__(cls)
        handle._table = table
        return handle

    @classmethod
    def create(
        cls,
        table_uri: str | os.PathLike[str],
        schema: Any,
        mode: Literal["error", "append", "overwrite", "ignore"] = "error",
        partition_by: list[str] | str | None = None,
        name: str | None = None,
        description: str | None = None,
        configuration: Mapping[str, str | None] | None = None,
        storage_options: dict[str, str] | None = None,
        *,
        commit_properties: CommitProperties | None = None,
        post_commithook_properties: PostCommitHookProperties | None = None,
        raise_if_key_not_exists: bool = True,
    ) -> DeltaTable:
        """Create an empty table from a Delta or Arrow schema. The mode overwrite replaces one."""
        options = write_options(
            mode="error" if mode == "append" else mode,
            partition_by=partition_by,
            name=name,
            description=description,
            configuration=configuration,
            commit_properties=commit_properties,
            post_commithook_properties=post_commithook_properties,
        )
        connection = _native.Connection("", settings(storage_options), _native.Dialect.DELTALAKE)
        columns = Schema._coerce(schema).to_json()
        return cls._wrap(
            connection.create_table(_values.path_name(table_uri), columns, options, None)
        )

    def _write(self, data: Any, options: _native.WriteOptions) -> None:
        self._table = self._table.at_version(self._table.write(input_stream(data), options).version)

    def _repr_html_(self) -> str:
        title = f"{self._table.location()}, version {self.version()}"
        return Result(self._table.scan(None, _condition(""), True))._repr_html_(title)

    def __reduce__(self) -> tuple[Callable[..., DeltaTable], tuple[object, ...]]:
        own = self._table.settings()
        address = self._table.address()
        return _reopen, (address, self.version(), own.threads, own.memory_limit, own.storage)

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        """Lets DuckDB, Polars and pyarrow read the handle as it is."""
        return self.scan().__arrow_c_stream__()

    def __arrow_c_schema__(self) -> object:
        return self.scan(predicate="false").__arrow_c_schema__()

    def __repr__(self) -> str:
        return f"DeltaTable({self._table.location()!r}, version={self.version()})"

    @staticmethod
    def is_deltatable(
        table_uri: str | os.PathLike[str], storage_options: dict[str, str] | None = None
    ) -> bool:
        return _native.Table.exists(os.fspath(table_uri), settings(storage_options))

    @property
    def table_uri(self) -> str:
        from pathlib import Path

        location = self._table.location()
        if _native.is_shared_location(location):
            return location
        return (Path(location).as_uri() if location.startswith("/") else location) + "/"

    def version(self) -> int:
        return self._table.version()

    def schema(self) -> Schema:
        return Schema.from_json(self._table.metadata().schema_json)

    def metadata(self) -> Metadata:
        metadata = self._table.metadata()
        return Metadata._make(getattr(metadata, name) for name in Metadata._fields)

    def protocol(self) -> ProtocolVersions:
        protocol = self._table.protocol()
        return ProtocolVersions._make(getattr(protocol, name) for name in ProtocolVersions._fields)

    def load_as_version(self, version: int | str | datetime.datetime) -> None:
        """Move to a version, or to the one current at a time. A time without a zone is in UTC."""
        if isinstance(version, datetime.datetime):
            version = version.isoformat()
        if isinstance(version, str):
            self._table = self._table.at_time(version, True)
        else:
            self._table = self._table.at_version(version)

    def update_incremental(self) -> None:
        """Move to the latest version."""
        self._table = self._table.at_version(None)

    def history(self, limit: int | None = None) -> Iterator[dict[str, Any]]:
        """What each commit recorded, with its version, newest first."""
        for entry in self._table.history(limit):
            info = json.loads(entry.commit_info)
            yield {"timestamp": entry.timestamp_millis, **info, "version": entry.version}

    def count(self) -> int:
        return self._table.count()

    def transaction_version(self, app_id: str) -> int | None:
        return self._table.transaction_version(app_id)

    def file_uris(
        self,
        partition_filters: Filter | None = None,
        *,
        file_pruning_predicate: Filter | None = None,
    ) -> list[str]:
        """The data files that may hold matching rows."""
        where = _condition(_pruning(partition_filters, file_pruning_predicate))
        return self._table.file_paths(where)

    def partitions(
        self,
        partition_filters: Filter | None = None,
        *,
        file_pruning_predicate: Filter | None = None,
    ) -> list[dict[str, str | None]]:
        where = _condition(_pruning(partition_filters, file_pruning_predicate))
        return [dict(values) for values in self._table.partitions(where)]

    def get_add_actions(self, flatten: bool = False) -> arro3.core.Table:
        """A row for each data file, with its statistics and partition values."""
        files = Result(self._table.file_statistics(_condition(""))).read_all()
        return _arrow_views.flattened(files) if flatten else files

    def deletion_vectors(self) -> Result:
        return Result(self._table.deletion_vectors())

    def scan(self, columns: list[str] | None = None, predicate: str | None = None) -> Result:
        """Stream rows on all cores. Strings are Arrow views, which makes this the fastest read."""
        return Result(self._table.scan(columns, _condition(predicate or ""), True))

    def to_pyarrow_table(
        self,
        partitions: Filter | None = None,
        columns: list[str] | None = None,
        filesystem: None = None,
        filters: Any = None,
        engine: str = "pyarrow",
    ) -> pyarrow.Table:
        """`filters` is SQL, tuples or a pyarrow expression. "datafusion" gives string views."""
        if filesystem is not None or engine not in ("pyarrow", "datafusion"):
            raise InvalidArgumentError("Deltaic reads with its own file system and engine")
        if filters is not None and not isinstance(filters, str | list | tuple):
            return self.to_pyarrow_dataset(partitions).to_table(columns, filters)
        where = _values.both(_pruning(partitions, None), _values.to_condition(filters))
        rows = self._table.scan(columns, _condition(where), engine == "datafusion")
        return Result(rows).to_pyarrow_table()

    def to_pandas(
        self,
        partitions: Filter | None = None,
        columns: list[str] | None = None,
        filesystem: None = None,
        filters: Any = None,
        types_mapper: Callable[[pyarrow.DataType], Any] | None = None,
        engine: str = "pyarrow",
    ) -> pandas.DataFrame:
        rows = self.to_pyarrow_table(partitions, columns, filesystem, filters, engine)
        return rows.to_pandas(types_mapper=types_mapper)

    def to_pyarrow_dataset(
        self,
        partitions: Filter | None = None,
        filesystem: None = None,
        parquet_read_options: None = None,
        schema: pyarrow.Schema | None = None,
        as_large_types: bool = False,
        file_pruning_predicate: Filter | None = None,
    ) -> pyarrow.dataset.Dataset:
        if filesystem is not None or parquet_read_options is not None:
            raise InvalidArgumentError("Deltaic reads with its own file system and options")
        where = _condition(_pruning(partitions, file_pruning_predicate))
        return _arrow_views.to_dataset(self._table, where, schema, as_large_types)

    def _advance(self, result: _native.ChangeResult) -> _native.ChangeResult:
        self._table = self._table.at_version(result.version)
        return result

    def delete(
        self,
        predicate: str | None = None,
        writer_properties: WriterProperties | None = None,
        *,
        commit_properties: CommitProperties | None = None,
        post_commithook_properties: PostCommitHookProperties | None = None,
    ) -> dict[str, Any]:
        """Delete the rows for which the predicate is true, by default all."""
        options = commit_options(commit_properties, post_commithook_properties, writer_properties)
        result = self._advance(self._table.delete_rows(_values.chosen_rows(predicate), options))
        rewriting = result.total_millis - result.scan_millis
        return _metrics(result) | {
            "num_deleted_rows": result.rows_deleted,
            "rewrite_time_ms": rewriting,
        }

    def update(
        self,
        updates: Mapping[str, str] | None = None,
        new_values: Mapping[str, Any] | None = None,
        predicate: str | None = None,
        writer_properties: WriterProperties | None = None,
        error_on_type_mismatch: bool = True,
        *,
        commit_properties: CommitProperties | None = None,
        post_commithook_properties: PostCommitHookProperties | None = None,
    ) -> dict[str, Any]:
        """Set columns to SQL `updates` or to Python `new_values`. A misfit is always an error."""
        if (updates is None) == (new_values is None):
            raise InvalidArgumentError("Give either updates or new_values")
        literals = {name: _values.literal(value) for name, value in (new_values or {}).items()}
        options = commit_options(commit_properties, post_commithook_properties, writer_properties)
        assignments = list((updates or literals).items())
        result = self._advance(
            self._table.update(assignments, _values.chosen_rows(predicate), options)
        )
        return _metrics(result) | {"num_updated_rows": result.rows_updated}

    def merge(
        self,
        source: Any,
        predicate: str,
        source_alias: str | None = None,
        target_alias: str | None = None,
        merge_schema: bool = False,
        error_on_type_mismatch: bool = True,
        writer_properties: WriterProperties | None = None,
        streamed_exec: bool = True,
        max_spill_size: int | None = None,
        max_temp_directory_size: int | None = None,
        *,
        commit_properties: CommitProperties | None = None,
        post_commithook_properties: PostCommitHookProperties | None = None,
    ) -> TableMerger:
        """Start a merge. The source is read once, and spills past the connection's memory limit."""
        options = commit_options(commit_properties, post_commithook_properties, writer_properties)
        if merge_schema:
            options.schema_mode = _native.SchemaMode.MERGE

        def run(clauses: list[_native.MergeClause]) -> _native.ChangeResult:
            merge = _native.Merge(predicate, source_alias or "", target_alias or "", clauses)
            return self._advance(self._table.merge(input_stream(source), merge, options))

        return TableMerger(run)

    def load_cdf(
        self,
        starting_version: int = 0,
        ending_version: int | None = None,
        starting_timestamp: str | None = None,
        ending_timestamp: str | None = None,
        columns: list[str] | None = None,
        predicate: str | None = None,
        allow_out_of_range: bool = False,
    ) -> Result:
        """The rows that some commits changed, with _change_type, _commit_version and _commit_timestamp."""
        ends = starting_version, ending_version, starting_timestamp, ending_timestamp
        feed = _native.FeedRange(*ends, allow_out_of_range)
        return Result(self._table.changes(feed, columns, _condition(predicate or "")))

    def follow(
        self, starting_version: int, timeout: float | None = None
    ) -> Iterator[tuple[int, Result]]:
        """Each version with its changes, as it arrives, until none comes for `timeout` seconds."""
        version = starting_version
        while self._table.wait_for(version, float("inf") if timeout is None else timeout):
            yield version, self.load_cdf(version, version)
            version += 1

    @property
    def alter(self) -> TableAlterer:
        return TableAlterer(self)

    @property
    def optimize(self) -> TableOptimizer:
        return TableOptimizer(self)

    def vacuum(
        self,
        retention_hours: float | None = None,
        dry_run: bool = True,
        enforce_retention_duration: bool = True,
        *,
        commit_properties: CommitProperties | None = None,
        post_commithook_properties: PostCommitHookProperties | None = None,
        full: bool = False,
        keep_versions: list[int] | None = None,
    ) -> list[str]:
        """The files that no retained version needs. `full` includes those that the log never had."""
        request = _native.VacuumOptions(
            retention_hours, not enforce_retention_duration, dry_run, not full, keep_versions or []
        )
        paths = self._table.vacuum(
            request, commit_options(commit_properties, post_commithook_properties)
        )
        if not dry_run:
            self.update_incremental()
        return paths

    def restore(
        self,
        target: int | str | datetime.datetime,
        *,
        ignore_missing_files: bool = False,
        protocol_downgrade_allowed: bool = False,
        commit_properties: CommitProperties | None = None,
        post_commithook_properties: PostCommitHookProperties | None = None,
    ) -> dict[str, Any]:
        """Make an earlier version the next one. The protocol is never lowered."""
        earlier = DeltaTable._wrap(self._table)
        earlier.load_as_version(target)
        options = commit_options(commit_properties, post_commithook_properties)
        result = self._table.restore(earlier._table, ignore_missing_files, options)
        self.load_as_version(result.version)
        return {"numRemovedFile": result.files_removed, "numRestoredFile": result.files_restored}

    def repair(
        self,
        dry_run: bool = False,
        *,
        commit_properties: CommitProperties | None = None,
        post_commithook_properties: PostCommitHookProperties | None = None,
    ) -> dict[str, Any]:
        """Remove from the table the files that are gone from storage."""
        gone = self._table.repair(
            dry_run, commit_options(commit_properties, post_commithook_properties)
        )
        if not dry_run:
            self.update_incremental()
        return {"dry_run": dry_run, "files_removed": gone}

    def generate(self) -> None:
        """List the data files in _symlink_format_manifest, for engines that read only Parquet."""
        self._table.generate_manifest()

    def create_write_transaction(
        self,
        actions: list[AddAction | RemoveAction],
        mode: str,
        schema: Any,
        partition_by: list[str] | str | None = None,
        partition_filters: Filter | None = None,
        *,
        commit_properties: CommitProperties | None = None,
        post_commithook_properties: PostCommitHookProperties | None = None,
    ) -> None:
        """Commit files that are already in place. An overwrite replaces the filtered partitions."""
        options = write_options(
            mode=mode,
            partition_by=partition_by or None,
            predicate=_pruning(partition_filters, None) or None,
            commit_properties=commit_properties,
            post_commithook_properties=post_commithook_properties,
        )
        self.load_as_version(
            self._table.commit_files(_file_change(actions, schema), options).version
        )

    def compact_logs(self, starting_version: int, ending_version: int) -> None:
        """Write one log file with the net effect of these commits."""
        self._table.compact_log(starting_version, ending_version)

    def create_checkpoint(self) -> None:
        self._table.create_checkpoint()

    def cleanup_metadata(self) -> None:
        """Delete log entries that are older than the table's log retention."""
        self._table.clean_up_log()
