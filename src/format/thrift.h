#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "base/fail.h"
#include "format/rle.h"

// As much of Thrift's compact protocol as page headers and footers need.

namespace deltaic::thrift {

enum Wire : uint8_t {
  kStop,
  kTrue,
  kFalse,
  kByte,
  kI16,
  kI32,
  kI64,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct
};

inline void append_varint(std::string& out, uint64_t value) {
  std::array<uint8_t, kMaxVarintBytes> bytes{};
  out.append(bytes.data(), put_varint(bytes.data(), value));
}

inline void append_integer(std::string& out, int32_t value) {
  append_varint(out, (static_cast<uint32_t>(value) << 1U) ^ (value < 0 ? ~0U : 0U));
}

class Reader {
 public:
  explicit Reader(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  /// Calls `on_field(id, wire)` for each field of a struct, and skips it if that returns false.
  template <class OnField>
  void read_struct(int depth, OnField on_field) {
    int64_t id = 0;
    for (uint8_t tag = byte(); tag != kStop; tag = byte()) {
      id = tag >> 4U != 0 ? id + (tag >> 4U) : integer();
      if (const auto wire = static_cast<Wire>(tag & 0x0FU); !on_field(id, wire)) skip(wire, depth);
    }
  }

  int32_t integer() {
    const auto zigzag = static_cast<uint32_t>(varint());
    return static_cast<int32_t>((zigzag >> 1U) ^ (0U - (zigzag & 1U)));
  }

  /// Empty if it overruns.
  std::string_view binary() {
    const auto length = static_cast<uint32_t>(varint());
    position_ += length;
    return overran() ? "" : since(position_ - length);
  }

  /// Starts a list, and returns its length and the type of its items.
  std::pair<uint64_t, Wire> list() {
    const uint8_t tag = byte();
    return {tag >> 4U == 0x0F ? varint() : tag >> 4U,
            std::max(static_cast<Wire>(tag & 0x0FU), kByte)};
  }

  void skip_struct(int depth) {
    read_struct(depth, [](int64_t, Wire) { return false; });
  }

  /// The bytes from an earlier position to this one, or to the end.
  [[nodiscard]] std::string_view since(size_t start) const {
    const std::string_view all(reinterpret_cast<const char*>(bytes_.data()),
                               std::min(position_, bytes_.size()));
    return all.substr(std::min(start, all.size()));
  }

  [[nodiscard]] bool overran() const { return position_ > bytes_.size(); }
  [[nodiscard]] size_t position() const { return position_; }

 private:
  static constexpr int kMaxDepth = 16;

  /// Past the end it yields zeros, which end every loop.
  uint8_t byte() { return ++position_ <= bytes_.size() ? bytes_[position_ - 1] : 0; }

  uint64_t varint() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const uint8_t next = byte();
      value |= uint64_t{next & 0x7FU} << shift;
      if (next < 0x80) break;
    }
    return value;
  }

  void skip(Wire wire, int depth) {
    if (depth > kMaxDepth) fail(ErrorCode::Corrupt, "a header or its footer nests too deeply");
    switch (wire) {
      case kTrue:
      case kFalse:
        break;
      case kByte:
        ++position_;
        break;
      case kI16:
      case kI32:
      case kI64:
        varint();
        break;
      case kDouble:
        position_ += sizeof(double);
        break;
      case kBinary:
        binary();
        break;
      case kList:
      case kSet:
        for (auto [left, item] = list(); left > 0 && !overran(); --left) skip(item, depth + 1);
        break;
      case kStruct:
        skip_struct(depth + 1);
        break;
      default:
        fail(ErrorCode::Corrupt, "a header or its footer is malformed");
    }
  }

  std::span<const uint8_t> bytes_;
  size_t position_ = 0;
};

}  // namespace deltaic::thrift
