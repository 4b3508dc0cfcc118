#pragma once

#include "data/file_set.h"
#include "deltaic/settings.h"

namespace deltaic {

/// Writes rows into new files of `files`, within the memory limit however many rows and partitions
/// there are. Each batch has all the table's columns, with their types.
void write_files(const BatchIterator& batches, FileSet& files, const Settings& settings);

}  // namespace deltaic
