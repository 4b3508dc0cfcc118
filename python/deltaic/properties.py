"""The options of a write, as `deltalake` groups them."""

from __future__ import annotations

import enum
import json
from typing import Any, NamedTuple

from deltaic import _native


class TableProperty(enum.StrEnum):
    APPEND_ONLY = "delta.appendOnly"
    AUTO_OPTIMIZE_AUTO_COMPACT = "delta.autoOptimize.autoCompact"
    AUTO_OPTIMIZE_OPTIMIZE_WRITE = "delta.autoOptimize.optimizeWrite"
    CHECKPOINT_INTERVAL = "delta.checkpointInterval"
    CHECKPOINT_POLICY = "delta.checkpointPolicy"
    CHECKPOINT_WRITE_STATS_AS_JSON = "delta.checkpoint.writeStatsAsJson"
    CHECKPOINT_WRITE_STATS_AS_STRUCT = "delta.checkpoint.writeStatsAsStruct"
    COLUMN_MAPPING_MODE = "delta.columnMapping.mode"
    DATA_SKIPPING_NUM_INDEXED_COLS = "delta.dataSkippingNumIndexedCols"
    DATA_SKIPPING_STATS_COLUMNS = "delta.dataSkippingStatsColumns"
    DELETED_FILE_RETENTION_DURATION = "delta.deletedFileRetentionDuration"
    ENABLE_CHANGE_DATA_FEED = "delta.enableChangeDataFeed"
    ENABLE_DELETION_VECTORS = "delta.enableDeletionVectors"
    ENABLE_EXPIRED_LOG_CLEANUP = "delta.enableExpiredLogCleanup"
    ISOLATION_LEVEL = "delta.isolationLevel"
    LOG_RETENTION_DURATION = "delta.logRetentionDuration"
    MIN_READER_VERSION = "delta.minReaderVersion"
    MIN_WRITER_VERSION = "delta.minWriterVersion"
    RANDOM_PREFIX_LENGTH = "delta.randomPrefixLength"
    RANDOMIZE_FILE_PREFIXES = "delta.randomizeFilePrefixes"
    SET_TRANSACTION_RETENTION_DURATION = "delta.setTransactionRetentionDuration"
    TARGET_FILE_SIZE = "delta.targetFileSize"
    TUNE_FILE_SIZES_FOR_REWRITES = "delta.tuneFileSizesForRewrites"


class Transaction(NamedTuple):
    """An application's progress marker. A write whose markers the table has is skipped."""

    app_id: str
    version: int
    last_updated: int | None = None


class _Options:
    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({values})"


class CommitProperties(_Options):
    def __init__(
        self,
        custom_metadata: dict[str, Any] | None = None,
        max_commit_retries: int | None = None,
        app_transactions: list[Transaction] | None = None,
    ) -> None:
        self.custom_metadata = custom_metadata
        self.max_commit_retries = max_commit_retries
        self.app_transactions = app_transactions

    def _apply(self, options: _native.WriteOptions) -> None:
        entries = (self.custom_metadata or {}).items()
        options.commit.user_metadata = {key: json.dumps(value) for key, value in entries}
        markers = self.app_transactions or []
        options.commit.transactions = [_native.AppTransaction(*marker) for marker in markers]
        options.commit.max_retries = self.max_commit_retries


class PostCommitHookProperties(_Options):
    def __init__(
        self, create_checkpoint: bool = True, cleanup_expired_logs: bool | None = None
    ) -> None:
        self.create_checkpoint = create_checkpoint
        self.cleanup_expired_logs = cleanup_expired_logs

    def _apply(self, options: _native.WriteOptions) -> None:
        options.commit.checkpoint = self.create_checkpoint
        options.commit.clean_up_log = self.cleanup_expired_logs


class BloomFilterProperties(_Options):
    """Accepted and unused: Deltaic writes no Bloom filters."""

    def __init__(
        self,
        set_bloom_filter_enabled: bool | None,
        fpp: float | None = None,
        ndv: int | None = None,
    ) -> None:
        self.set_bloom_filter_enabled = set_bloom_filter_enabled
        self.fpp = fpp
        self.ndv = ndv


class ColumnProperties(_Options):
    """Deltaic chooses each column's encoding. Only the default `dictionary_enabled` is used."""

    def __init__(
        self,
        dictionary_enabled: bool | None = None,
        statistics_enabled: str | None = None,
        bloom_filter_properties: BloomFilterProperties | None = None,
        encoding: str | None = None,
    ) -> None:
        self.dictionary_enabled = dictionary_enabled
        self.statistics_enabled = statistics_enabled
        self.bloom_filter_properties = bloom_filter_properties
        self.encoding = encoding


class WriterProperties(_Options):
    """The sizes and the compression are used, and the other options are only accepted."""

    def __init__(
        self,
        data_page_size_limit: int | None = None,
        dictionary_page_size_limit: int | None = None,
        data_page_row_count_limit: int | None = None,
        write_batch_size: int | None = None,
        max_row_group_size: int | None = None,
        compression: str | None = None,
        compression_level: int | None = None,
        statistics_truncate_length: int | None = None,
        default_column_properties: ColumnProperties | None = None,
        column_properties: dict[str, ColumnProperties] | None = None,
        writer_version: str | None = None,
    ) -> None:
        self.data_page_size_limit = data_page_size_limit
        self.dictionary_page_size_limit = dictionary_page_size_limit
        self.data_page_row_count_limit = data_page_row_count_limit
        self.write_batch_size = write_batch_size
        self.max_row_group_size = max_row_group_size
        self.compression = compression
        self.compression_level = compression_level
        self.statistics_truncate_length = statistics_truncate_length
        self.default_column_properties = default_column_properties
        self.column_properties = column_properties
        self.writer_version = writer_version

    def _apply(self, options: _native.WriteOptions) -> None:
        chosen = {
            "codec": self.compression,
            "compression_level": self.compression_level,
            "row_group_rows": self.max_row_group_size,
            "page_rows": self.data_page_row_count_limit,
            "page_bytes": self.data_page_size_limit,
            "dictionary_bytes": self.dictionary_page_size_limit,
        }
        if (self.default_column_properties or ColumnProperties()).dictionary_enabled is False:
            chosen["dictionary_bytes"] = 0
        for name, value in chosen.items():
            if value is not None:
                setattr(options.parquet, name, value)
