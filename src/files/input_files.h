#pragma once

#include <arrow/util/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "base/scratch_folder.h"
#include "storage/store.h"

namespace deltaic {

struct InputFile {
  std::string path;
  std::string name;      ///< As the user knows it.
  std::string relative;  ///< Below the folder that the user named, for Hive-style partitions.
  std::string format;    ///< What its extension says, if anything.
  arrow::Compression::type compression = arrow::Compression::UNCOMPRESSED;
  std::string encoding;
  int64_t size = 0;
  std::shared_ptr<ScratchFolder> copy;  ///< Holds what came from a pipe or a URL, to read it twice.
  std::shared_ptr<Store> remote;        ///< Set while `path` is a URL.
};

/// The files that paths, URLs, folders and glob patterns name. In a folder, names that start with a
/// dot or an underscore are left out.
std::vector<InputFile> find_input_files(const std::vector<std::string>& paths,
                                        const Settings& settings);

/// Copies a remote file to the temporary folder.
void download(InputFile& file);

}  // namespace deltaic
