#pragma once

#include <arrow/util/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "base/scratch_folder.h"

namespace deltaic {

struct InputFile {
  std::string path;
  std::string name;      ///< As the user knows it.
  std::string relative;  ///< Below the folder that the user named, for Hive-style partitions.
  std::string format;    ///< What its extension says, if anything.
  arrow::Compression::type compression = arrow::Compression::UNCOMPRESSED;
  std::string encoding;
  int64_t size = 0;
  std::shared_ptr<ScratchFolder> copy;  ///< Holds what came from a pipe, which is read twice.
};

/// The files that paths, folders and glob patterns name. In a folder, names that start with a dot
/// or an underscore are left out.
std::vector<InputFile> find_input_files(const std::vector<std::string>& paths);

}  // namespace deltaic
