#pragma once

#include "data/source.h"
#include "deltaic/files.h"
#include "files/input_files.h"

namespace deltaic {

/// Each of these reads all its files, or their footers, to find the schema.
SourcePtr open_files(const std::vector<std::string>& paths, const FileOptions& options,
                     const Settings& settings);
SourcePtr open_csv(std::vector<InputFile> files, const FileOptions& options,
                   const Settings& settings);
SourcePtr open_json(std::vector<InputFile> files, const FileOptions& options,
                    const Settings& settings);
SourcePtr open_parquet(const std::vector<InputFile>& files, const FileOptions& options,
                       const Settings& settings);

/// JSON objects, one a line, as rows of `schema`.
Batch batch_from_json(std::string_view lines, const Schema& schema);

}  // namespace deltaic
