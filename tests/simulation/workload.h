#pragma once

#include <vector>

#include "deltaic/table.h"
#include "model.h"

namespace deltaic::simulation {

/// What the clients of one run share. Each run favours its own kinds of request and table
/// features, which finds more than an even mixture does.
struct Plan {
  explicit Plan(Scheduler& scheduler);

  std::vector<std::string> tables;
  WriteOptions creation;
  std::vector<size_t> kinds;  ///< To draw from, so a kind may be there often.
  int64_t next_value = 1;
  int64_t next_batch = 0;  ///< The first of the stream that has not been acknowledged.
  std::vector<Table> old_handles;
};

/// An append, which makes its table if there is none.
void make_append(Scheduler& scheduler, Model& model, Plan& plan);

/// Makes a random request as the current process, and has the model judge the answer.
void make_request(Scheduler& scheduler, Model& model, Plan& plan);

}  // namespace deltaic::simulation
