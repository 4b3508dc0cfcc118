#include "engine/duckdb_loader.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

#include "base/fail.h"
#include "base/process.h"

// The static flavour declares the table without redirecting each name to it.
#define DUCKDB_BUILD_STATIC_EXTENSION
#define DUCKDB_V2_API_ALLOW_UNSTABLE 1
#include <duckdb_extension_v2.h>

[[gnu::visibility("hidden")]] duckdb_ext_api_v2 duckdb_ext_api = {};

namespace deltaic {
namespace {

std::function<std::string()>& locator() {
  static std::function<std::string()> locate = [] { return "libduckdb.so"; };
  return locate;
}

struct Loading {
  std::mutex mutex;
};

DUCKDB_V2_ERROR (*parse_sql_of_2_0_0)(duckdb_v2_connection_handle, const char*,
                                      duckdb_v2_statement_iterator_handle*,
                                      duckdb_v2_error_info_handle*);

/// DuckDB's second C API is not frozen, and a changed signature would crash. So only versions whose
/// headers were compared are accepted.
void adapt_to_version(void* library, const std::string& path) {
  duckdb_v2_str text{};
  if (duckdb_ext_api.duckdb_v2_library_version != nullptr)
    duckdb_ext_api.duckdb_v2_library_version(&text, nullptr);
  const std::string_view version(text.ptr, text.len);
  if (version == "v2.0.0") {
    parse_sql_of_2_0_0 =
        reinterpret_cast<decltype(parse_sql_of_2_0_0)>(dlsym(library, "duckdb_v2_parse_sql"));
    duckdb_ext_api.duckdb_v2_parse_sql = [](auto connection, const char* sql, bool, auto statements,
                                            auto error) {
      return parse_sql_of_2_0_0(connection, sql, statements, error);
    };
  } else if (version != "v2.0.1") {
    fail(ErrorCode::Unsupported, "SQL needs DuckDB 2.0.0 or 2.0.1, and {} is {}", path,
         version.empty() ? "earlier" : version);
  }
}

}  // namespace

void set_duckdb_locator(std::function<std::string()> locate) { locator() = std::move(locate); }

void load_duckdb() {
  static std::atomic<bool> loaded = false;
  if (loaded) return;
  const char* chosen = std::getenv("DELTAIC_DUCKDB");
  const std::string path = chosen != nullptr ? chosen : locator()();
  const std::scoped_lock lock(per_process<Loading>().mutex);
  if (loaded) return;
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    fail(ErrorCode::Unsupported,
         "SQL needs DuckDB 2, which cannot be loaded: {}. DELTAIC_DUCKDB can name its library",
         dlerror());
  }
#define DELTAIC_DUCKDB_FUNCTION(name) \
  duckdb_ext_api.name = reinterpret_cast<decltype(duckdb_ext_api.name)>(dlsym(library, #name));
#include <duckdb_functions.inc>
  adapt_to_version(library, path);
  loaded = true;
}

}  // namespace deltaic
