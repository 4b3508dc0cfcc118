#pragma once

#include <cstdint>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "base/arrow.h"
#include "protocol/predicate.h"

namespace deltaic {

/// The values that one side of a join has in its key, by which the other side can drop rows early.
class KeySet {
 public:
  /// Whether keys of the one type can be looked up among those of the other.
  static bool can_compare(const Field& left, const Field& right);

  /// Past `most_keys`, it keeps only their range.
  explicit KeySet(size_t most_keys) : most_keys_(most_keys) {}

  void add(const arrow::Array& keys);

  /// Ends the adding. Any thread may then call the others.
  void finish();

  /// Holds for each key, in a form that statistics can judge.
  [[nodiscard]] Predicate outline(size_t column) const;

  /// Whether `narrow` drops any row.
  [[nodiscard]] bool can_narrow() const { return !bits_.empty(); }

  /// Sets to 0 the bytes of rows whose value is no key. Those of nulls may stay.
  void narrow(const arrow::Array& values, uint8_t* matches) const;

 private:
  void add_texts(const arrow::Array& keys);

  size_t most_keys_;
  bool is_listed_ = true;  ///< Whether all keys are in `numbers_` or `texts_`.
  int64_t least_ = std::numeric_limits<int64_t>::max();
  int64_t greatest_ = std::numeric_limits<int64_t>::min();
  std::vector<int64_t> numbers_;
  std::set<std::string, std::less<>> texts_;
  std::vector<uint64_t>
      bits_;  ///< One for each number from `least_` on, and a last 0 for all others.
};

}  // namespace deltaic
