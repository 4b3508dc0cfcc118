#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "net/http.h"

namespace deltaic {

/// The cluster and the table that a URL such as crate://user:password@host:4200/schema/table names.
class CrateClient {
 public:
  /// An empty URL means CRATEDB_CLUSTER_URL, or else localhost.
  explicit CrateClient(std::string url, const std::string& own_schema = {},
                       const std::string& own_table = {});

  /// Another table of the schema, or by default the URL's, quoted for SQL.
  [[nodiscard]] std::string quoted(const std::string& name = {}) const;

  /// `more` is further members of the request, such as `args`. A refusal is an answer too.
  /// Unless `may_repeat`, a request that may have arrived is not sent again, and is
  /// `CommitUnknown`.
  [[nodiscard]] HttpResponse send(const std::string& statement, JsonMembers more, bool may_repeat,
                                  HttpConnection* connection = nullptr) const;

  /// Runs a statement once, and throws if it is refused.
  JsonValue run(const std::string& statement, JsonMembers more = {}) const;

  /// Runs a statement that can be repeated. Nothing if its table does not exist.
  std::optional<JsonValue> try_run(const std::string& statement, JsonMembers more = {}) const;

  std::string schema;
  std::string table;
  std::string if_exists = "fail";
  std::optional<int64_t> batch_size;

 private:
  std::string url_;
  std::string authorization_;
  HttpOptions http_;
};

/// The value of a `batch-size` option.
int64_t parse_batch_size(const std::string& text);

constexpr int64_t kUsualBatchSize = 75'000;

}  // namespace deltaic
