#include <fmt/format.h>

#include <string>
#include <string_view>

#include "engine/parser.h"
#include "engine/rules.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

std::string part_call(std::string_view function, const Operand& variant, std::string_view rest) {
  return fmt::format(
      "deltaic_variant_{0}(struct_extract({1}, 'metadata'), struct_extract({1}, 'value'), {2})",
      function, variant.sql, rest);
}

std::string text_call(const Operand& variant, const std::string& path, TypeId type) {
  return part_call("text", variant, fmt::format("{}, {}", path, static_cast<int>(type)));
}

}  // namespace

bool is_variant(const DataType& type) { return to_string(type) == to_string(variant_storage()); }

Translated variant_part(const RuleInput& input, const std::string& path, const DataType& target,
                        bool lenient) {
  const Operand& variant = input.operands[0];
  if (target.id == TypeId::Variant)
    return typed(part_call("part", variant, path), variant_storage());
  const auto sql =
      cast_sql({text_call(variant, path, target.id), {TypeId::String}}, target, lenient);
  if (!sql)
    fail_at(input.call.line, input.call.position,
            "Only a scalar or a variant can be taken from a variant");
  return typed(*sql, target);
}

Translated variant_function(const RuleInput& input) {
  const Expr& call = input.call;
  const Operand& variant = input.operands[0];
  if (!is_variant(variant.type)) refuse(input);
  if (call.name == "to_json")
    return typed(text_call(variant, "'$'", TypeId::Variant), {TypeId::String});
  if (call.name == "is_variant_null")
    return typed(
        fmt::format("(struct_extract({}, 'value') IS NOT DISTINCT FROM unhex('00'))", variant.sql),
        {TypeId::Boolean});
  DataType target{TypeId::Variant};
  if (call.args.size() == 3) {
    const Literal& name = call.args[2].literal;
    if (name.type.id != TypeId::String || !name.value)
      fail_at(call.line, call.position, "The third argument is a type's name in quotes");
    Parser parser(std::get<std::string>(*name.value), Dialect::Spark);
    target = parser.type();
    parser.finish();
  }
  return variant_part(input, input.operands[1].sql, target, call.name.starts_with("try_"));
}

}  // namespace deltaic
