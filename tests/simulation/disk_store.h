#pragma once

#include "disk.h"

namespace deltaic::simulation {

/// While it lives, every path that Deltaic opens is on the disk.
class Mount {
 public:
  explicit Mount(Disk& disk);
  ~Mount();
  Mount(const Mount&) = delete;
  Mount& operator=(const Mount&) = delete;
};

}  // namespace deltaic::simulation
