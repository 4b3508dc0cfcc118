#pragma once

#include "deltaic/files.h"
#include "files/input_files.h"

namespace deltaic {

struct CsvLayout {
  char delimiter = ',';
  bool is_padded = false;          ///< A space follows each delimiter.
  std::vector<std::string> names;  ///< None for a file without rows.
  int64_t data_offset = 0;         ///< Where the rows after the header start.
};

/// Finds the delimiter and the header from the start of a file.
CsvLayout find_csv_layout(const InputFile& file, const FileOptions& options);

}  // namespace deltaic
