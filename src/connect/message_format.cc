#include "connect/message_format.h"

#include <arrow/io/compressed.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>
#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <numeric>
#include <optional>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "net/http.h"
#include "storage/credentials.h"

namespace deltaic {
namespace {

constexpr size_t kRegistryHeaderBytes = 5;
constexpr size_t kSingleObjectHeaderBytes = 10;
constexpr int64_t kLargestMessageBytes = 64 << 20;
constexpr int64_t kInflatedStepBytes = 16 << 10;

bool is_registry(const std::optional<std::string>& source) {
  return source && is_remote_url(*source);
}

std::string gunzip(std::string_view bytes) {
  static const auto kCodec = unwrap(arrow::util::Codec::Create(arrow::Compression::GZIP));
  const auto stream = unwrap(arrow::io::CompressedInputStream::Make(
      kCodec.get(),
      std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes))));
  std::string text;
  for (BufferPtr part; (part = unwrap(stream->Read(kInflatedStepBytes)))->size() > 0;
       text += view_of(*part)) {
    if (std::ssize(text) >= kLargestMessageBytes)
      fail(ErrorCode::InvalidInput, "It unpacks to more than 64 MB");
  }
  return text;
}

std::unique_ptr<AvroSchema> read_schema(const std::string& path) {
  const auto text = try_read_text(path);
  if (!text) fail(ErrorCode::InvalidArgument, "Cannot read the Avro schema {}", path);
  return std::make_unique<AvroSchema>(without_byte_order_mark(*text));
}

}  // namespace

MessageFormat::MessageFormat(const IngestOptions& options) : options_(options) {
  if (options.avro && !options.avro->empty() && !is_registry(options.avro))
    schemas_[0] = read_schema(*options.avro);
  if (!options.single_object_avro) return;
  std::vector<std::filesystem::path> paths = {*options.single_object_avro};
  if (std::filesystem::is_directory(paths[0])) {
    paths.assign(std::filesystem::directory_iterator(paths[0]), {});
    std::erase_if(paths, [](const auto& path) {
      return path.filename().native().starts_with('.') || !is_regular_file(path);
    });
  }
  for (const std::filesystem::path& path : paths) {
    auto schema = read_schema(path);
    const uint64_t fingerprint = schema->fingerprint();
    schemas_[fingerprint] = std::move(schema);
  }
}

std::string_view MessageFormat::to_json(std::string_view payload, const DataType& row,
                                        std::string& room) {
  if (options_.decompresses_gzip) payload = room = gunzip(payload);
  if (is_registry(options_.json) || is_registry(options_.avro)) {
    if (payload.size() < kRegistryHeaderBytes || payload[0] != 0)
      fail(ErrorCode::InvalidInput, "It does not start with a schema's id");
    const std::string_view body = payload.substr(kRegistryHeaderBytes);
    return options_.json
               ? body
               : room = registered(payload.substr(1, kRegistryHeaderBytes - 1)).to_json(body, row);
  }
  if (options_.avro)
    return room = schemas_.empty() ? avro_container_to_json(payload, row)
                                   : schemas_[0]->to_json(payload, row);
  if (!options_.single_object_avro) return without_byte_order_mark(payload);
  if (payload.size() < kSingleObjectHeaderBytes || !payload.starts_with("\xC3\x01"))
    fail(ErrorCode::InvalidInput, "It is not in Avro's single-object encoding");
  uint64_t fingerprint = 0;
  std::memcpy(&fingerprint, &payload[2], sizeof(fingerprint));
  if (!schemas_.contains(fingerprint))
    fail(ErrorCode::InvalidInput, "No schema has its fingerprint {:016x}", fingerprint);
  return room = schemas_[fingerprint]->to_json(payload.substr(kSingleObjectHeaderBytes), row);
}

const AvroSchema& MessageFormat::registered(std::string_view header) {
  const uint64_t id = std::accumulate(
      header.begin(), header.end(), uint64_t{0},
      [](uint64_t high, char byte) { return (high << 8U) | static_cast<uint8_t>(byte); });
  if (schemas_.contains(id)) return *schemas_[id];
  const Url url = parse_url(options_.avro.value_or(""));
  HttpRequest request{.url =
                          fmt::format("{}{}/schemas/ids/{}", url.origin(),
                                      url.path.substr(0, url.path.find_last_not_of('/') + 1), id)};
  if (!url.user.empty())
    request.headers["authorization"] = basic_authorization(url.user, url.password);
  const HttpResponse response = send(request, {});
  // Any other 404 means a wrong URL, which is not the message's fault.
  constexpr int64_t kUnknownSchema = 40403;
  if (response.json()["error_code"].integer() == kUnknownSchema)
    fail(ErrorCode::InvalidInput, "The registry has no schema {}", id);
  const JsonValue answer = require_ok(response, "get " + request.url).json();
  // Neither is the message's fault, so they must not get it skipped.
  if (!answer["schema"]) fail(ErrorCode::Storage, "{} gave no schema", request.url);
  if (!answer["references"].items().empty())
    fail(ErrorCode::Unsupported, "The schema {} refers to others, which Deltaic does not fetch",
         request.url);
  auto schema = std::make_unique<AvroSchema>(answer["schema"].text());
  return *(schemas_[id] = std::move(schema));
}

}  // namespace deltaic
