#include "ops/vacuum_record.h"

#include "base/calendar.h"
#include "base/interrupt.h"
#include "base/json.h"

namespace deltaic {

std::optional<int64_t> running_vacuum(const Snapshot& snapshot) {
  const Store& store = *snapshot.store();
  const int64_t yesterday = now_millis() - (kMicrosPerDay / kMicrosPerMilli);
  int ended = 0;
  for (int64_t version = snapshot.version(); version > 0; --version) {
    check_interrupt();
    const std::string path = commit_path(version);
    if (store.stat(path).value_or(FileInfo()).modified_millis < yesterday) break;
    const auto info = parse_json_object(read_actions(store, path).commit_info.value_or(""));
    const auto operation = member_text(info.value_or(JsonMembers()), "operation");
    if (operation == kVacuumEnd) ++ended;
    if (operation == kVacuumStart && --ended < 0) return version;
  }
  return std::nullopt;
}

}  // namespace deltaic
