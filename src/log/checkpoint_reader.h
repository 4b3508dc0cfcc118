#pragma once

#include <functional>

#include "log/log_files.h"

namespace deltaic {

/// What a question needs from a checkpoint. No other column is decoded.
struct CheckpointParts {
  bool definition = false;  ///< Protocol and metadata.
  bool markers = false;     ///< Application transactions and domains.
  bool adds = false;
  bool statistics = false;  ///< Of the adds.
  bool removes = false;
  bool sidecars = false;
};

/// Passes the checkpoint's actions, its sidecars' included, to `visit` a batch at a time. A batch
/// may hold actions that were not wanted.
void read_checkpoint(const Store& store, const Checkpoint& checkpoint, CheckpointParts wanted,
                     const std::function<void(Actions&)>& visit);

/// A writer that crashed may have left an empty file.
bool has_content(const Store& store, const Checkpoint& checkpoint);

}  // namespace deltaic
