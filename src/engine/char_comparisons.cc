#include "engine/char_comparisons.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "base/json.h"
#include "base/text.h"
#include "engine/lowering.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

bool is_char_column(const Expr& expr, const Schema& schema) {
  if (expr.kind != Expr::Kind::Column) return false;
  return any_field(schema, [&](const Field& field) {
    const std::string declared =
        to_lower(member_text(field.metadata, kDeclaredTypeKey).value_or(""));
    if (declared.starts_with("char(")) return equals_ignoring_case(field.name, expr.names.back());
    // A struct's declaration covers its fields.
    return expr.names.size() > 1 && std::ranges::any_of(std::array{'<', ','}, [&](char before) {
             return declared.find(fmt::format("{}{}:char(", before, to_lower(expr.names.back()))) !=
                    std::string::npos;
           });
  });
}

}  // namespace

bool is_compared(const Expr& call, size_t argument) {
  return call.name != "case of" || argument == 0 ||
         (argument % 2 == 1 && argument + 1 < call.args.size());
}

bool compares_chars(const Expr& expr, const Schema& schema) {
  constexpr std::array<std::string_view, 4> kOthers = {"in", "between", "<=>", "case of"};
  if (expr.kind != Expr::Kind::Call ||
      (!comparison_named(expr.name) && std::ranges::count(kOthers, expr.name) == 0))
    return false;
  bool has_char = false;
  for (size_t i = 0; i < expr.args.size(); ++i) {
    const Expr& side = expr.args[i];
    const bool is_text = side.kind == Expr::Kind::Literal &&
                         (side.literal.type.id == TypeId::String || !side.literal.value);
    if (!is_compared(expr, i) || is_text) continue;
    if (!is_char_column(side, schema)) return false;
    has_char = true;
  }
  return has_char;
}

Expr with_chars_trimmed(Expr expr, const Schema& schema) {
  const bool trims = compares_chars(expr, schema);
  for (size_t i = 0; i < expr.args.size(); ++i) {
    Expr& side = expr.args[i];
    side = trims && is_compared(expr, i) ? Expr::call("rtrim", {side})
                                         : with_chars_trimmed(std::move(side), schema);
  }
  return expr;
}

}  // namespace deltaic
