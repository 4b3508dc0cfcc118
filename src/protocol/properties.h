#pragma once

// The `delta.` table properties, with their types and defaults.

#include <string_view>

#include "deltaic/actions.h"

namespace deltaic {
namespace property {

constexpr auto kAppendOnly = "delta.appendOnly";
constexpr auto kAutoCompact = "delta.autoOptimize.autoCompact";
constexpr auto kCatalogTableId = "io.unitycatalog.tableId";
constexpr auto kChangeDataFeed = "delta.enableChangeDataFeed";
constexpr auto kCheckpointInterval = "delta.checkpointInterval";
constexpr auto kCheckpointPolicy = "delta.checkpointPolicy";
constexpr auto kCodec = "delta.parquet.compression.codec";
constexpr auto kColumnMapping = "delta.columnMapping.mode";
constexpr auto kDeletedFileRetention = "delta.deletedFileRetentionDuration";
constexpr auto kDeletionVectors = "delta.enableDeletionVectors";
constexpr auto kIcebergCompatV1 = "delta.enableIcebergCompatV1";
constexpr auto kIcebergCompatV2 = "delta.enableIcebergCompatV2";
constexpr auto kInCommitTimestamps = "delta.enableInCommitTimestamps";
constexpr auto kInCommitTimestampsSince = "delta.inCommitTimestampEnablementTimestamp";
constexpr auto kInCommitTimestampsVersion = "delta.inCommitTimestampEnablementVersion";
constexpr auto kIndexedColumns = "delta.dataSkippingNumIndexedCols";
constexpr auto kLogCleanup = "delta.enableExpiredLogCleanup";
constexpr auto kLogRetention = "delta.logRetentionDuration";
constexpr auto kMaxColumnId = "delta.columnMapping.maxColumnId";
constexpr auto kMinReaderVersion = "delta.minReaderVersion";
constexpr auto kMinWriterVersion = "delta.minWriterVersion";
constexpr auto kProtectedBefore = "delta.requireCheckpointProtectionBeforeVersion";
constexpr auto kRowTrackingSuspended = "delta.rowTrackingSuspended";
constexpr auto kRandomPrefixes = "delta.randomizeFilePrefixes";
constexpr auto kRandomPrefixLength = "delta.randomPrefixLength";
constexpr auto kRowIdColumn = "delta.rowTracking.materializedRowIdColumnName";
constexpr auto kRowVersionColumn = "delta.rowTracking.materializedRowCommitVersionColumnName";
constexpr auto kRowTracking = "delta.enableRowTracking";
constexpr auto kStatsAsJson = "delta.checkpoint.writeStatsAsJson";
constexpr auto kStatsAsStruct = "delta.checkpoint.writeStatsAsStruct";
constexpr auto kStatsColumns = "delta.dataSkippingStatsColumns";
constexpr auto kTargetFileSize = "delta.targetFileSize";
constexpr auto kTransactionRetention = "delta.setTransactionRetentionDuration";
constexpr auto kTypeWidening = "delta.enableTypeWidening";
constexpr auto kUniversalFormats = "delta.universalFormat.enabledFormats";
constexpr auto kVariantShredding = "delta.enableVariantShredding";

constexpr std::string_view kConstraintPrefix = "delta.constraints.";
constexpr std::string_view kFeaturePrefix = "delta.feature.";

}  // namespace property

/// The table's value or the default, which is empty if there is none.
std::string property_text(const Properties& properties, std::string_view key);

/// Nothing if it is unset and has no default. A duration is in milliseconds, a size in bytes.
/// A malformed value is an error, since a guess could expire what the owner meant to keep.
std::optional<int64_t> property_number(const Properties& properties, std::string_view key);

bool property_flag(const Properties& properties, std::string_view key);

/// Checks what a user sets, and gives known keys and choices their proper case.
Properties validated_properties(const Properties& properties);

/// Whether writers set the property for themselves, so that it does not carry over to a new table.
bool is_bookkeeping(std::string_view key);

}  // namespace deltaic
