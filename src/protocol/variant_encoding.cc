#include "protocol/variant_encoding.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "base/fail.h"

namespace deltaic::variant {
namespace {

constexpr size_t kLongestShortString = 63;

/// After the header, for each primitive. Strings and binary data then have the length that it
/// gives.
constexpr std::array<uint8_t, kUuid + 1> kFixedBytes = {0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17,
                                                        4, 8, 8, 4, 4, 4, 8, 8, 8, 16};

void put_unsigned(std::string& out, size_t value, size_t width) {
  out.append(reinterpret_cast<const char*>(&value), width);
}

size_t width_for(size_t value) { return std::max<size_t>((std::bit_width(value) + 7) / 8, 1); }

}  // namespace

[[noreturn]] void reject(std::string_view reason) {
  fail(ErrorCode::Corrupt, "a variant is malformed: {}", reason);
}

std::string_view part_of(std::string_view bytes, size_t first, size_t size) {
  if (first > bytes.size() || size > bytes.size() - first) reject("it ends too early");
  return bytes.substr(first, size);
}

size_t unsigned_at(std::string_view bytes, size_t first, size_t width) {
  size_t value = 0;
  std::memcpy(&value, part_of(bytes, first, width).begin(), width);
  return value;
}

Names::Names(std::string_view metadata)
    : bytes_(metadata),
      width_((unsigned_at(metadata, 0, 1) >> 6U) + 1),
      count_(unsigned_at(metadata, 1, width_)) {}

std::string_view Names::name_of(size_t id) const {
  if (id >= count_) reject("a field's id is not in its metadata");
  const size_t first = unsigned_at(bytes_, 1 + ((id + 1) * width_), width_);
  const size_t end = unsigned_at(bytes_, 1 + ((id + 2) * width_), width_);
  return part_of(bytes_, 1 + ((count_ + 2) * width_) + first, end - first);
}

size_t Names::id_of(std::string_view name) const {
  for (size_t id = 0; id < count_; ++id) {
    if (name_of(id) == name) return id;
  }
  reject("a shredded field is not in its metadata");
}

std::string encode_names(const std::vector<std::string_view>& names) {
  size_t total = 0;
  for (const std::string_view name : names) total += name.size();
  const size_t width = width_for(std::max(total, names.size()));
  std::string out(1, static_cast<char>(((width - 1) << 6U) | 1U));
  put_unsigned(out, names.size(), width);
  size_t offset = 0;
  for (const std::string_view name : names)
    put_unsigned(out, std::exchange(offset, offset + name.size()), width);
  put_unsigned(out, total, width);
  for (const std::string_view name : names) out += name;
  return out;
}

std::string encode_container(Basic basic, const std::vector<Item>& items) {
  size_t total = 0;
  size_t highest_id = 0;
  for (const Item& item : items) {
    total += item.value.size();
    highest_id = std::max(highest_id, item.id);
  }
  const size_t large = items.size() > 255 ? 1 : 0;
  const size_t offset_width = width_for(total);
  const size_t id_width = basic == kObject ? width_for(highest_id) : 0;
  const size_t layout = basic == kObject ? (large << 2U) | (id_width - 1) : large;
  std::string out(1, header(basic, (layout << 2U) | (offset_width - 1)));
  put_unsigned(out, items.size(), large != 0 ? 4 : 1);
  for (const Item& item : items) put_unsigned(out, item.id, id_width);
  size_t offset = 0;
  for (const Item& item : items)
    put_unsigned(out, std::exchange(offset, offset + item.value.size()), offset_width);
  put_unsigned(out, total, offset_width);
  for (const Item& item : items) out += item.value;
  return out;
}

std::string encode_bytes(Primitive kind, std::string_view bytes) {
  const bool is_short = kind == kString && bytes.size() <= kLongestShortString;
  std::string out(1, is_short ? header(kShortString, bytes.size()) : header(kPrimitive, kind));
  if (!is_short) put_unsigned(out, bytes.size(), 4);
  return out += bytes;
}

Container::Container(std::string_view bytes) : bytes_(bytes) {
  const size_t head = unsigned_at(bytes, 0, 1);
  const bool is_object = basic_type(bytes) == kObject;
  offset_width_ = ((head >> 2U) & 3U) + 1;
  id_width_ = is_object ? ((head >> 4U) & 3U) + 1 : 0;
  ids_at_ = (head & (is_object ? 0x40U : 0x10U)) != 0 ? 5 : 2;
  count_ = unsigned_at(bytes, 1, ids_at_ - 1);
}

size_t Container::id(size_t item) const {
  return unsigned_at(bytes_, ids_at_ + (item * id_width_), id_width_);
}

std::string_view Container::from(size_t item) const {
  const size_t offsets_at = ids_at_ + (count_ * id_width_);
  const size_t first = offsets_at + ((count_ + 1) * offset_width_) +
                       unsigned_at(bytes_, offsets_at + (item * offset_width_), offset_width_);
  return part_of(bytes_, first, bytes_.size() - first);
}

Basic basic_type(std::string_view value) {
  return static_cast<Basic>(unsigned_at(value, 0, 1) & 3U);
}

std::string_view first_value(std::string_view bytes) {
  const size_t details = unsigned_at(bytes, 0, 1) >> 2U;
  if (basic_type(bytes) == kShortString) return part_of(bytes, 0, 1 + details);
  if (basic_type(bytes) != kPrimitive) {
    const Container items(bytes);
    return bytes.substr(0, bytes.size() - items.from(items.size()).size());
  }
  if (details >= kFixedBytes.size()) reject("it has an unknown type");
  const size_t length = details == kString || details == kBinary ? unsigned_at(bytes, 1, 4) : 0;
  return part_of(bytes, 0, 1 + kFixedBytes[details] + length);
}

}  // namespace deltaic::variant
