#include "python/host.h"

#include <nanobind/stl/string.h>
#include <unistd.h>

#include <chrono>
#include <memory>
#include <utility>

#include "base/interrupt.h"
#include "base/thread_pool.h"
#include "deltaic/error.h"
#include "engine/duckdb_loader.h"

namespace deltaic::python {
namespace {

constexpr std::chrono::milliseconds kSignalInterval(50);

thread_local int open_calls = 0;

/// What a signal handler raised, kept while the library unwinds. Only the main thread uses it.
nb::python_error* pending = nullptr;

bool is_interrupted() {
  using Clock = std::chrono::steady_clock;
  thread_local Clock::time_point last = Clock::now();
  if (Clock::now() - last < kSignalInterval) return false;
  last = Clock::now();
  // Python handles signals on its main thread only.
  if (gettid() != getpid() || Py_IsInitialized() == 0) return false;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() == 0) return false;
  if (open_calls > 0) {
    delete std::exchange(pending, new nb::python_error());
  } else {
    // Another library is reading our stream. It gets an error, and Python the interrupt afterwards.
    PyErr_Clear();
    PyErr_SetInterrupt();
  }
  return true;
}

const char* class_for(ErrorCode code) {
  switch (code) {
    case ErrorCode::InvalidArgument:
      return "InvalidArgumentError";
    case ErrorCode::TableNotFound:
      return "TableNotFoundError";
    case ErrorCode::SchemaMismatch:
      return "SchemaMismatchError";
    case ErrorCode::Unsupported:
      return "DeltaProtocolError";
    case ErrorCode::Conflict:
      return "CommitFailedError";
    case ErrorCode::CommitUnknown:
      return "CommitUnknownError";
    case ErrorCode::Storage:
    case ErrorCode::Forbidden:
      return "StorageError";
    default:
      return "DeltaError";
  }
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const std::string_view text = error.what();
    if (pending != nullptr && error.code() == ErrorCode::Cancelled) {
      std::unique_ptr<nb::python_error>(std::exchange(pending, nullptr))->restore();
    } else if (text.find("KeyboardInterrupt") != std::string_view::npos &&
               error.code() == ErrorCode::InvalidInput) {
      // Ctrl-C hit the Python code behind an input stream, and Arrow's interface carries only text.
      PyErr_SetNone(PyExc_KeyboardInterrupt);
    } else {
      const nb::object type =
          nb::module_::import_("deltaic.exceptions").attr(class_for(error.code()));
      PyErr_SetObject(
          type.ptr(),
          nb::steal(PyUnicode_DecodeUTF8(error.what(), std::ssize(text), "replace")).ptr());
    }
  }
}

/// The `duckdb` wheel's extension module, which exports DuckDB's C API. It is not imported.
std::string locate_duckdb() {
  const nb::gil_scoped_acquire gil;
  const nb::object spec = nb::module_::import_("importlib.util").attr("find_spec")("_duckdb");
  return spec.is_none() ? "libduckdb.so" : nb::cast<std::string>(spec.attr("origin"));
}

}  // namespace

Unlocked::Unlocked() : state_(PyEval_SaveThread()) { ++open_calls; }

Unlocked::~Unlocked() {
  --open_calls;
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // At exit Python unwinds a daemon thread that asks for the GIL, which a destructor cannot
    // survive.
    while (true) pause();
  }
}

void connect_to_host() {
  nb::register_exception_translator(translate);
  set_interrupt_test(is_interrupted);
  Py_AtExit(quiesce_pools);
  set_duckdb_locator(locate_duckdb);
}

}  // namespace deltaic::python
