#include "cli/line_editor.h"

#include <fmt/format.h>
#include <histedit.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <vector>

#include "api/text_output.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "base/url.h"

namespace deltaic {

struct LineEditor::State {
  static State& of(EditLine* editor) {
    State* state = nullptr;
    el_get(editor, EL_CLIENTDATA, &state);
    return *state;
  }

  static unsigned char complete(EditLine* editor, int /*key*/) {
    const LineInfo& line = *el_line(editor);
    const std::string before(line.buffer, line.cursor);
    const std::string typed = before.substr(before.find_last_of(" \t\n(),.;=<>+-*/") + 1);
    std::vector<std::string> candidates;
    for (const std::string& word : of(editor).words({line.buffer, line.lastchar})) {
      if (equals_ignoring_case(word.substr(0, typed.size()), typed)) candidates.push_back(word);
    }
    if (candidates.empty()) return CC_ERROR;
    std::string common = candidates[0];
    for (const std::string& word : candidates)
      common.erase(std::ranges::mismatch(common, word).in1, common.end());
    if (common.size() > typed.size()) {
      el_insertstr(editor, common.substr(typed.size()).c_str());
    } else if (candidates.size() > 1) {
      fmt::print("\n{}\n", printable(join(candidates, "  ")));
    }
    return CC_REDISPLAY;
  }

  Words words;
  std::string prompt;
  std::string history_path;
  std::unique_ptr<History, void (*)(History*)> past{history_init(), history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor{el_init("deltaic", stdin, stdout, stderr),
                                                        el_end};
  HistEvent event{};
};

LineEditor::LineEditor(Words words) {
  constexpr int kRemembered = 1000;
  std::setlocale(LC_CTYPE, "C.UTF-8");
  state_ = std::make_unique<State>(State{std::move(words)});
  EditLine* editor = state_->editor.get();
  if (const char* home = std::getenv("HOME"))
    state_->history_path = std::string(home) + "/.deltaic_history";
  history(state_->past.get(), &state_->event, H_SETSIZE, kRemembered);
  history(state_->past.get(), &state_->event, H_LOAD, state_->history_path.c_str());
  el_set(editor, EL_CLIENTDATA, state_.get());
  el_set(editor, EL_PROMPT, +[](EditLine* own) { return State::of(own).prompt.c_str(); });
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_HIST, history, state_->past.get());
  el_set(editor, EL_ADDFN, "complete", "Complete a name", State::complete);
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
}

LineEditor::~LineEditor() = default;

std::optional<std::string> LineEditor::read(std::string prompt) {
  state_->prompt = std::move(prompt);
  int length = 0;
  const char* line = el_gets(state_->editor.get(), &length);
  check_interrupt();
  if (line == nullptr) return std::nullopt;
  return line;
}

void LineEditor::remember(const std::string& statement) {
  history(state_->past.get(), &state_->event, H_ENTER, redact_urls(statement).c_str());
  history(state_->past.get(), &state_->event, H_SAVE, state_->history_path.c_str());
}

}  // namespace deltaic
