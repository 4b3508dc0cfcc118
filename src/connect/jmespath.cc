#include "connect/jmespath.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "base/fail.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"

namespace deltaic {
namespace {

using enum JsonTree::Kind;

constexpr size_t kLongestExpression = 2000;
constexpr int kDeepestExpression = 100;

/// What one evaluation may build. A short expression can double a value again and again.
class Budget {
 public:
  static void start(const JsonTree& message) { current() = Budget{&message}; }

  static JsonTree charge(JsonTree value) {
    Budget& budget = current();
    budget.spent += bytes_of(value, 0);
    // Measured only now, since few evaluations get so far.
    if (budget.spent > budget.allowed && budget.message != nullptr)
      budget.allowed += kMostGrowth * bytes_of(*std::exchange(budget.message, nullptr), 0);
    if (budget.spent > budget.allowed)
      fail(ErrorCode::InvalidInput, "The transform builds over {} times the message", kMostGrowth);
    return value;
  }

  static constexpr size_t kMostGrowth = 100;

  const JsonTree* message = nullptr;
  size_t spent = 0;
  size_t allowed = 4 * kMegabyte;

 private:
  static Budget& current() {
    thread_local Budget budget;
    return budget;
  }

  static size_t bytes_of(const JsonTree& value, int depth) {
    if (depth > kDeepestRecord + kDeepestExpression)
      fail(ErrorCode::InvalidInput, "The transform's result nests too deep");
    size_t bytes = sizeof(value) + value.text.size();
    for (const std::string& key : value.keys) bytes += key.size();
    for (const JsonTree& item : value.items) bytes += bytes_of(item, depth + 1);
    return bytes;
  }
};

/// How tightly an operator holds what is on its left.
enum Power : uint8_t {
  kNone,
  kPipe,
  kOr,
  kAnd,
  kComparison,
  kFlatten,
  kProjection,
  kFilter,
  kDot,
  kNot,
  kBracket
};

bool is_true(const JsonTree& value) {
  if (value.kind == Array || value.kind == Object) return !value.items.empty();
  return value.kind == Boolean ? value.text == "true" : !value.text.empty();
}

JsonTree identity(const JsonTree& value) { return value; }

JsonQuery then(JsonQuery first, JsonQuery second) {
  return [first = std::move(first), second = std::move(second)](const JsonTree& value) {
    return second(first(value));
  };
}

JsonQuery metered(JsonQuery query) {
  return [query = std::move(query)](const JsonTree& value) { return Budget::charge(query(value)); };
}

JsonTree flattened(const JsonTree& value) {
  JsonTree flat{value.kind == Array ? Array : Null};
  for (const JsonTree& item : value.items) {
    const auto parts = item.kind == Array ? std::span(item.items) : std::span(&item, 1);
    flat.items.insert(flat.items.end(), parts.begin(), parts.end());
  }
  return flat;
}

JsonTree sliced(const JsonTree& value, const std::array<std::optional<int32_t>, 3>& bounds) {
  if (value.kind != Array) return {};
  const int64_t size = std::ssize(value.items);
  const int64_t step = bounds[2].value_or(1);
  const int64_t least = step > 0 ? 0 : -1;
  const auto place = [&](std::optional<int32_t> bound, bool is_high) {
    if (!bound) return is_high ? least + size : least;
    return std::clamp<int64_t>(*bound < 0 ? *bound + size : *bound, least, least + size);
  };
  JsonTree part{Array};
  for (int64_t i = place(bounds[0], step < 0); (place(bounds[1], step > 0) - i) * step > 0;
       i += step)
    part.items.push_back(value.items[i]);
  return part;
}

JsonTree compared(std::string_view sign, const JsonTree& left, const JsonTree& right) {
  if (sign == "==" || sign == "!=") return JsonTree::of((left == right) == (sign == "=="));
  if (left.kind != Number || right.kind != Number) return {};
  return JsonTree::of(left == right ? sign.ends_with('=')
                                    : (left.number() < right.number()) == sign.starts_with('<'));
}

class Compiler {
 public:
  explicit Compiler(std::string_view text) : text_(text), rest_(trim(text)) {}

  JsonQuery whole() {
    if (text_.size() > kLongestExpression)
      fail(ErrorCode::InvalidArgument, "A transform has at most {} characters", kLongestExpression);
    JsonQuery query = expression(kNone);
    if (!rest_.empty()) expected("the end");
    return [query = std::move(query)](const JsonTree& message) {
      Budget::start(message);
      return query(message);
    };
  }

 private:
  [[noreturn]] void expected(std::string_view what) const {
    fail(ErrorCode::InvalidArgument, "Expected {} at '{}' in the JMESPath {}", what, rest_, text_);
  }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_ = trim(rest_.substr(count));
    return taken;
  }

  bool accept(std::string_view word) {
    return rest_.starts_with(word) && !take(word.size()).empty();
  }

  void expect(std::string_view word) {
    if (!accept(word)) expected(word);
  }

  /// With its marks and escapes.
  std::string_view quoted() {
    size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_[0]) end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size()) expected("a closing quote");
    return take(end + 1);
  }

  std::string unquoted() {
    const std::string_view text = quoted();
    std::string content;
    for (size_t i = 1; i + 1 < text.size(); ++i)
      content += text[i] == '\\' && text[i + 1] == text[0] ? text[++i] : text[i];
    return content;
  }

  std::string name() {
    if (rest_.starts_with('"')) return JsonTree::parse(quoted()).text;
    const auto length =
        std::ranges::find_if(rest_,
                             [](char c) { return !is_letter(c) && !is_digit(c) && c != '_'; }) -
        rest_.begin();
    if (length == 0 || is_digit(rest_[0])) expected("a name");
    return std::string(take(length));
  }

  std::optional<int32_t> number() {
    return parse_number<int32_t>(
        take(std::min(rest_.find_first_not_of("-0123456789"), rest_.size())));
  }

  [[nodiscard]] Power next_power() const {
    static constexpr auto kPowers =
        std::to_array<std::pair<std::string_view, Power>>({{"||", kOr},
                                                           {"|", kPipe},
                                                           {"&&", kAnd},
                                                           {"==", kComparison},
                                                           {"!=", kComparison},
                                                           {"<", kComparison},
                                                           {">", kComparison},
                                                           {"[]", kFlatten},
                                                           {"[?", kFilter},
                                                           {"[", kBracket},
                                                           {".", kDot}});
    for (const auto& [sign, power] : kPowers) {
      if (rest_.starts_with(sign)) return power;
    }
    return kNone;
  }

  JsonQuery expression(Power least) {
    if (++depth_ > kDeepestExpression)
      fail(ErrorCode::InvalidArgument, "A transform nests at most {} levels", kDeepestExpression);
    JsonQuery left = operand();
    while (next_power() > least) left = continued(std::move(left));
    --depth_;
    return left;
  }

  JsonQuery operand() {
    if (rest_.starts_with('`') || rest_.starts_with('\'')) {
      const JsonTree literal =
          rest_[0] == '`' ? JsonTree::parse(unquoted()) : JsonTree{String, unquoted()};
      return [literal](const JsonTree&) { return Budget::charge(literal); };
    }
    if (accept("@")) return Budget::charge;
    if (accept("!"))
      return then(expression(kNot),
                  [](const JsonTree& value) { return JsonTree::of(!is_true(value)); });
    if (accept("*")) return projection(Object, kProjection);
    if (accept("{")) return selection(Object);
    if (accept("(")) {
      JsonQuery inner = expression(kNone);
      expect(")");
      return inner;
    }
    if (rest_.starts_with('[')) {
      const std::string_view inside = trim(rest_.substr(1));
      const bool selects = inside.find_first_of("-0123456789:]?") != 0 && !inside.starts_with("*]");
      return selects && accept("[") ? selection(Array) : continued(identity);
    }
    std::string word = name();
    if (!accept("(")) return [word](const JsonTree& value) { return Budget::charge(value[word]); };
    std::vector<JsonQuery> arguments;
    while (!accept(")")) {
      if (!arguments.empty()) expect(",");
      accept("&");
      arguments.push_back(expression(kNone));
    }
    return metered(call_jmespath_function(word, std::move(arguments)));
  }

  JsonQuery continued(JsonQuery left) {
    const Power power = next_power();
    if (accept(".")) return then(std::move(left), after_dot(kDot));
    if (accept("[]")) return then(then(std::move(left), flattened), projection(Array, kFlatten));
    if (accept("[?")) {
      JsonQuery condition = expression(kNone);
      expect("]");
      return then(std::move(left), projection(Array, kFilter, std::move(condition)));
    }
    if (accept("[")) return then(std::move(left), subscript());
    const std::string_view sign =
        take(power == kPipe || (power == kComparison && !rest_.substr(1).starts_with('=')) ? 1 : 2);
    JsonQuery right = expression(power);
    if (power == kPipe) return then(std::move(left), std::move(right));
    return [left = std::move(left), right = std::move(right), power,
            sign = std::string(sign)](const JsonTree& value) {
      JsonTree first = left(value);
      if (power == kComparison) return compared(sign, first, right(value));
      return is_true(first) == (power == kOr) ? first : right(value);
    };
  }

  JsonQuery after_dot(Power power) {
    if (accept("[")) return selection(Array);
    return accept("{") ? selection(Object) : expression(power);
  }

  JsonQuery subscript() {
    if (accept("*]")) return projection(Array, kProjection);
    std::array<std::optional<int32_t>, 3> bounds = {number()};
    size_t count = 1;
    while (count < bounds.size() && accept(":")) bounds[count++] = number();
    if ((count == 1 && !bounds[0]) || bounds[2] == 0) expected("an index or a slice");
    expect("]");
    if (count > 1)
      return then([bounds](const JsonTree& value) { return sliced(value, bounds); },
                  projection(Array, kProjection));
    return [index = *bounds[0]](const JsonTree& value) {
      const int64_t at = index < 0 ? index + std::ssize(value.items) : index;
      return value.kind == Array && at >= 0 && at < std::ssize(value.items) ? value.items[at]
                                                                            : JsonTree();
    };
  }

  /// Applies what follows to each item that passes, and leaves out the nulls.
  JsonQuery projection(JsonTree::Kind kind, Power power, JsonQuery condition = {}) {
    const JsonQuery each = next_power() < kProjection ? identity
                           : accept(".")              ? after_dot(power)
                                                      : expression(power);
    return [kind, each, condition = std::move(condition)](const JsonTree& value) {
      if (value.kind != kind) return JsonTree();
      JsonTree results{Array};
      for (const JsonTree& item : value.items) {
        JsonTree result = !condition || is_true(condition(item)) ? each(item) : JsonTree();
        if (result.kind != Null) results.items.push_back(std::move(result));
      }
      return results;
    };
  }

  JsonQuery selection(JsonTree::Kind kind) {
    std::vector<std::string> keys;
    std::vector<JsonQuery> parts;
    do {
      if (kind == Object) {
        keys.push_back(name());
        expect(":");
      }
      parts.push_back(expression(kNone));
    } while (accept(","));
    expect(kind == Object ? "}" : "]");
    return [kind, keys, parts](const JsonTree& value) {
      if (value.kind == Null) return JsonTree();
      JsonTree result{.kind = kind, .keys = keys};
      for (const JsonQuery& part : parts) result.items.push_back(Budget::charge(part(value)));
      return result;
    };
  }

  std::string_view text_;
  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

JsonQuery compile_jmespath(std::string_view expression) { return Compiler(expression).whole(); }

}  // namespace deltaic
