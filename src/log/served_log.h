#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "deltaic/changes.h"
#include "protocol/actions.h"
#include "storage/store.h"

namespace deltaic {

/// What a store also is if its table has no log files, and a server answers questions in their
/// place.
class ServedLog {
 public:
  struct Entry {
    int64_t version = 0;
    int64_t millis = 0;
    Actions actions;
  };

  /// Null for a table with log files.
  static const ServedLog* of(const Store& store) { return dynamic_cast<const ServedLog*>(&store); }

  virtual ~ServedLog() = default;

  [[nodiscard]] virtual int64_t latest_version() const = 0;

  /// The whole table as one entry, by default at the latest version.
  [[nodiscard]] virtual Entry state(std::optional<int64_t> version) const = 0;
  [[nodiscard]] virtual Entry state_at(std::string_view time) const = 0;

  /// The commits that changed rows, oldest first, and then an entry that defines the table.
  [[nodiscard]] virtual std::vector<Entry> changes(const FeedRange& range) const = 0;
};

}  // namespace deltaic
