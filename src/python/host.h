#pragma once

// How the library behaves inside a Python process: the GIL, Ctrl-C and exceptions.

#include <nanobind/nanobind.h>

namespace deltaic::python {

namespace nb = nanobind;

/// Releases the GIL for a call into the library, and lets a signal's exception leave that call.
class Unlocked {
 public:
  Unlocked();
  ~Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  PyThreadState* state_;
};

using WithoutGil = nb::call_guard<Unlocked>;

void connect_to_host();

}  // namespace deltaic::python
