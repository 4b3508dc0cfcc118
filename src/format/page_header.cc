#include "format/page_header.h"

#include <array>
#include <utility>

#include "base/fail.h"
#include "format/thrift.h"

namespace deltaic {
namespace {

using namespace thrift;

constexpr int32_t kRleEncoding = 3;

/// Reads the struct that is particular to the page's type, which is field `kind` of the header.
void read_details(Reader& reader, int64_t kind, PageHeader& header) {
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
  Reader reader(bytes);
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
    append_integer(out, value);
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
