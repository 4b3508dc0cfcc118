#include "engine/pushdown.h"

#include "engine/lowering.h"
#include "protocol/type_widening.h"

namespace deltaic {
namespace {

using Kind = duck::ExpressionType;

Literal to_literal(const duck::Value& value) {
  const DataType type = from_duckdb(value.GetLogicalType());
  if (value.IsNull()) return {};
  switch (type.id) {
    case TypeId::Float:
      return {type, double{value.Get<float>()}};
    case TypeId::Double:
      return {type, value.Get<double>()};
    case TypeId::Binary:
      return {type, std::string(value.Get<duck::blob_t>())};
    case TypeId::Date:
      return {type, Int128{value.Get<duck::date_t>().days}};
    case TypeId::Timestamp:
      return {type, Int128{value.Get<duck::timestamp_tz_t>().micros}};
    case TypeId::TimestampNtz:
      return {type, Int128{value.Get<duck::timestamp_t>().micros}};
    default:
      return {type, parse_value(value.ToText(), type)};
  }
}

/// Rebuilds DuckDB's bound expression as a tree of the parser's, so that one lowering serves both.
class Rebuilder {
 public:
  Rebuilder(const duck::TableFunction::FilterPushdownInput& input, const Schema& schema)
      : input_(input), schema_(schema) {}

  [[nodiscard]] Expr rebuild(const duck::Expression& node) const {
    std::vector<Expr> args;
    for (size_t i = 0; i < node.GetChildCount(); ++i) args.push_back(rebuild(node.GetChild(i)));
    const auto call = [&](const char* name) { return Expr::call(name, std::move(args)); };
    switch (node.GetType()) {
      case Kind::VALUE_CONSTANT:
        return Expr::constant(to_literal(node.GetConstantValue()));
      case Kind::BOUND_COLUMN_REF:
        return Expr::column(schema_.at(input_.GetColumnIndex(node.GetColumnIndex())).name);
      case Kind::CONJUNCTION_AND:
        return call("and");
      case Kind::CONJUNCTION_OR:
        return call("or");
      case Kind::OPERATOR_NOT:
        return call("not");
      case Kind::OPERATOR_IS_NULL:
        return call("isnull");
      case Kind::OPERATOR_IS_NOT_NULL:
        return Expr::call("not", {call("isnull")});
      case Kind::COMPARE_EQUAL:
        return call("=");
      case Kind::COMPARE_NOTEQUAL:
        return call("!=");
      case Kind::COMPARE_LESSTHAN:
        return call("<");
      case Kind::COMPARE_LESSTHANOREQUALTO:
        return call("<=");
      case Kind::COMPARE_GREATERTHAN:
        return call(">");
      case Kind::COMPARE_GREATERTHANOREQUALTO:
        return call(">=");
      case Kind::COMPARE_IN:
        return call("in");
      case Kind::COMPARE_NOT_IN:
        return Expr::call("not", {call("in")});
      // Whether its ends are inclusive is not exposed, so it only serves for skipping.
      case Kind::COMPARE_BETWEEN:
        return partly(call("between"));
      case Kind::OPERATOR_CAST: {
        const DataType from = from_duckdb(node.GetChild(0).GetReturnType());
        const DataType to = from_duckdb(node.GetReturnType());
        const bool exact = is_widening(from, to) || (is_timestamp(from.id) && is_timestamp(to.id));
        return exact && !args.empty() ? std::move(args[0]) : call("opaque");
      }
      case Kind::BOUND_FUNCTION:
        return rebuild_function(node.GetFunctionName(), std::move(args));
      default:
        return call("opaque");
    }
  }

 private:
  /// A condition that holds wherever the real one does, and perhaps elsewhere.
  static Expr partly(Expr implied) {
    return Expr::call("and", {std::move(implied), Expr::call("opaque", {})});
  }

  static Expr rebuild_function(const std::string& name, std::vector<Expr> args) {
    if (args.size() != 2 || args[0].kind != Expr::Kind::Column ||
        args[1].literal.type.id != TypeId::String) {
      return Expr::call("opaque", {});
    }
    const std::string text = std::get<std::string>(args[1].literal.value.value_or(""));
    if (name == "struct_extract") {
      args[0].names.push_back(text);
      return std::move(args[0]);
    }
    if (name != "prefix" && name != "starts_with") return Expr::call("opaque", {});
    // No UTF-8 text has the byte FF.
    args.push_back(Expr::constant({{TypeId::String}, text + '\xFF'}));
    return Expr::call("between", std::move(args));
  }

  const duck::TableFunction::FilterPushdownInput& input_;
  const Schema& schema_;
};

}  // namespace

Predicate to_predicate(const duck::TableFunction::FilterPushdownInput& input, size_t filter,
                       const Schema& schema) {
  return lower(Rebuilder(input, schema).rebuild(input.GetFilter(filter)), schema);
}

}  // namespace deltaic
