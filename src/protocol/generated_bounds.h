#pragma once

#include <vector>

#include "protocol/definition.h"
#include "protocol/predicate.h"

namespace deltaic {

/// What a file's generated partition values say about the column that they are computed from.
/// It knows the date parts, truncations, formats, prefixes and offsets that Spark prunes by.
class GeneratedBounds {
 public:
  /// The table must outlive this object.
  GeneratedBounds(const TableDefinition& table, size_t source);

  /// Narrows `bounds` by the file's partition values.
  void narrow(const AddFile& file, Bounds& bounds) const;

 private:
  enum class Form : uint8_t { Year, Month, Day, Hour, Formatted, Truncated, Prefix, Offset };

  struct Link {
    size_t partition;
    Form form;
    int64_t amount;  ///< A truncation's number of date parts, a prefix's length or an offset.
  };

  [[nodiscard]] Bounds implied(const AddFile& file) const;

  const TableDefinition& table_;
  TypeId source_type_;
  std::vector<Link> links_;
};

/// The tag of a file whose generated values were computed in UTC. Other writers use their own zone.
constexpr auto kTimeZoneTag = "timeZone";

}  // namespace deltaic
