#include "data/key_set.h"

#include <arrow/array.h>

#include <algorithm>
#include <bit>
#include <span>
#include <string_view>
#include <utility>

#include "data/integers.h"
#include "protocol/arrow_types.h"

namespace deltaic {
namespace {

/// Each is compared with the bounds of every file and page.
constexpr size_t kMostOutlinedKeys = 1024;
constexpr size_t kLongestKeyText = 256;
constexpr uint64_t kBitsPerAllowedKey = 32;

uint64_t distance(int64_t from, int64_t to) {
  return static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
}

}  // namespace

bool KeySet::can_compare(const Field& left, const Field& right) {
  const TypeId id = left.type.id;
  const auto is_plain = [](const Field& field) {
    return !field.metadata.contains(kDeclaredTypeKey) && !field.metadata.contains(kCollationsKey);
  };
  if (is_integral(id)) return is_integral(right.type.id);
  return id == right.type.id && (id == TypeId::Date || is_timestamp(id) ||
                                 (id == TypeId::String && is_plain(left) && is_plain(right)));
}

void KeySet::add(const arrow::Array& keys) {
  if (!arrow::is_primitive(keys.type_id())) return add_texts(keys);
  const bool has_nulls = keys.null_count() > 0;
  const size_t first = numbers_.size();
  visit_integers(keys, [&](auto values) {
    if (!has_nulls) numbers_.insert(numbers_.end(), values.begin(), values.end());
    for (int64_t row = 0; has_nulls && row < keys.length(); ++row) {
      if (keys.IsValid(row)) numbers_.push_back(values[row]);
    }
  });
  if (numbers_.size() == first) return;
  const auto [least, greatest] = std::ranges::minmax(std::span(numbers_).subspan(first));
  least_ = std::min(least_, least);
  greatest_ = std::max(greatest_, greatest);
  is_listed_ = is_listed_ && numbers_.size() <= most_keys_;
  if (!is_listed_) numbers_.clear();
}

void KeySet::add_texts(const arrow::Array& keys) {
  for (int64_t row = 0; is_listed_ && row < keys.length(); ++row) {
    const std::string_view text = keys.IsValid(row) ? bytes_at(keys, row) : "";
    is_listed_ = text.size() <= kLongestKeyText && texts_.size() < kMostOutlinedKeys;
    if (is_listed_ && keys.IsValid(row) && !texts_.contains(text)) texts_.emplace(text);
  }
}

void KeySet::finish() {
  if (const uint64_t span = distance(least_, greatest_);
      !numbers_.empty() && span < most_keys_ * kBitsPerAllowedKey) {
    bits_.resize((span / 64) + 2);
    for (const int64_t key : numbers_)
      bits_[distance(least_, key) / 64] |= uint64_t{1} << (distance(least_, key) % 64);
  }
  if (numbers_.size() <= kMostOutlinedKeys && is_listed_) return;
  is_listed_ = false;
  std::vector<int64_t>().swap(numbers_);
}

Predicate KeySet::outline(size_t column) const {
  if (is_listed_) {
    std::vector<Value> keys(texts_.begin(), texts_.end());
    for (const int64_t key : numbers_) keys.emplace_back(Int128{key});
    return keys.empty() ? Predicate::any_of({}) : Predicate::one_of({column}, std::move(keys));
  }
  if (least_ > greatest_) return {};
  return Predicate::all_of(
      {Predicate::comparison({column}, Comparison::GreaterOrEqual, Int128{least_}),
       Predicate::comparison({column}, Comparison::LessOrEqual, Int128{greatest_})});
}

void KeySet::narrow(const arrow::Array& values, uint8_t* matches) const {
  visit_integers(values, [matches, bits = bits_.data(), least = least_,
                          last = (64 * bits_.size()) - 1](auto keys) {
    for (size_t row = 0; row < keys.size(); ++row) {
      const uint64_t bit = std::min(distance(least, keys[row]), last);
      matches[row] &= bits[bit / 64] >> (bit % 64);
    }
  });
}

}  // namespace deltaic
