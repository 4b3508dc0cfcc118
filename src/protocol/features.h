#pragma once

// The one table of features. The checks, their messages and the manual's matrix all come from it.

#include <span>
#include <string_view>

#include "deltaic/actions.h"
#include "deltaic/schema.h"

namespace deltaic {

constexpr auto kCatalogManaged = "catalogManaged";

struct Feature {
  enum class Support : uint8_t {
    Write,
    Read,
    None,
  };

  std::string_view name;
  Support support;
  bool binds_readers = false;
  int legacy_writer_version = 0;  ///< The version that implies it, or 0 if it must be listed.
  bool (*is_used)(const Properties&, const Schema&) = nullptr;
  const char* switch_key = nullptr;  ///< The property that turns it on.
};

/// Null if it is unknown. The case does not matter.
const Feature* find_feature(std::string_view name);

bool is_used(const Feature& feature, const Properties& properties, const Schema& schema);

/// Whether the protocol lists or implies the feature. That does not mean it is enabled.
bool supports(const Protocol& protocol, std::string_view feature);

void require_readable(const Protocol& protocol);

/// Throws if the protocol has a feature whose state in the log Deltaic might damage.
void require_understood(const Protocol& protocol);

void require_writable(const Protocol& protocol, const Properties& properties);

/// The lowest protocol, not below `current`, for such a table. Removes the properties that ask
/// for versions and features, which are requests and never stored.
Protocol required_protocol(const Protocol& current, Properties& properties, const Schema& schema);

/// The lowest protocol with the other features.
Protocol without_feature(const Protocol& protocol, std::string_view feature);

/// The features that the protocol lists or implies, sorted.
std::vector<std::string> feature_names(Protocol protocol);

}  // namespace deltaic
