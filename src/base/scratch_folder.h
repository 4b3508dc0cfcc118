#pragma once

#include <filesystem>

#include "base/process.h"

namespace deltaic {

/// A temporary folder that only this user can enter. It is removed with the object.
class ScratchFolder {
 public:
  /// A name in the system's temporary folder that nobody can guess.
  static std::filesystem::path new_path();

  explicit ScratchFolder(std::filesystem::path path = new_path());
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  ProcessTag process_;
};

}  // namespace deltaic
