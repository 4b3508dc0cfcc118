#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Parquet's binary encoding of a variant: a dictionary of field names, and a value.

namespace deltaic {

namespace variant {

enum Basic : uint8_t { kPrimitive, kShortString, kObject, kArray };

enum Primitive : uint8_t {
  kNull,
  kTrue,
  kFalse,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kDouble,
  kDecimal4,
  kDecimal8,
  kDecimal16,
  kDate,
  kTimestamp,
  kTimestampNtz,
  kFloat,
  kBinary,
  kString,
  kTime,
  kTimestampNanos,
  kTimestampNtzNanos,
  kUuid,
};

constexpr char header(Basic basic, size_t details) {
  return static_cast<char>((details << 2U) | basic);
}

[[noreturn]] void reject(std::string_view reason);

/// These two throw if the bytes end too early.
std::string_view part_of(std::string_view bytes, size_t first, size_t size);
size_t unsigned_at(std::string_view bytes, size_t first, size_t width);

/// The dictionary of field names.
class Names {
 public:
  explicit Names(std::string_view metadata);

  [[nodiscard]] std::string_view name_of(size_t id) const;
  [[nodiscard]] size_t id_of(std::string_view name) const;

 private:
  std::string_view bytes_;
  size_t width_;
  size_t count_;
};

/// The metadata that gives each name its position as its id.
std::string encode_names(const std::vector<std::string_view>& names);

struct Item {
  size_t id;  ///< Unused in an array.
  std::string value;
};

/// An object's items must be in the order of their names.
std::string encode_container(Basic basic, const std::vector<Item>& items);

/// A string, or binary data.
std::string encode_bytes(Primitive kind, std::string_view bytes);

/// The items of an encoded object or array.
class Container {
 public:
  explicit Container(std::string_view bytes);

  [[nodiscard]] size_t size() const { return count_; }
  [[nodiscard]] size_t id(size_t item) const;

  /// An item's value, followed by whatever else the container holds.
  [[nodiscard]] std::string_view from(size_t item) const;

 private:
  std::string_view bytes_;
  size_t count_;
  size_t id_width_;
  size_t offset_width_;
  size_t ids_at_;
};

Basic basic_type(std::string_view value);

/// The value that `bytes` start with.
std::string_view first_value(std::string_view bytes);

}  // namespace variant

}  // namespace deltaic
