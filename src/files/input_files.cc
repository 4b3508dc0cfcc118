#include "files/input_files.h"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "base/fail.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "log/log_files.h"
#include "protocol/paths.h"
#include "storage/remote_file.h"

namespace deltaic {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kDownloadedBytes = 1 << 20;

InputFile describe(const fs::path& path, const fs::path& relative,
                   std::optional<int64_t> size = {}) {
  static const std::map<std::string, arrow::Compression::type> kCompressions = {
      {".gz", arrow::Compression::GZIP},
      {".zst", arrow::Compression::ZSTD},
      {".bz2", arrow::Compression::BZ2},
      {".lz4", arrow::Compression::LZ4_FRAME}};
  static const std::map<std::string, std::string> kFormats = {
      {".csv", "csv"},    {".tsv", "csv"},     {".txt", "csv"},         {".json", "json"},
      {".jsonl", "json"}, {".ndjson", "json"}, {".parquet", "parquet"}, {".pq", "parquet"}};
  InputFile file{path, path, relative};
  fs::path name = to_lower(path.filename().string());
  if (const auto known = kCompressions.find(name.extension()); known != kCompressions.end()) {
    file.compression = known->second;
    name = name.stem();
  }
  if (const auto known = kFormats.find(name.extension()); known != kFormats.end())
    file.format = known->second;
  file.size = size ? *size : static_cast<int64_t>(fs::file_size(path));
  return file;
}

[[noreturn]] void fail_to_copy(const std::string& name) {
  fail(ErrorCode::Storage, "Cannot copy {} to the temporary folder (TMPDIR): {}", name,
       std::generic_category().message(errno));
}

InputFile copy_of_pipe(const std::string& path, const std::string& name) {
  const auto folder = std::make_shared<ScratchFolder>();
  const fs::path copy = folder->path() / "input";
  std::ifstream in(path, std::ios::binary);
  if (!in) fail(ErrorCode::Storage, "Cannot open {}", name);
  std::ofstream out(copy, std::ios::binary);
  for (std::string block(size_t{1} << 20U, '\0'); in && out; check_interrupt()) {
    out.write(block.data(), in.read(block.data(), std::ssize(block)).gcount());
  }
  if (in.bad() || !out.flush()) fail_to_copy(name);
  InputFile file = describe(copy, {});
  file.name = name;
  file.copy = folder;
  return file;
}

[[noreturn]] void refuse_table(const std::string& folder) {
  fail(ErrorCode::InvalidInput,
       "{0} is a Delta table, whose files include old versions. Read it as delta.`{0}`", folder);
}

/// A URL names an object, a folder, or a pattern with `*` or `[`.
void add_remote(const std::string& url, const Settings& settings, std::vector<InputFile>& files) {
  const size_t query = std::min(url.find('?'), url.size());
  const size_t wildcard =
      std::min(url.find_first_of("*[", url.find('/', url.find("://") + 3)), query);
  const size_t end = wildcard < query ? url.rfind('/', wildcard) : query;
  const auto store = open_store(url.substr(0, end) + url.substr(query), settings);
  const std::string pattern = end < query ? url.substr(end + 1, query - end - 1) : "";
  const auto add = [&](const std::string& location, const std::string& relative, int64_t size) {
    files.emplace_back(describe(location, relative, size)).remote = store;
  };
  const bool may_be_file = pattern.empty() && url[end - 1] != '/' && !parse_url(url).path.empty();
  if (const auto info = may_be_file ? store->stat(store->locate()) : std::nullopt)
    return add(store->locate(), "", info->size);
  if (!store->can_list()) fail(ErrorCode::InvalidInput, "There is no file {}", url);
  const auto enter = [&](const std::string& folder) {
    if (folder == fmt::format("{}/", kLogFolder)) refuse_table(store->locate());
    return !is_hidden_path(folder);
  };
  store->walk("", enter, [&](const std::string& path, const FileInfo& info) {
    if (!is_hidden_path(path) && (pattern.empty() || fnmatch(pattern.c_str(), path.c_str(),
                                                             FNM_PATHNAME | FNM_LEADING_DIR) == 0))
      add(store->locate(path), pattern.empty() ? path : "", info.size);
  });
}

void add_folder(const fs::path& root, const fs::path& folder, std::vector<InputFile>& files) {
  if (fs::exists(folder / kLogFolder)) refuse_table(folder);
  std::vector<fs::path> entries(fs::directory_iterator(folder), {});
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) {
    if (is_hidden_path(entry.native())) continue;
    if (fs::is_directory(entry)) {
      add_folder(root, entry, files);
    } else {
      files.push_back(describe(entry, entry.lexically_relative(root)));
    }
  }
}

std::vector<std::string> matches_of(const std::string& pattern) {
  if (fs::exists(pattern)) return {pattern};
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
  if (glob(pattern.c_str(), GLOB_BRACE | GLOB_NOSORT, nullptr, &found) != 0)
    fail(ErrorCode::InvalidInput, "There is no file {}", pattern);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

void download(InputFile& file) {
  const auto bytes = std::exchange(file.remote, nullptr)->open(file.path);
  if (!bytes) fail(ErrorCode::InvalidInput, "There is no file {}", file.name);
  file.size = unwrap(bytes->GetSize());
  file.copy = std::make_shared<ScratchFolder>();
  file.path = file.copy->path() / "input";
  std::ofstream out(file.path, std::ios::binary);
  if (auto* remote = dynamic_cast<RemoteFile*>(bytes.get())) remote->prefetch({{0, file.size}});
  for (int64_t done = 0; done < file.size && out; done += kDownloadedBytes)
    out << view_of(*unwrap(bytes->ReadAt(done, kDownloadedBytes), ErrorCode::Storage));
  if (!out.flush()) fail_to_copy(file.name);
}

std::vector<InputFile> find_input_files(const std::vector<std::string>& paths,
                                        const Settings& settings) try {
  std::vector<InputFile> files;
  for (const std::string& given : paths) {
    if (given == "-") {
      files.push_back(copy_of_pipe("/dev/stdin", "standard input"));
    } else if (is_remote_url(given)) {
      const size_t before = files.size();
      add_remote(given, settings, files);
      if (files.size() == before) fail(ErrorCode::InvalidInput, "There are no files in {}", given);
    } else if (fs::is_other(given)) {
      files.push_back(copy_of_pipe(given, given));
    } else {
      for (const std::string& path : matches_of(local_path(given))) {
        if (fs::is_directory(path)) {
          add_folder(path, path, files);
        } else {
          files.push_back(describe(path, {}));
        }
      }
    }
  }
  if (files.empty()) fail(ErrorCode::InvalidInput, "There are no files in {}", join(paths));
  return files;
} catch (const fs::filesystem_error& error) {
  fail(ErrorCode::Storage, "Cannot read {}: {}", error.path1().string(), error.code().message());
}

}  // namespace deltaic
