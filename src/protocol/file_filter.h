#pragma once

#include "protocol/generated_bounds.h"
#include "protocol/statistics.h"

namespace deltaic {

/// Judges files by their partition values and statistics alone. For one thread at a time.
class FileFilter {
 public:
  enum class Verdict : uint8_t { NoRows, SomeRows, AllRows };

  /// Both arguments must outlive the filter.
  FileFilter(const TableDefinition& table, const Predicate& predicate);

  /// Whether `judge` looks at `AddFile::stats`.
  [[nodiscard]] bool needs_statistics() const { return needs_statistics_; }

  Verdict judge(const AddFile& file);

 private:
  const TableDefinition& table_;
  const Predicate& predicate_;
  std::vector<ColumnPath> columns_;
  std::vector<Bounds> bounds_;
  std::vector<GeneratedBounds> generated_;
  StatisticsReader reader_;
  bool needs_statistics_;
};

}  // namespace deltaic
