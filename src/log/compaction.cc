#include "log/compaction.h"

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/fail.h"
#include "base/interrupt.h"
#include "protocol/features.h"

namespace deltaic {
namespace {

template <class Map, class Action>
void move_values(Map& from, std::vector<Action>& to) {
  for (auto& [key, action] : from) to.push_back(std::move(action));
}

}  // namespace

void compact_log(const Snapshot& snapshot, int64_t first, int64_t last) {
  require_understood(snapshot.definition().protocol);
  if (first < 0 || first >= last || last > snapshot.version()) {
    fail(ErrorCode::InvalidArgument,
         "A compaction covers two or more of the versions 0 to {}, and not {} to {}",
         snapshot.version(), first, last);
  }
  Actions net;
  std::map<std::string, AddFile> adds;
  std::map<std::string, RemoveFile> removes;
  std::map<std::string, AppTransaction> transactions;
  std::map<std::string, DomainMetadata> domains;
  for (int64_t version = first; version <= last; ++version) {
    check_interrupt();
    Actions commit = read_actions(*snapshot.store(), commit_path(version));
    if (!commit.protocols.empty()) net.protocols = {commit.protocols.back()};
    if (!commit.metadata.empty()) net.metadata = {commit.metadata.back()};
    for (const AppTransaction& entry : commit.transactions) transactions[entry.app_id] = entry;
    for (const DomainMetadata& entry : commit.domains) domains[entry.domain] = entry;
    for (RemoveFile& file : commit.removes) {
      const std::string key = file_key(file.path, file.deletion_vector);
      adds.erase(key);
      removes[key] = std::move(file);
    }
    for (AddFile& file : commit.adds) {
      const std::string key = file_key(file.path, file.deletion_vector);
      removes.erase(key);
      adds[key] = std::move(file);
    }
  }
  move_values(adds, net.adds);
  move_values(removes, net.removes);
  move_values(transactions, net.transactions);
  move_values(domains, net.domains);
  // A reader could not tell an empty file from a damaged one.
  if (const std::string text = serialize_actions(net); !text.empty())
    snapshot.store()->put_if_absent(compaction_path(first, last),
                                    std::array{arrow::Buffer::FromString(text)});
}

}  // namespace deltaic
