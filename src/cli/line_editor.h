#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

namespace deltaic {

/// Reads lines from the terminal, with a history that is kept in ~/.deltaic_history.
class LineEditor {
 public:
  /// Gives the words that Tab can complete, for the line so far.
  using Words = std::function<std::set<std::string>(const std::string& line)>;

  explicit LineEditor(Words words);
  ~LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  /// Nothing at the end of input. Throws `Cancelled` on Ctrl-C.
  std::optional<std::string> read(std::string prompt);
  void remember(const std::string& statement);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace deltaic
