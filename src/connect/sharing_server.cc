#include "connect/sharing_server.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "connect/sealer.h"
#include "connect/sharing_hints.h"
#include "connect/sharing_lines.h"
#include "connect/sharing_listings.h"
#include "protocol/file_filter.h"

namespace deltaic {
namespace {

using enum SharingRequest::Kind;

constexpr size_t kLargestBody = 1 << 20;
constexpr size_t kPieceBytes = 64 << 10;

/// The positions of the items that the hints leave.
std::vector<size_t> needed_items(const Offer& offer, const SharingRequest& request) {
  const TableDefinition& table = offer.end->definition();
  const Predicate filter = hinted_filter(request, table.schema);
  FileFilter judge(table, filter);
  std::vector<size_t> needed;
  int64_t sure_rows = 0;
  for (size_t i = 0; i < offer.items.size() &&
                     (!request.limit_hint || request.is_range() || sure_rows < *request.limit_hint);
       ++i) {
    if (!request.is_range()) {
      const auto& file = std::get<AddFile>(offer.items[i].action);
      const auto verdict = judge.judge(file);
      if (verdict == FileFilter::Verdict::NoRows) continue;
      if (request.limit_hint && verdict == FileFilter::Verdict::AllRows)
        sure_rows += logged_row_count(file).value_or(0) -
                     (file.deletion_vector ? file.deletion_vector->cardinality : 0);
    }
    needed.push_back(i);
  }
  return needed;
}

/// Where the client reached the server, perhaps through a proxy.
std::string origin_of(const ServerRequest& request) {
  const auto host = request.headers.find("host");
  const auto is_fit = [](char c) {
    return is_letter(c) || is_digit(c) ||
           std::string_view(".-_:[]").find(c) != std::string_view::npos;
  };
  if (host == request.headers.end() || host->second.empty() ||
      !std::ranges::all_of(host->second, is_fit))
    fail(ErrorCode::InvalidArgument, "The request has no proper Host header");
  const auto scheme = request.headers.find("x-forwarded-proto");
  return (scheme != request.headers.end() && scheme->second == "https" ? "https://" : "http://") +
         host->second;
}

ServerResponse failure(int status, const char* code, const std::string& message) {
  return {.status = status,
          .body = to_json_texts(
              {{"errorCode", code},
               {"message", is_valid_utf8(message) ? message : escape_path(message)}})};
}

class SharingServer {
 public:
  SharingServer(const SharingConfig& config, const Settings& settings,
                std::function<void(const std::string&)> report)
      : config_(config), report_(std::move(report)) {
    for (const SharingConfig::Share& share : config.shares) {
      for (const SharingConfig::Schema& schema : share.schemas) {
        for (const SharingConfig::Table& table : schema.tables) {
          const std::string name = fmt::format("{}.{}.{}", share.name, schema.name, table.name);
          by_config_[&table] = &by_name_.try_emplace(name, name, table, settings).first->second;
        }
      }
    }
  }

  ServerResponse answer(const ServerRequest& raw) try {
    // A file's URL is its own permission.
    const bool is_for_file = raw.target.starts_with(config_.endpoint + "/files/");
    if (!is_for_file && !is_authorized(raw))
      return failure(401, "UNAUTHENTICATED", "The bearer token is missing or wrong");
    SharingRequest request = parse_sharing_request(raw, config_.endpoint);
    if (request.kind == File) return answer_file(request.file_token);
    if (request.table.empty()) return {.body = list_names(config_, request)};
    OfferedTable& table = *by_config_.at(&find_table(config_, request));
    table.require_allowed(request);
    if (request.kind == Version)
      return {.headers = {{"delta-table-version", std::to_string(table.version(request))}}};
    return answer_lines(table, std::move(request), origin_of(raw));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::TableNotFound)
      return failure(404, "RESOURCE_DOES_NOT_EXIST", error.what());
    if (error.code() == ErrorCode::Forbidden)
      return failure(403, "PERMISSION_DENIED", error.what());
    if (error.code() == ErrorCode::InvalidArgument || error.code() == ErrorCode::VersionNotFound ||
        error.code() == ErrorCode::SchemaMismatch)
      return failure(400, "INVALID_PARAMETER_VALUE", error.what());
    return own_failure(error);
  } catch (const std::exception& error) {
    return own_failure(error);
  }

 private:
  [[nodiscard]] ServerResponse own_failure(const std::exception& error) const {
    report_(error.what());
    return failure(500, "INTERNAL_ERROR", "The table cannot be read. The server's log says why");
  }

  [[nodiscard]] bool is_authorized(const ServerRequest& request) const {
    constexpr std::string_view kScheme = "bearer ";
    const auto given = request.headers.find("authorization");
    return given != request.headers.end() && to_lower(given->second).starts_with(kScheme) &&
           sealer_.are_equal(trim(std::string_view(given->second).substr(kScheme.size())),
                             config_.token);
  }

  [[nodiscard]] SignedUrl sign(const OfferedTable& table, const std::string& path,
                               const std::string& origin) const {
    if (auto direct = presign(table.store(), path, config_.url_seconds)) return *std::move(direct);
    const int64_t until = now_millis() + (config_.url_seconds * 1000);
    const std::string token = sealer_.seal(
        "file", {{"table", to_json_string(table.name)}, {"path", to_json_string(path)}}, until);
    // Delta Kernel fetches a URL as it is only if it looks signed, as it does with Azure's `sp`.
    return {fmt::format("{}{}/files/{}?sp=r", origin, config_.endpoint, token), until};
  }

  [[nodiscard]] ServerResponse answer_file(const std::string& token) const {
    const auto content = sealer_.open("file", token);
    if (!content) fail(ErrorCode::Forbidden, "The URL has expired, or is not one of this server's");
    auto file = by_name_.at(member_text(*content, "table").value_or(""))
                    .open(member_text(*content, "path").value_or(""));
    if (!file) fail(ErrorCode::TableNotFound, "The file is gone");
    return {.type = "application/octet-stream", .file = std::move(file)};
  }

  /// What a page's token is good for: the same question about the same table.
  static std::string page_purpose(const OfferedTable& table, const SharingRequest& request) {
    return fmt::format("page {} {} {} {} {} {} {} {}", table.name, static_cast<int>(request.kind),
                       request.is_range(), request.wants_earlier_metadata,
                       request.wants_earlier_protocols, request.limit_hint.value_or(-1),
                       to_json_list(request.sql_hints), request.json_hint.value_or(""));
  }

  /// Makes the request name the versions that its token was given for. Returns the first item's
  /// position.
  size_t resume(SharingRequest& request, const std::string& purpose,
                const std::string& token) const {
    const auto content = sealer_.open(purpose, token);
    if (!content)
      fail(ErrorCode::InvalidArgument, "The token has expired, or is for another request");
    if (request.is_range()) {
      request.range = {member_integer(*content, "first"), member_integer(*content, "last")};
    } else {
      request.time.reset();
      request.version = member_integer(*content, "last");
    }
    return member_integer(*content, "next").value_or(0);
  }

  [[nodiscard]] std::string token_for(const std::string& purpose, const Offer& offer, size_t next,
                                      int64_t life_millis) const {
    return to_json_string(sealer_.seal(purpose,
                                       {{"first", std::to_string(offer.first_version)},
                                        {"last", std::to_string(offer.end->version())},
                                        {"next", std::to_string(next)}},
                                       now_millis() + life_millis));
  }

  ServerResponse answer_lines(OfferedTable& table, SharingRequest request,
                              const std::string& origin) const {
    const std::string paging = page_purpose(table, request);
    const std::string refreshing = "refresh " + table.name;
    size_t first = 0;
    if (!request.refresh_token.empty()) resume(request, refreshing, request.refresh_token);
    if (!request.page_token.empty()) first = resume(request, paging, request.page_token);
    const auto offer = table.offer(request);
    SharingLines lines(request, offer, [this, &table, origin](const std::string& path) {
      return sign(table, path, origin);
    });

    std::vector<size_t> items = needed_items(*offer, request);
    items.erase(items.begin(),
                items.begin() + static_cast<ptrdiff_t>(std::min(first, items.size())));
    const bool is_paged = request.page_size || !request.page_token.empty();
    const auto most = static_cast<size_t>(std::min(
        request.page_size.value_or(config_.most_files_per_page), config_.most_files_per_page));
    JsonMembers tokens;
    if (is_paged && items.size() > most) {
      items.resize(most);
      tokens["nextPageToken"] = token_for(paging, *offer, first + most, config_.page_token_millis);
    }
    if (request.wants_refresh_token)
      tokens["refreshToken"] = token_for(refreshing, *offer, 0, config_.refresh_token_millis);

    const bool is_promised = request.capabilities.wants_last_line;
    ServerResponse response{
        .headers = {{"delta-table-version", std::to_string(offer->first_version)},
                    {"delta-sharing-capabilities",
                     fmt::format("responseformat={}{}", lines.format(),
                                 is_promised ? ";includeendstreamaction=true" : "")}},
        .type = "application/x-ndjson; charset=utf-8",
        .body = lines.head()};
    if (!request.id_scheme.empty()) response.headers["fileidhash"] = request.id_scheme;
    const bool has_last_line =
        is_promised || (request.kind != Metadata && (is_paged || request.wants_refresh_token));
    stream(std::move(lines), std::move(items), has_last_line ? std::optional(tokens) : std::nullopt,
           response);
    return response;
  }

  /// A short answer goes whole, and a long one is spelled while it is sent.
  void stream(SharingLines lines, std::vector<size_t> items, std::optional<JsonMembers> last_line,
              ServerResponse& response) const {
    auto piece = [this, lines = std::move(lines), items = std::move(items),
                  last_line = std::move(last_line), next = size_t{0}]() mutable {
      std::string text;
      try {
        while (next < items.size() && text.size() < kPieceBytes) lines.append(items[next++], text);
      } catch (const Error& error) {
        report_(error.what());
        fail(ErrorCode::Storage, "An answer was broken off");
      }
      if (next == items.size() && last_line)
        text += lines.last_line(*std::exchange(last_line, std::nullopt));
      return text;
    };
    const std::string start = piece();
    response.body += start;
    if (start.size() >= kPieceBytes) response.rest = std::move(piece);
  }

  const SharingConfig& config_;
  std::function<void(const std::string&)> report_;
  Sealer sealer_;
  std::map<std::string, OfferedTable> by_name_;
  std::map<const SharingConfig::Table*, OfferedTable*> by_config_;
};

}  // namespace

void serve_shares(const SharingConfig& config, const Settings& settings,
                  const std::function<void(const std::string&)>& report,
                  const std::function<bool()>& should_stop) {
  SharingServer server(config, settings, report);
  const std::string host =
      config.host.find(':') == std::string::npos ? config.host : '[' + config.host + ']';
  serve_http({.host = config.host,
              .port = config.port,
              .largest_body = kLargestBody,
              .answer = [&](const ServerRequest& request) { return server.answer(request); },
              .on_listening =
                  [&](int port) {
                    report(fmt::format("Sharing at http://{}:{}{}", host, port, config.endpoint));
                  },
              .should_stop = should_stop});
}

}  // namespace deltaic
