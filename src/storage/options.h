#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "storage/credentials.h"

namespace deltaic {

enum class Vendor : uint8_t { Aws, Azure, Google, Hdfs, LakeFs, Web, Unity };

/// Whose store a URL's scheme means, if anyone's.
std::optional<Vendor> vendor_of(std::string_view scheme);

using GivenOptions = std::map<std::string, std::string>;

/// The options that concern one vendor, under their plain names: `region` for AWS_REGION.
class StorageOptions {
 public:
  /// The query comes before `given`, and that before the environment. If either has a credential,
  /// none is taken from a later place, so that two sets never mix.
  StorageOptions(Vendor vendor, const GivenOptions& given, const Fields& query = {});

  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] std::string get(const std::string& name, std::string_view fallback = "") const;
  [[nodiscard]] bool flag(const std::string& name, bool fallback = false) const;

  /// A URL without its final slash.
  [[nodiscard]] std::string endpoint(const std::string& name, std::string_view fallback = "") const;

  [[nodiscard]] HttpOptions http() const;

  /// Equal for options that lead to the same credentials.
  [[nodiscard]] std::string identity() const;

  /// From a catalog, in place of any that the options lead to.
  std::optional<Credentials> vended;

 private:
  Vendor vendor_;
  std::map<std::string, std::string> values_;
};

/// Throws for a name that no vendor has, and suggests the right one.
void require_known_options(const GivenOptions& given);

/// The options, with those of a location's query in place of the ones that they outrank.
GivenOptions with_query_of(std::string_view location, GivenOptions given);

}  // namespace deltaic
