#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/process.h"
#include "base/text.h"
#include "storage/bucket.h"

namespace deltaic {
namespace {

/// A hidden branch, which goes with the object.
class Branch {
 public:
  using Api = std::function<HttpResponse(HttpRequest)>;

  Branch(Api api, const std::string& source)
      : api_(std::move(api)), name_("deltaic-" + new_uuid()) {
    const HttpResponse response = post(
        "/branches",
        {{"name", to_json_string(name_)}, {"source", to_json_string(source)}, {"hidden", "true"}});
    // The name is taken only by an attempt whose answer was lost.
    if (response.status != 409) require_ok(response, "branch off from " + source);
  }

  ~Branch() {
    try {
      if (!is_inherited())
        api_({.method = "DELETE", .url = "/branches/" + name_, .kind = HttpRequest::Kind::CleanUp});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // A hidden branch that is left over harms no reader or writer.
    }
  }

  Branch(const Branch&) = delete;
  Branch& operator=(const Branch&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_inherited() const { return process_.forked(); }

  /// Where a key of the table's branch is on this one.
  [[nodiscard]] std::string place(const std::string& key) const {
    return name_ + key.substr(key.find('/'));
  }

  void commit(const std::string& message) const {
    require_ok(post("/branches/" + name_ + "/commits",
                    {{"message", to_json_string(message)}, {"allow_empty", "true"}}),
               "commit to lakeFS");
  }

  /// Returns false on a conflict.
  bool merge_into(const std::string& target, const std::string& message, Bucket::Put mode) const {
    JsonMembers body = {
        {"message", to_json_string(message)}, {"squash_merge", "true"}, {"allow_empty", "true"}};
    if (mode != Bucket::Put::IfAbsent) body["strategy"] = R"("source-wins")";
    const HttpResponse response = post(
        fmt::format("/refs/{}/merge/{}", name_, escape_component(target)), body, kind_of(mode));
    return response.status != 409 && require_ok(response, "merge into the branch " + target).ok();
  }

 private:
  HttpResponse post(const std::string& path, const JsonMembers& body,
                    HttpRequest::Kind kind = {}) const {
    HttpRequest request{.method = "POST", .url = path, .kind = kind};
    request.set_body(to_json_object(body));
    // The branch is locked while another writer merges.
    request.should_retry = [](const HttpResponse& answer) { return answer.status == 423; };
    return api_(std::move(request));
  }

  Api api_;
  std::string name_;
  ProcessTag process_;
};

/// A repository, whose keys start with a branch. Nothing is written to that branch directly, since
/// uncommitted changes there would stop everyone's merges. New files wait on a hidden branch, and
/// arrive in the merge that brings the log entry.
class Repository final : public Bucket {
 public:
  Repository(const Url& url, const StorageOptions& options) : Bucket(url.origin()) {
    for (const char* name : {"endpoint", "access_key_id", "secret_access_key"}) {
      if (!options.has(name)) fail(ErrorCode::InvalidArgument, "lakeFS needs the option {}", name);
    }
    if (url.path.find('/', 1) == std::string::npos)
      fail(ErrorCode::InvalidArgument, "A lakeFS URL is lakefs://repository/branch/path");
    gateway_ = open_s3(url, options);
    api_ = [base = fmt::format("{}/api/v1/repositories/{}", options.endpoint("endpoint"), url.host),
            authorization =
                basic_authorization(options.get("access_key_id"), options.get("secret_access_key")),
            http = options.http()](HttpRequest request) {
      request.url.insert(0, base);
      request.headers["authorization"] = authorization;
      return send(request, http);
    };
  }

  std::optional<Download> get(const std::string& key, std::optional<ByteRange> range) override {
    const auto work = holder_of(key);
    return gateway_->get(work ? work->branch.place(key) : key, range);
  }

  std::optional<FileInfo> stat(const std::string& key) override {
    const auto work = holder_of(key);
    return gateway_->stat(work ? work->branch.place(key) : key);
  }

  std::vector<FolderEntry> list(const std::string& folder, const std::string& from,
                                bool is_deep) override {
    return gateway_->list(folder, from, is_deep);
  }

  bool put(const std::string& key, std::span<const BufferPtr> parts, Put mode) override {
    // A hint is not worth a commit in the repository's history.
    if (mode == Put::Hint) return true;
    if (mode == Put::Fresh) {
      const auto work = work_for(key);
      gateway_->put(work->branch.place(key), parts, mode);
      note(work, key);
      return true;
    }
    const auto [work, carried] = files_to_carry();
    const std::string message = "Write " + key.substr(key.find('/') + 1);
    if (work) work->branch.commit(message);
    const Branch branch(api_, work ? work->branch.name() : target_of(key));
    // The merge finds only a file that came after the branching.
    if (mode == Put::IfAbsent && gateway_->stat(branch.place(key))) return false;
    gateway_->put(branch.place(key), parts, Put::Fresh);
    branch.commit(message);
    if (!branch.merge_into(target_of(key), message, mode)) return false;
    if (work) forget(work, carried);
    return true;
  }

  std::unique_ptr<Upload> start_upload(const std::string& key) override {
    return std::make_unique<StagedUpload>(shared(this), key);
  }

  void remove(std::span<const std::string> keys) override {
    std::vector<std::string> merged;
    for (const std::string& key : keys) {
      if (const auto work = holder_of(key)) {
        gateway_->remove(std::array{work->branch.place(key)});
        forget(work, {key});
      } else if (!key.ends_with('/')) {
        merged.push_back(key);
      }
    }
    if (merged.empty()) return;
    const std::string target = target_of(merged[0]);
    const std::string message = fmt::format("Remove {} files", merged.size());
    const Branch branch(api_, target);
    for (std::string& key : merged) key = branch.place(key);
    gateway_->remove(merged);
    branch.commit(message);
    branch.merge_into(target, message, Put::Replace);
  }

 private:
  /// The branch for new files. It lives while it has unmerged ones, or somebody is adding one.
  struct Work {
    Work(const Branch::Api& api, const std::string& source) : branch(api, source) {}

    Branch branch;
    std::set<std::string> unmerged;
  };

  class StagedUpload final : public Upload {
   public:
    StagedUpload(std::shared_ptr<Repository> repository, std::string key)
        : repository_(std::move(repository)),
          key_(std::move(key)),
          work_(repository_->work_for(key_)),
          upload_(repository_->gateway_->start_upload(work_->branch.place(key_))) {}

    std::string put(const Part& part) override { return upload_->put(part); }
    void abort() override { upload_->abort(); }

    void complete(const std::vector<std::string>& receipts, int64_t size) override {
      upload_->complete(receipts, size);
      repository_->note(std::exchange(work_, nullptr), key_);
    }

   private:
    std::shared_ptr<Repository> repository_;
    std::string key_;
    std::shared_ptr<Work> work_;
    std::unique_ptr<Upload> upload_;
  };

  static std::string target_of(const std::string& key) { return key.substr(0, key.find('/')); }

  std::shared_ptr<Work> current() const {
    auto work = work_.lock();
    return work && !work->branch.is_inherited() ? work : nullptr;
  }

  std::shared_ptr<Work> work_for(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    auto work = current();
    if (!work) work_ = work = std::make_shared<Work>(api_, target_of(key));
    return work;
  }

  std::shared_ptr<Work> holder_of(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    auto work = current();
    return work && work->unmerged.contains(key) ? work : nullptr;
  }

  std::pair<std::shared_ptr<Work>, std::set<std::string>> files_to_carry() {
    const std::scoped_lock lock(mutex_);
    const auto work = current();
    if (!work || work->unmerged.empty()) return {};
    return {work, work->unmerged};
  }

  void note(const std::shared_ptr<Work>& work, const std::string& key) {
    const std::scoped_lock lock(mutex_);
    work->unmerged.insert(key);
    kept_ = work;
  }

  void forget(const std::shared_ptr<Work>& work, const std::set<std::string>& keys) {
    const std::scoped_lock lock(mutex_);
    for (const std::string& key : keys) work->unmerged.erase(key);
    if (work->unmerged.empty()) kept_ = nullptr;
  }

  std::shared_ptr<Bucket> gateway_;
  Branch::Api api_;
  std::mutex mutex_;
  std::weak_ptr<Work> work_;
  std::shared_ptr<Work> kept_;
};

}  // namespace

std::shared_ptr<Bucket> open_lakefs(const Url& url, const StorageOptions& options) {
  return std::make_shared<Repository>(url, options);
}

}  // namespace deltaic
