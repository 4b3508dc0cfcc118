#include <arrow/record_batch.h>

#include "base/url.h"
#include "connect/avro.h"
#include "connect/delta_url.h"
#include "connect/json_rows.h"
#include "connect/sharing_hints.h"
#include "connect/transforms.h"
#include "storage/options.h"
#include "targets.h"

namespace deltaic::fuzz {
namespace {

void make_row(std::string_view json) {
  JsonRows rows(every_type(), {.ignores_unknown_keys = true});
  rows.add_object(json);
  require(rows.finish()->ValidateFull().ok(), "a message makes valid Arrow");
}

}  // namespace

/// A location with options in its query. Nothing is opened.
void urls(std::string_view input) {
  const std::string text(input);
  redact_sql(text);
  accepts([&] { const DeltaUrl parts(text); });
  const Url url = parse_url(text);
  require(parse_query(format_query(url.query)) == url.query, "a query reads back");
  require(parse_url(url.origin() + url.path).host == url.host, "a host reads back");
  const std::string hidden =
      redact_urls(url.scheme + "://me:secret\x01@" + escape_component(url.host) + url.path);
  require(hidden.find("://me:secret\x01") > url.scheme.size(), "a password is hidden");
  with_query_of(text, {});
  const auto vendor = static_cast<Vendor>(url.host.size() % (static_cast<int>(Vendor::Unity) + 1));
  const StorageOptions options(vendor, {}, url.query);
  std::ignore = options.endpoint("endpoint");
  std::ignore = options.http();
  std::ignore = options.identity();
}

/// A line with a transform, and then the message.
void transforms(std::string_view input) {
  const Transforms steps({std::string(take_line(input))}, "topic");
  const std::string result = steps.apply(input, {});
  accepts([&] { require(JsonTree::parse(result).json() == result, "the result reads back"); });
  accepts([&] { make_row(result); });
}

/// A line with a schema, and then a record. Without a schema it is a container.
void avro(std::string_view input) {
  static const DataType kRow{.id = TypeId::Struct, .children = every_type()};
  const std::string_view text = take_line(input);
  if (text.empty()) return make_row(avro_container_to_json(input, kRow));
  const AvroSchema schema(text);
  std::ignore = schema.fingerprint();
  make_row(schema.to_json(input, kRow));
}

/// A line each of method, target and capabilities, and then the body.
void sharing_requests(std::string_view input) {
  ServerRequest given{std::string(take_line(input)), std::string(take_line(input))};
  given.headers["delta-sharing-capabilities"] = take_line(input);
  given.body = input;
  const SharingRequest request = parse_sharing_request(given, "/sharing");
  require(request.version.value_or(0) >= 0 && request.page_size.value_or(0) >= 0,
          "no count is negative");
  Predicate filter;
  require(accepts([&] { filter = hinted_filter(request, every_type()); }), "a hint is no error");
  const Bounds unknown;
  may_match(filter.not_true(), [&](const ColumnPath&) -> const Bounds& { return unknown; });
}

}  // namespace deltaic::fuzz
