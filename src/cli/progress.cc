#include "cli/progress.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "api/text_output.h"
#include "base/url.h"

namespace deltaic {
namespace {

constexpr std::chrono::milliseconds kQuietTime(400);
constexpr std::chrono::milliseconds kFrameTime(100);
constexpr int kBarWidth = 24;

}  // namespace

ProgressBar::ProgressBar(std::string activity) : activity_(std::move(activity)) {
  if (isatty(STDERR_FILENO) == 0) return;
  painter_ = std::jthread([this](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    for (auto pause = kQuietTime;
         !never_.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
         pause = kFrameTime)
      draw();
    erase();
  });
}

ProgressBar::~ProgressBar() = default;

BatchStream ProgressBar::watch(BatchStream rows, std::string activity) {
  const std::scoped_lock lock(mutex_);
  activity_ = std::move(activity);
  const auto source = std::make_shared<BatchStream>(std::move(rows));
  return {source->schema(), [this, source] {
            Batch batch = source->next();
            const std::scoped_lock update(mutex_);
            rows_ += batch ? batch->num_rows() : 0;
            share_ = source->progress();
            return batch;
          }};
}

void ProgressBar::note(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  erase();
  fmt::print(stderr, "{}\n", printable(redact_urls(message)));
}

void ProgressBar::draw() {
  std::string line = activity_;
  if (share_) {
    const double share = std::clamp(*share_, 0.0, 1.0);
    const auto filled = static_cast<int>(share * kBarWidth);
    line +=
        fmt::format(" {:█<{}}{:░<{}} {:3.0f}%", "", filled, "", kBarWidth - filled, share * 100);
  }
  if (rows_ > 0) line += fmt::format("  {} rows", fmt::group_digits(rows_));
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  std::fputs(fmt::format("\r{}  {:.1f} s\x1B[K", line, elapsed.count()).c_str(), stderr);
  drawn_ = true;
}

void ProgressBar::erase() {
  if (std::exchange(drawn_, false)) std::fputs("\r\x1B[K", stderr);
}

}  // namespace deltaic
