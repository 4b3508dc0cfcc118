#pragma once

#include <map>
#include <string>

#include "model.h"

namespace deltaic::simulation {

/// Compares the tables and the catalog with the model, between rounds and free of faults.
class Audit {
 public:
  explicit Audit(Model& model) : model_(model) {}

  /// Reads the latest version of each table, and every retained one that has not been read since a
  /// file last went missing.
  void run();

 private:
  void check_table(const std::string& location, const History& history);
  void check_catalog();

  Model& model_;
  int64_t losses_ = 0;
  std::map<std::string, int64_t> first_unread_;
};

}  // namespace deltaic::simulation
