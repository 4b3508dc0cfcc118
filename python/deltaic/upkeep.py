"""What `DeltaTable.alter` and `DeltaTable.optimize` give."""

from __future__ import annotations

import enum
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypedDict

from deltaic import _native, _values
from deltaic._options import write_options
from deltaic.exceptions import InvalidArgumentError
from deltaic.properties import CommitProperties, PostCommitHookProperties, WriterProperties
from deltaic.schema import Field, Schema

if TYPE_CHECKING:
    from typing import Unpack

    from deltaic.table import DeltaTable


class _Commit(TypedDict, total=False):
    commit_properties: CommitProperties | None
    post_commithook_properties: PostCommitHookProperties | None


class TableFeatures(enum.Enum):
    AppendOnly = "appendOnly"
    ChangeDataFeed = "changeDataFeed"
    CheckConstraints = "checkConstraints"
    ColumnMapping = "columnMapping"
    DeletionVectors = "deletionVectors"
    DomainMetadata = "domainMetadata"
    GeneratedColumns = "generatedColumns"
    IcebergCompatV1 = "icebergCompatV1"
    IdentityColumns = "identityColumns"
    Invariants = "invariants"
    RowTracking = "rowTracking"
    TimestampWithoutTimezone = "timestampNtz"
    V2Checkpoint = "v2Checkpoint"
    VariantType = "variantType"
    VariantTypePreview = "variantType-preview"


class TableAlterer:
    """Each method makes one commit, and takes the two commit options by keyword."""

    def __init__(self, table: DeltaTable) -> None:
        self.table = table

    def _alter(self, commit: _Commit, **parts: object) -> None:
        alteration = _native.Alteration()
        for name, value in parts.items():
            setattr(alteration, name, value)
        self.table.load_as_version(self.table._table.alter(alteration, write_options(**commit)))

    def add_feature(
        self,
        feature: TableFeatures | list[TableFeatures],
        allow_protocol_versions_increase: bool = False,
        **commit: Unpack[_Commit],
    ) -> None:
        if self.table.protocol().min_writer_version < 7 and not allow_protocol_versions_increase:
            raise InvalidArgumentError("Adding a feature needs allow_protocol_versions_increase")
        features = feature if isinstance(feature, list) else [feature]
        self._alter(commit, properties={f"delta.feature.{f.value}": "supported" for f in features})

    def add_columns(self, fields: Field | list[Field], **commit: Unpack[_Commit]) -> None:
        self._alter(
            commit, new_columns=Schema(fields if isinstance(fields, list) else [fields]).to_json()
        )

    def add_constraint(self, constraints: dict[str, str], **commit: Unpack[_Commit]) -> None:
        self._alter(commit, constraints=constraints)

    def drop_constraint(
        self, name: str, raise_if_not_exists: bool = True, **commit: Unpack[_Commit]
    ) -> None:
        known = f"delta.constraints.{name}".lower() in map(
            str.lower, self.table.metadata().configuration
        )
        if known or raise_if_not_exists:
            self._alter(commit, dropped_constraints=[name])

    def drop_column_not_null(self, column_name: str, **commit: Unpack[_Commit]) -> None:
        self._alter(commit, nullable_columns=[column_name])

    def set_table_properties(
        self,
        properties: dict[str, str],
        raise_if_not_exists: bool = True,
        **commit: Unpack[_Commit],
    ) -> None:
        self._alter(commit, properties={str(key): value for key, value in properties.items()})

    def set_table_name(self, name: str, **commit: Unpack[_Commit]) -> None:
        self._alter(commit, name=name)

    def set_table_description(self, description: str, **commit: Unpack[_Commit]) -> None:
        self._alter(commit, description=description)

    def set_column_metadata(
        self, column: str, metadata: dict[str, str], **commit: Unpack[_Commit]
    ) -> None:
        self._alter(commit, column_metadata={column: metadata})


class TableOptimizer:
    """Each method makes at most one commit. The options for tasks and spills are unused."""

    def __init__(self, table: DeltaTable) -> None:
        self.table = table

    def compact(
        self,
        partition_filters: _values.Filter | None = None,
        target_size: int | None = None,
        max_concurrent_tasks: int | None = None,
        max_spill_size: int | None = None,
        max_temp_directory_size: int | None = None,
        min_commit_interval: object = None,
        writer_properties: WriterProperties | None = None,
        **commit: Unpack[_Commit],
    ) -> dict[str, Any]:
        return self.z_order(
            [], partition_filters, target_size, writer_properties=writer_properties, **commit
        )

    def z_order(
        self,
        columns: Iterable[str],
        partition_filters: _values.Filter | None = None,
        target_size: int | None = None,
        max_concurrent_tasks: int | None = None,
        max_spill_size: int | None = None,
        max_temp_directory_size: int | None = None,
        min_commit_interval: object = None,
        writer_properties: WriterProperties | None = None,
        **commit: Unpack[_Commit],
    ) -> dict[str, Any]:
        names = list(columns)
        request = _native.OptimizeOptions(
            _values.to_condition(partition_filters, partition=True), names
        )
        options = write_options(
            target_file_size=target_size, writer_properties=writer_properties, **commit
        )
        result = self.table._table.optimize(request, options)
        self.table.load_as_version(result.version)
        return {
            "numFilesAdded": len(result.added_sizes),
            "numFilesRemoved": len(result.removed_sizes),
            "filesAdded": _summary(result.added_sizes),
            "filesRemoved": _summary(result.removed_sizes),
            "partitionsOptimized": result.partitions,
            "totalConsideredFiles": result.files_considered,
            "totalFilesSkipped": result.files_considered - len(result.removed_sizes),
            "preserveInsertionOrder": not names,
        }


def _summary(sizes: list[int]) -> str:
    figures = {
        "avg": sum(sizes) / max(len(sizes), 1),
        "max": max(sizes, default=0),
        "min": min(sizes, default=0),
        "totalFiles": len(sizes),
        "totalSize": sum(sizes),
    }
    return json.dumps(figures, separators=(",", ":"))
