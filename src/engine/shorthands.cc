#include "engine/shorthands.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "engine/parser.h"

namespace deltaic {
namespace {

struct Shorthand {
  std::string_view name;
  size_t arity;
  std::string_view meaning;  ///< Of the arguments a and b.
  size_t extra_copies = 0;
};

constexpr auto kShorthands = std::to_array<Shorthand>({
    {"boolean", 1, "a::BOOLEAN"},
    {"tinyint", 1, "a::TINYINT"},
    {"smallint", 1, "a::SMALLINT"},
    {"int", 1, "a::INT"},
    {"bigint", 1, "a::BIGINT"},
    {"float", 1, "a::FLOAT"},
    {"double", 1, "a::DOUBLE"},
    {"string", 1, "a::STRING"},
    {"binary", 1, "a::BINARY"},
    {"date", 1, "a::DATE"},
    {"to_date", 1, "a::DATE"},
    {"timestamp", 1, "a::TIMESTAMP"},
    {"to_timestamp", 1, "a::TIMESTAMP"},
    {"to_timestamp_ntz", 1, "a::TIMESTAMP_NTZ"},
    {"mod", 2, "a % b"},
    {"pmod", 2, "if(a % b < 0, (a % b + b) % b, a % b)", 4},
    {"try_divide", 2, "a / nullif(b, 0)"},
    {"zeroifnull", 1, "coalesce(a, 0)"},
    {"nullifzero", 1, "nullif(a, 0)"},
    {"base64", 1, "base64_of_bytes(a::BINARY)"},
});

void substitute(Expr& expr, const Expr& call) {
  if (expr.kind == Expr::Kind::Column) {
    expr = call.args[expr.names[0][0] - 'a'];
    return;
  }
  expr.line = call.line;
  expr.position = call.position;
  for (Expr& argument : expr.args) substitute(argument, call);
}

const Shorthand* find_shorthand(const Expr& call) {
  const auto* found = std::ranges::find(kShorthands, call.name, &Shorthand::name);
  return found != kShorthands.end() && found->arity == call.args.size() ? found : nullptr;
}

}  // namespace

size_t extra_copies_in_shorthand(const Expr& call) {
  const Shorthand* found = find_shorthand(call);
  return found != nullptr ? found->extra_copies : 0;
}

Expr expand_shorthand(Expr call) {
  const bool picks =
      call.name.starts_with("first") || call.name.starts_with("last") || call.name == "any_value";
  if (picks && call.args.size() == 2 && call.args[1].literal.type.id == TypeId::Boolean) {
    call.ignore_nulls = call.args[1].literal.value == Value(Int128{1});
    call.args.pop_back();
  }
  const Shorthand* found = find_shorthand(call);
  if (found == nullptr) return call;
  Expr meaning = parse_expression(found->meaning, Dialect::Spark);
  substitute(meaning, call);
  return meaning;
}

}  // namespace deltaic
