#include "format/page_header.h"

#include <array>
#include <utility>

#include "base/fail.h"
#include "format/rle.h"

namespace deltaic {
namespace {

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

constexpr int kMaxDepth = 16;
constexpr int32_t kRleEncoding = 3;

class ThriftReader {
 public:
  explicit ThriftReader(std::span<const uint8_t> bytes) : bytes_(bytes) {}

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

  [[nodiscard]] bool overran() const { return position_ > bytes_.size(); }
  [[nodiscard]] size_t position() const { return position_; }

 private:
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
    if (depth > kMaxDepth) fail(ErrorCode::Corrupt, "a page header nests too deeply");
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
      case kBinary: {
        const auto length = static_cast<uint32_t>(varint());
        position_ += length;
        break;
      }
      case kList:
      case kSet: {
        const uint8_t tag = byte();
        const auto item = std::max(static_cast<Wire>(tag & 0x0FU), kByte);
        for (uint64_t left = tag >> 4U == 0x0F ? varint() : tag >> 4U; left > 0 && !overran();
             --left) {
          skip(item, depth + 1);
        }
        break;
      }
      case kStruct:
        read_struct(depth + 1, [](int64_t, Wire) { return false; });
        break;
      default:
        fail(ErrorCode::Corrupt, "a page header is malformed");
    }
  }

  std::span<const uint8_t> bytes_;
  size_t position_ = 0;
};

/// Reads the struct that is particular to the page's type, which is field `kind` of the header.
void read_details(ThriftReader& reader, int64_t kind, PageHeader& header) {
  std::array<int32_t, 7> fields{};
  reader.read_struct(1, [&](int64_t id, Wire wire) {
    if (kind == 8 && id == 7) header.is_compressed = wire == kTrue;
    if (wire != kI32 || id < 1 || id >= std::ssize(fields)) return false;
    fields[id] = reader.integer();
    return true;
  });
  header.value_count = fields[1];
  header.encoding = fields[kind == 8 ? 4 : 2];
  header.level_encoding = kind == 5 ? fields[3] : kRleEncoding;
  if (kind != 8) return;
  header.repetition_bytes = fields[6];
  if (fields[5] < 0 || __builtin_add_overflow(fields[5], fields[6], &header.level_bytes))
    header.level_bytes = -1;
}

}  // namespace

std::optional<PageHeader> parse_page_header(std::span<const uint8_t> bytes) {
  PageHeader header;
  ThriftReader reader(bytes);
  reader.read_struct(0, [&](int64_t id, Wire wire) {
    if (wire == kStruct && (id == 5 || id == 7 || id == 8)) {
      read_details(reader, id, header);
      return true;
    }
    if (wire != kI32) return false;
    const int32_t value = reader.integer();
    if (id == 1) header.type = value;
    if (id == 2) header.uncompressed_size = value;
    if (id == 3) header.compressed_size = value;
    if (id == 4) header.checksum = static_cast<uint32_t>(value);
    return true;
  });
  if (reader.overran()) return std::nullopt;
  if (header.value_count < 0 || header.level_bytes < 0 || header.repetition_bytes < 0 ||
      header.level_bytes > std::min(header.compressed_size, header.uncompressed_size)) {
    fail(ErrorCode::Corrupt, "a page header has an impossible size");
  }
  if (!std::in_range<uint8_t>(header.encoding))
    fail(ErrorCode::Corrupt, "a page has the unknown encoding {}", header.encoding);
  header.header_size = static_cast<int32_t>(reader.position());
  return header;
}

std::string serialize_page_header(const PageHeader& header) {
  std::string out;
  const auto tag = [&](unsigned id_step, Wire wire) {
    out += static_cast<char>((id_step << 4U) | wire);
  };
  const auto next_field = [&](int32_t value) {
    tag(1, kI32);
    std::array<uint8_t, kMaxVarintBytes> bytes{};
    const auto zigzag = (static_cast<uint32_t>(value) << 1U) ^ (value < 0 ? ~0U : 0U);
    out.append(bytes.data(), put_varint(bytes.data(), zigzag));
  };
  const bool is_data = header.type == PageHeader::kData;
  next_field(header.type);
  next_field(header.uncompressed_size);
  next_field(header.compressed_size);
  tag(is_data ? 2 : 4, kStruct);
  next_field(header.value_count);
  next_field(header.encoding);
  if (is_data) {
    next_field(kRleEncoding);
    next_field(kRleEncoding);
  }
  tag(0, kStop);
  tag(0, kStop);
  return out;
}

}  // namespace deltaic
