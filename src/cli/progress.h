#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "deltaic/batch_stream.h"

namespace deltaic {

/// A line on standard error that appears if that is a terminal and the work lasts, and is erased
/// after.
class ProgressBar {
 public:
  explicit ProgressBar(std::string activity);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// Passes the rows on and shows how far they are. The bar must outlive the result.
  BatchStream watch(BatchStream rows, std::string activity);

  /// Prints a message on a line of its own.
  void note(const std::string& message);

 private:
  void draw();
  void erase();

  std::mutex mutex_;
  std::condition_variable_any never_;
  std::string activity_;
  std::optional<double> share_;
  int64_t rows_ = 0;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::jthread painter_;
};

}  // namespace deltaic
