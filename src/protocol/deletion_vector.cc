#include "protocol/deletion_vector.h"

#include <libdeflate.h>
#include <roaring/roaring64.h>

#include <cstring>

#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"
#include "protocol/paths.h"

namespace deltaic {
namespace {

constexpr uint32_t kPortableMagic = 1681511377;
constexpr size_t kEncodedUuidLength = 20;

/// Enough for any choice among two billion rows.
constexpr size_t kLargestVectorMegabytes = 256;
constexpr std::string_view kZ85 =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

[[noreturn]] void reject(const DeletionVector& vector, std::string_view reason) {
  const auto location = locate(vector);
  fail(ErrorCode::Corrupt, "The deletion vector {} is corrupt: {}",
       location ? location->path : "in the log", reason);
}

std::string decode_z85(std::string_view text) {
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(5)) {
    // One Rust library marks each byte missing from a short last group with a leading '#'.
    const size_t missing = text.size() == 5 ? std::min<size_t>(text.find_first_not_of('#'), 4) : 0;
    uint32_t group = 0;
    for (size_t i = missing; i < 5; ++i) {
      const size_t digit = i < text.size() ? kZ85.find(text[i]) : std::string_view::npos;
      if (digit == std::string_view::npos) {
        fail(ErrorCode::Corrupt, "A deletion vector in the log is not valid Z85");
      }
      group = (group * 85) + static_cast<uint32_t>(digit);
    }
    for (size_t i = missing; i < 4; ++i) bytes += static_cast<char>(group >> (24 - (8 * i)));
  }
  return bytes;
}

uint32_t little_endian_at(std::string_view bytes, size_t offset) {
  uint32_t value = 0;
  std::memcpy(&value, &bytes[offset], sizeof(value));
  return value;
}

std::string payload_of(const DeletionVector& vector, std::string_view stored) {
  const auto size = static_cast<size_t>(vector.size_in_bytes);
  if (vector.storage_type == "i") return decode_z85(vector.path_or_inline).substr(0, size);
  if (vector.size_in_bytes < 0 || stored.size() != size + 8) reject(vector, "it is truncated");
  if (__builtin_bswap32(little_endian_at(stored, 0)) != size) reject(vector, "its size is wrong");
  if (__builtin_bswap32(little_endian_at(stored, size + 4)) !=
      libdeflate_crc32(0, &stored[4], size)) {
    reject(vector, "its checksum is wrong");
  }
  return std::string(stored.substr(4, size));
}

}  // namespace

std::optional<VectorLocation> locate(const DeletionVector& vector) {
  if (vector.storage_type == "i") return std::nullopt;
  if (vector.size_in_bytes < 0 || vector.offset.value_or(0) < 0)
    fail(ErrorCode::Corrupt, "A deletion vector in the log has a negative size or offset");
  if (std::cmp_greater(vector.size_in_bytes, kLargestVectorMegabytes * kMegabyte))
    fail(ErrorCode::Unsupported, "A deletion vector is larger than {} MB", kLargestVectorMegabytes);
  // Without an offset the vector follows the file's version byte.
  VectorLocation location{{}, vector.offset.value_or(1), int64_t{vector.size_in_bytes} + 8};
  const std::string_view name = vector.path_or_inline;
  if (vector.storage_type == "p") {
    location.path = decode_path(name);
  } else if (vector.storage_type == "u" && name.size() >= kEncodedUuidLength) {
    const std::string_view folder = name.substr(0, name.size() - kEncodedUuidLength);
    location.path = fmt::format("{}{}deletion_vector_{}.bin", folder, folder.empty() ? "" : "/",
                                format_uuid(decode_z85(name.substr(folder.size()))));
  } else {
    fail(ErrorCode::Corrupt, "The deletion vector '{}' of type '{}' cannot be located", name,
         vector.storage_type);
  }
  return location;
}

struct DeletedRows::Bitmap {
  std::unique_ptr<roaring::api::roaring64_bitmap_t, void (*)(roaring::api::roaring64_bitmap_t*)>
      rows{nullptr, roaring::api::roaring64_bitmap_free};
};

DeletedRows::DeletedRows(const DeletionVector& vector, std::string_view stored)
    : bitmap_(std::make_unique<Bitmap>()) {
  using namespace roaring::api;
  const std::string payload = payload_of(vector, stored);
  if (payload.size() < 4 || little_endian_at(payload, 0) != kPortableMagic) {
    reject(vector, "its format is unknown");
  }
  auto& rows = bitmap_->rows;
  rows.reset(roaring64_bitmap_portable_deserialize_safe(&payload[4], payload.size() - 4));
  const char* reason = nullptr;
  if (!rows || !roaring64_bitmap_internal_validate(rows.get(), &reason)) {
    reject(vector, "its bitmap is not valid");
  }
  if (std::cmp_not_equal(roaring64_bitmap_get_cardinality(rows.get()), vector.cardinality)) {
    reject(vector, "it does not hold as many rows as the log says");
  }
}

DeletedRows::~DeletedRows() = default;

std::vector<uint32_t> DeletedRows::within(int64_t first, int64_t count) const {
  using namespace roaring::api;
  const auto* rows = bitmap_->rows.get();
  std::vector<uint64_t> positions(roaring64_bitmap_range_cardinality(rows, first, first + count));
  if (positions.empty()) return {};
  const std::unique_ptr<roaring64_iterator_t, void (*)(roaring64_iterator_t*)> iterator(
      roaring64_iterator_create(rows), roaring64_iterator_free);
  roaring64_iterator_move_equalorlarger(iterator.get(), first);
  roaring64_iterator_read(iterator.get(), positions.data(), positions.size());
  std::vector<uint32_t> result(positions.size());
  for (size_t i = 0; i < result.size(); ++i)
    result[i] = static_cast<uint32_t>(positions[i] - first);
  return result;
}

std::string new_vector_file() {
  std::string hex = new_uuid();
  std::erase(hex, '-');
  std::string id(kEncodedUuidLength, '0');
  for (size_t group = 0; group < 4; ++group) {
    uint32_t value = 0;
    std::from_chars(&hex[8 * group], &hex[8 * (group + 1)], value, 16);
    for (size_t digit = 5; digit-- > 0; value /= 85) id[(5 * group) + digit] = kZ85[value % 85];
  }
  return id;
}

DeletedRows::DeletedRows() : bitmap_(std::make_unique<Bitmap>()) {
  bitmap_->rows.reset(roaring::api::roaring64_bitmap_create());
}

int64_t DeletedRows::size() const {
  return static_cast<int64_t>(roaring::api::roaring64_bitmap_get_cardinality(bitmap_->rows.get()));
}

void DeletedRows::add(int64_t first, std::span<const uint32_t> rows) {
  roaring::api::roaring64_bulk_context_t context{};
  for (const uint32_t row : rows)
    roaring::api::roaring64_bitmap_add_bulk(bitmap_->rows.get(), &context, first + row);
}

DeletionVector DeletedRows::store(const std::string& file_id, std::string& content) {
  using namespace roaring::api;
  constexpr char kFileVersion = 1;
  const auto append = [&](uint32_t word) {
    content.append(reinterpret_cast<const char*>(&word), sizeof(word));
  };
  roaring64_bitmap_run_optimize(bitmap_->rows.get());
  const size_t bytes = 4 + roaring64_bitmap_portable_size_in_bytes(bitmap_->rows.get());
  if (content.empty()) content += kFileVersion;
  const size_t offset = content.size();
  if (!std::in_range<int32_t>(offset + bytes))
    fail(ErrorCode::Unsupported, "The deletion vectors exceed 2 GB");
  append(__builtin_bswap32(bytes));
  append(kPortableMagic);
  content.resize(offset + 4 + bytes);
  roaring64_bitmap_portable_serialize(bitmap_->rows.get(), &content[offset + 8]);
  append(__builtin_bswap32(libdeflate_crc32(0, &content[offset + 4], bytes)));
  return {"u", file_id, static_cast<int32_t>(offset), static_cast<int32_t>(bytes), size()};
}

}  // namespace deltaic
