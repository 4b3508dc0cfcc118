#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "engine/char_comparisons.h"
#include "engine/duckdb_sql.h"
#include "engine/functions.h"
#include "engine/lowering.h"
#include "engine/time_functions.h"
#include "engine/tokens.h"
#include "engine/translator.h"

namespace deltaic {
namespace {

using fmt::format;

/// Patterns repeat their arguments, so deep nesting could otherwise exhaust memory.
constexpr size_t kLongestExpression = 64 << 20;
constexpr size_t kLongestInAll = 256 << 20;

std::string dotted(const std::vector<std::string>& names) {
  std::vector<std::string> parts(names.size());
  std::ranges::transform(names, parts.begin(), quote_name);
  return join(parts, ".");
}

/// Whether GROUP BY would take them for the same expression, where `t.a` is the same as `a`.
bool is_same(const Expr& left, const Expr& right) {
  const auto common = static_cast<ptrdiff_t>(std::min(left.names.size(), right.names.size()));
  return left.kind == right.kind && left.name == right.name &&
         left.literal.type == right.literal.type && left.literal.value == right.literal.value &&
         left.query == right.query &&
         std::equal(left.names.end() - common, left.names.end(), right.names.end() - common,
                    equals_ignoring_case) &&
         std::ranges::equal(left.args, right.args, is_same);
}

std::string print_case(std::span<const std::string> args, bool has_operand) {
  std::string sql = "(CASE " + (has_operand ? args[0] : "");
  for (size_t i = has_operand ? 1 : 0; i + 2 < args.size(); i += 2)
    sql += format(" WHEN {} THEN {}", args[i], args[i + 1]);
  return format("{} ELSE {} END)", sql, args.back());
}

std::string print_struct(const Expr& call, const std::vector<std::string>& args) {
  const bool named = call.name == "named_struct";
  std::vector<std::string> fields;
  for (size_t i = 0; i < args.size(); ++i) {
    const Expr& arg = call.args[i];
    std::string name = arg.kind == Expr::Kind::Column ? arg.names.back() : format("col{}", i + 1);
    if (i < call.names.size() && !call.names[i].empty()) name = call.names[i];
    if (named) {
      if (arg.literal.type.id != TypeId::String || !arg.literal.value || ++i == args.size()) {
        fail_at(call.line, call.position, "named_struct takes a name in quotes before each value");
      }
      name = std::get<std::string>(*arg.literal.value);
    }
    fields.push_back(format("{} := {}", quote_name(name), args[i]));
  }
  return format("struct_pack({})", join(fields));
}

}  // namespace

std::string Translator::print(const Expr& expr) {
  switch (expr.kind) {
    case Expr::Kind::Literal:
      if (dialect_ == Dialect::Deltalake && expr.literal.type.scale > 0) {
        return literal_sql({{TypeId::Double}, comparable_value(expr.literal, {TypeId::Double})});
      }
      return literal_sql(expr.literal);
    case Expr::Kind::Column:
      return dotted(expr.names);
    case Expr::Kind::Star:
      if (const auto list = joined_stars_.find(&expr); list != joined_stars_.end())
        return list->second;
      return (expr.names.empty() ? "*" : dotted(expr.names) + ".*") +
             (expr.args.empty() ? "" : format(" EXCLUDE ({})", join(print_each(expr.args))));
    case Expr::Kind::Subquery:

      if (expr.name == "in") return print_typed(expr, rule_for(expr));
      return format("({}({}))", expr.name == "exists" ? "EXISTS " : "", print(*expr.query));
    case Expr::Kind::Lambda:
      if (expr.names.size() > 1)
        fail_at(expr.args[0].line, expr.args[0].position,
                "A lambda with an index is not supported");
      return format("lambda {}: {}", dotted(expr.names), print(expr.args[0]));
    default: {
      const Rule rule = rule_for(expr);
      const size_t before = printed_bytes_;
      std::string sql =
          rule != nullptr ? print_typed(expr, rule) : print_call(expr, print_arguments(expr));
      printed_bytes_ = before + sql.size();
      if (sql.size() > kLongestExpression || printed_bytes_ > kLongestInAll)
        fail_at(expr.line, expr.position, "The expression is too complex");
      return sql;
    }
  }
}

std::vector<std::string> Translator::print_each(std::span<const Expr> exprs) {
  std::vector<std::string> printed;
  for (const Expr& expr : exprs) printed.push_back(print(expr));
  return printed;
}

std::vector<std::string> Translator::print_arguments(const Expr& call) {
  // In either dialect, a number that is compared keeps all its digits.
  const bool compares = comparison_named(call.name) || call.name == "in" || call.name == "between";
  std::vector<std::string> printed;
  for (const Expr& arg : call.args) {
    printed.push_back(compares && arg.kind == Expr::Kind::Literal ? literal_sql(arg.literal)
                                                                  : print(arg));
  }
  // The probe learns the types of several columns from a struct of them.
  if (call.query)
    printed.push_back(format(fmt::runtime(probing_ && call.args.size() > 1
                                              ? "(SELECT deltaic_row FROM ({}) AS deltaic_row)"
                                              : "({})"),
                             print(*call.query)));
  return printed;
}

std::optional<std::string> Translator::print_special_form(const Expr& call,
                                                          const std::vector<std::string>& args) {
  const std::string& name = call.name;
  if (name == "and" || name == "or") return format("({})", join(args, format(" {} ", name)));
  if (name == "coded text") return format("deltaic_decode({}, {})", state_.handle(), args[0]);
  if (name == "case when" || name == "case of") return print_case(args, name == "case of");
  if (name == "struct" || name == "named_struct") return print_struct(call, args);
  if (name == "in" && args.size() > 1)
    return format("({} IN ({}))", args[0], join(std::span(args).subspan(1)));
  if (name == "map" && args.size() % 2 == 0) {
    std::array<std::vector<std::string>, 2> sides;
    for (size_t i = 0; i < args.size(); ++i) sides[i % 2].push_back(args[i]);
    return format("map([{}], [{}])", join(sides[0]), join(sides[1]));
  }
  // A pattern without a backslash needs no escape, which lets DuckDB see a prefix in it.
  if (name == "like" && args.size() == 2 && args[1].starts_with('\'') &&
      args[1].find('\\') == std::string::npos) {
    return format("({} LIKE {})", args[0], args[1]);
  }
  if (name == "count" && call.distinct && args.size() > 1) {
    return "count" +
           print_aggregate_tail(call, format("CASE WHEN {} IS NOT NULL THEN row({}) END",
                                             join(args, " IS NOT NULL AND "), join(args)));
  }
  if (auto sql = print_time_function(call, args)) return sql;
  if (call.window && (name == "first" || name == "last"))
    return name + "_value" + print_aggregate_tail(call, join(args));
  return std::nullopt;
}

std::string Translator::print_call(const Expr& call, const std::vector<std::string>& args) {
  if (auto sql = print_special_form(call, args)) return *std::move(sql);
  const Function& function = find_function(call);
  const std::string_view pattern = function.pattern;
  if ((call.distinct || call.ignore_nulls || call.filter || call.window) &&
      pattern.find("$(") == std::string_view::npos) {
    fail_at(call.line, call.position,
            format("'{}' is not an aggregate or window function", call.name));
  }
  if (pattern.empty()) return format("{}({})", split(function.names, ',')[0], join(args));
  std::string sql;
  size_t opened = 0;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char code = pattern[i] == '$' ? pattern[i + 1] : '\0';
    if (is_digit(code)) {
      sql += args[code - '0'];
    } else if (code == '*') {
      sql += join(args);
    } else if (code == '(') {
      opened = sql.size();
    } else if (code == ')') {
      sql = sql.substr(0, opened) + print_aggregate_tail(call, sql.substr(opened));
    } else {
      sql += pattern[i];
      continue;
    }
    ++i;
  }
  return sql;
}

std::string Translator::print_aggregate_tail(const Expr& call, const std::string& args) {
  std::string sql = format("({}{}{})", call.distinct ? "DISTINCT " : "", args,
                           call.ignore_nulls && call.window ? " IGNORE NULLS" : "");
  std::vector<std::string> filters;
  if (call.filter) filters.push_back(print(*call.filter));
  if (call.ignore_nulls && !call.window) filters.push_back(args + " IS NOT NULL");
  if (!filters.empty()) sql += format(" FILTER (WHERE {})", join(filters, " AND "));
  if (call.window) sql += " OVER " + print(*call.window);
  return sql;
}

size_t Translator::probe_for(const Expr& expr) {
  const auto [entry, is_new] = probe_numbers_.try_emplace(&expr, probes_.size());
  if (!is_new) return entry->second;
  // DuckDB matches grouped expressions by equality, so they must share a probe.
  if (!scope_->group_by.empty() || scope_->group_by_all || scope_->distinct) {
    const auto twin = std::ranges::find_if(probes_, [&](const Probe& probe) {
      return probe.scope == scope_ && is_same(*probe.expr, expr);
    });
    entry->second = twin - probes_.begin();
  }
  if (entry->second == probes_.size()) probes_.push_back({&expr, scope_});
  return entry->second;
}

std::string Translator::print_probe(size_t number, std::vector<std::string> operands) const {
  operands.insert(operands.begin(), format("{}, {}", state_.handle(), number));
  return format("deltaic_probe({})", join(operands));
}

std::string Translator::print_typed(const Expr& expr, Rule rule) {
  const auto aggregate = [&](std::string_view name, const std::string& argument) {
    return std::string(name) + print_aggregate_tail(expr, argument);
  };
  std::vector<std::string> args = print_arguments(expr);
  const size_t number = probe_for(expr);
  if (probing_) {
    if (is_aggregate(rule)) args[0] = aggregate("max", args[0]);
    return print_probe(number, std::move(args));
  }
  // DuckDB never bound it, as happens in a CTE that is not used.
  auto operands = probes_[number].operands;
  if (!operands) return "NULL";
  for (size_t i = 0; i < args.size(); ++i) (*operands)[i].sql = std::move(args[i]);
  if (padded_.contains(&expr)) trim_sides(expr, *operands);
  return rule({expr, dialect_, *operands, aggregate,
               [&](const auto& given) { return print_call(expr, given); }})
      .sql;
}

std::string Translator::resolve(size_t probe, std::vector<Operand> operands) {
  auto& [call, scope, known] = probes_.at(probe);
  if (known &&
      !std::ranges::equal(*known, operands, {}, &Operand::duckdb_type, &Operand::duckdb_type)) {
    constexpr auto kMessage =
        "An expression has different types in different places. Give its columns distinct names";
    if (call == nullptr) throw Error(ErrorCode::InvalidSql, kMessage);
    fail_at(call->line, call->position, kMessage);
  }
  if (call == nullptr) {
    known = std::move(operands);
    return scope != nullptr ? row_type_sql(*scope) : "BOOLEAN";
  }
  const Expr& expr = *call;
  for (size_t i = 0; i < operands.size(); ++i)
    operands[i].expr = i < expr.args.size() ? &expr.args[i] : &expr;
  known = operands;
  return rule_for(expr)({expr, dialect_, operands,
                         [](std::string_view, const std::string&) { return ""; },
                         [](const auto&) { return ""; }})
      .duckdb_type;
}

std::string Translator::print(const Window& window) {
  std::string sql = window.base.empty() ? "" : quote_name(window.base);
  if (!sql.empty() && window.partition_by.empty() && window.order_by.empty() &&
      window.frame.empty())
    return sql;
  if (!window.partition_by.empty()) sql += " PARTITION BY " + join(print_each(window.partition_by));
  sql += print(window.order_by);
  std::vector<std::string> bounds;
  for (const Window::Bound& bound : window.frame)
    bounds.push_back((bound.offset ? print(*bound.offset) + ' ' : "") + bound.keywords);
  if (!bounds.empty()) sql += format(" {} BETWEEN {}", window.frame_unit, join(bounds, " AND "));
  return format("({})", sql);
}

}  // namespace deltaic
