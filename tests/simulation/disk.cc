#include "disk.h"

#include <array>

#include "base/fail.h"

namespace deltaic::simulation {
namespace {

/// Pauses range evenly over the powers of two up to this, in milliseconds.
constexpr int64_t kLongestPauseBits = 15;

/// Races and faults matter most where something changes.
constexpr std::array kLikelihoodByCall = {1, 2, 12};

constexpr int64_t kMostCalls = 100'000;

std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/')); }

int64_t scaled(int64_t calls, Disk::Call kind) {
  return calls == 0 ? 0 : 1 + (calls / kLikelihoodByCall[static_cast<size_t>(kind)]);
}

}  // namespace

Disk::Disk(Scheduler& scheduler, Model& model)
    : scheduler_(scheduler),
      dice_(scheduler.dice()),
      model_(model),
      is_remote_(dice_.one_in(2)),
      skew_(dice_.between(-kMostSkew, kMostSkew)),
      calls_per_pause_(dice_.pick({4, 12, 40})),
      calls_per_fault_(dice_.pick({0, 60, 150, 400})) {
  scheduler_.trace("{}, with a fault in {} calls", is_remote_ ? "object store" : "local disk",
                   calls_per_fault_);
}

Disk::Fault Disk::draw_fault(Call kind) {
  if (++calls_ > kMostCalls) {
    model_.report("The processes never finish");
    return Fault::Kill;
  }
  if (!dice_.one_in(scaled(calls_per_fault_, kind))) return Fault::None;
  return dice_.pick({Fault::Refusal, Fault::Refusal, Fault::LostAnswer, Fault::LostAnswer,
                     Fault::Kill, Fault::KillAfter, Fault::PowerFailure});
}

void Disk::call(Call kind, std::string_view verb, const std::string& path,
                const std::function<void()>& work) {
  Process* process = scheduler_.current();
  if (process == nullptr) return work();
  if (!process->is_killed && dice_.one_in(scaled(calls_per_pause_, kind)))
    scheduler_.pause(dice_.below(int64_t{2} << dice_.below(kLongestPauseBits)));
  if (process->is_killed) fail(ErrorCode::Storage, "Killed");
  if (!late_requests_.empty() && dice_.one_in(10)) deliver_late_request();

  constexpr std::array kNotes = {"",         ": refused",           ": answer lost",
                                 ": killed", ": done, then killed", ": power failure"};
  const Fault fault = draw_fault(kind);
  scheduler_.trace("  {} {}{}", verb, path, kNotes[static_cast<size_t>(fault)]);
  if (fault == Fault::None || fault == Fault::LostAnswer || fault == Fault::KillAfter) work();
  if (fault == Fault::None) return;
  model_.count("faults");
  process->met_fault = true;
  process->is_killed = fault == Fault::Kill || fault == Fault::KillAfter;
  if (fault == Fault::PowerFailure) fail_power();
  fail(fault == Fault::LostAnswer && kind == Call::AtomicCreate ? ErrorCode::CommitUnknown
                                                                : ErrorCode::Storage,
       "A fault struck {}", path);
}

std::optional<Disk::File> Disk::find(const std::string& path) const {
  const auto found = files_.find(path);
  return found == files_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<FileInfo> Disk::stat_folder(const std::string& folder) {
  std::optional<FileInfo> info;
  call(Call::Read, "stat", folder, [&] {
    if (const auto found = folder_times_.find(folder_of(folder)); found != folder_times_.end())
      info = {0, found->second};
  });
  model_.count("folder times read");
  return info;
}

std::map<std::string, FolderEntry> Disk::entries(const std::string& folder) const {
  const std::string prefix = folder.ends_with('/') ? folder : folder + '/';
  std::map<std::string, FolderEntry> found;
  for (auto file = files_.lower_bound(prefix);
       file != files_.end() && file->first.starts_with(prefix); ++file) {
    const size_t slash = file->first.find('/', prefix.size());
    const std::string name = file->first.substr(prefix.size(), slash - prefix.size());
    found[name] = {name, slash != std::string::npos, file->second.info()};
  }
  return found;
}

std::vector<FolderEntry> Disk::list(const std::string& folder) {
  std::map<std::string, FolderEntry> first;
  std::map<std::string, FolderEntry> last;
  call(Call::Read, "list", folder, [&] { first = entries(folder); });
  if (scheduler_.current() != nullptr && dice_.one_in(4)) {
    call(Call::Read, "go on listing", folder, [&] { last = entries(folder); });
    std::erase_if(first, [&](auto& old) { return !last.contains(old.first) && dice_.one_in(2); });
    std::erase_if(last, [&](auto&) { return dice_.one_in(2); });
    first.merge(last);
  }
  std::vector<FolderEntry> listed;
  for (auto& [name, entry] : first) listed.push_back(std::move(entry));
  return listed;
}

bool Disk::create_if_absent(const std::string& path, const BufferPtr& content) {
  bool is_created = false;
  bool is_late = false;
  try {
    call(Call::AtomicCreate, "create atomically", path, [&] {
      is_created = !files_.contains(path);
      if (!is_created) return;
      write(path, content);
      sync(path);
    });
  } catch (const Error& error) {
    if (!is_remote_ || dice_.one_in(2)) throw;
    // A client's own repeat of the request finds the file there.
    if (error.code() == ErrorCode::CommitUnknown) return false;
    is_late = !is_created;
    if (!is_late) throw;
  }
  if (!is_late) return is_created;
  scheduler_.trace("  the request is still on its way");
  late_requests_.push_back({path, content, scheduler_.current()->request});
  fail(ErrorCode::CommitUnknown, "No answer came for {}", path);
}

void Disk::deliver_late_request() {
  const LateRequest late = std::move(late_requests_.back());
  late_requests_.pop_back();
  scheduler_.trace("  a late request for {} arrives", late.path);
  if (!files_.contains(late.path)) store(late.path, late.content, late.author);
}

int64_t Disk::touch_folder_of(const std::string& path) {
  return folder_times_[std::string(folder_of(path))] = scheduler_.true_time() + skew_;
}

void Disk::store(const std::string& path, BufferPtr content, Request* author) {
  const int64_t time = touch_folder_of(path);
  files_[path] = {std::move(content), is_remote_ ? time - (time % 1000) : time};
  model_.note_written(path, author);
}

void Disk::write(const std::string& path, BufferPtr content) {
  store(path, std::move(content), scheduler_.current()->request);
  unsynced_removals_.erase(path);
  if (!is_remote_) unsynced_files_.try_emplace(path, false);
}

void Disk::remove(const std::string& path) {
  auto file = files_.extract(path);
  if (!file) return;
  touch_folder_of(path);
  model_.note_removed(path);
  if (unsynced_files_.erase(path) == 0 && !is_remote_)
    unsynced_removals_[path] = std::move(file.mapped());
}

void Disk::sync(const std::string& path) {
  unsynced_files_.erase(path);
  const auto is_beside = [&](const auto& other) {
    return folder_of(other.first) == folder_of(path);
  };
  for (auto& file : unsynced_files_) file.second |= is_beside(file);
  std::erase_if(unsynced_removals_, is_beside);
}

void Disk::fail_power() {
  scheduler_.kill_all();
  model_.note_power_failure();
  for (const auto& [path, has_name] : std::exchange(unsynced_files_, {})) {
    if (!has_name && dice_.one_in(2)) {
      files_.erase(path);
    } else if (!dice_.one_in(4)) {
      files_[path].content = arrow::Buffer::FromString("");
    }
  }
  for (auto& [path, file] : std::exchange(unsynced_removals_, {})) {
    if (dice_.one_in(2)) files_[path] = std::move(file);
  }
}

void Disk::settle() {
  while (!late_requests_.empty()) deliver_late_request();
  if (dice_.one_in(2)) {
    scheduler_.trace("power failure");
    fail_power();
  }
  unsynced_files_.clear();
  unsynced_removals_.clear();
}

}  // namespace deltaic::simulation
