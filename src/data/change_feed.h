#pragma once

#include <memory>

#include "data/source.h"
#include "deltaic/changes.h"
#include "log/snapshot.h"

namespace deltaic {

/// The rows that some commits inserted, deleted and updated, in the order of the commits. They have
/// the table's columns at the last of those, then _change_type, _commit_version and
/// _commit_timestamp.
SourcePtr open_change_feed(const std::shared_ptr<Store>& store, const FeedRange& range,
                           const Settings& settings);

}  // namespace deltaic
