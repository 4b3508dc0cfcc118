#pragma once

#include <algorithm>
#include <iterator>
#include <string_view>

namespace deltaic {

/// The lines of a text, for a loop. Unlike `split`, it takes no memory for each.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text), line_(text.substr(0, text.find('\n'))) {}

  [[nodiscard]] Lines begin() const { return *this; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  std::string_view operator*() const { return line_; }
  void operator++() { *this = Lines(rest_.substr(std::min(line_.size() + 1, rest_.size()))); }
  bool operator==(std::default_sentinel_t /*end*/) const { return rest_.empty(); }

 private:
  std::string_view rest_;
  std::string_view line_;
};

}  // namespace deltaic
