#pragma once

#include <optional>
#include <vector>

#include "files/text_blocks.h"
#include "protocol/arrow_types.h"

namespace deltaic {

/// The columns that text files get from their `name=value` folders, after their own.
class FolderColumns {
 public:
  FolderColumns() = default;
  FolderColumns(const std::vector<InputFile>& files, Schema own, const Schema& known_types);

  /// Both kinds of column.
  [[nodiscard]] const Schema& schema() const { return schema_; }

  /// The part of a request that the text must answer.
  [[nodiscard]] ScanRequest own_part(ScanRequest request) const;

  /// Answers the whole request, given what parses its own part.
  [[nodiscard]] ParseRows completed(ParseRows parse, const ScanRequest& request) const;

 private:
  Schema schema_;
  size_t own_count_ = 0;
  std::vector<ValueRow> values_;  ///< For each file, by column past its own.
};

}  // namespace deltaic
