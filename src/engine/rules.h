#pragma once

#include <optional>
#include <string>

#include "engine/typed_rules.h"

// The rules that `rule_for` chooses from, and what they share.

namespace deltaic {

Translated typed(std::string sql, const DataType& type);
Translated cast_to(const std::string& sql, const DataType& type);
std::string as(const Operand& operand, const DataType& type);
/// For messages.
std::string type_name(const Operand& operand);
[[noreturn]] void refuse(const RuleInput& input);

// In number_rules.cc.
Translated arithmetic(const RuleInput& input);
Translated floor_or_ceiling(const RuleInput& input);
Translated rounding(const RuleInput& input);
Translated sum_or_average(const RuleInput& input);

// In cast_rules.cc. The first two give nothing where the cast is not supported.
std::optional<std::string> as_text(const Operand& operand);
std::optional<std::string> cast_sql(const Operand& operand, const DataType& target, bool lenient);
Translated cast(const RuleInput& input);

// In common_type_rules.cc.
Translated comparison(const RuleInput& input);
Translated in_subquery(const RuleInput& input);
Translated null_if(const RuleInput& input);
Translated choice(const RuleInput& input);
Translated make_map(const RuleInput& input);
Translated concatenate_arrays(const RuleInput& input);

// In variant_rules.cc. An operand is a variant if it is the struct that stores one.
bool is_variant(const DataType& type);
Translated variant_part(const RuleInput& input, const std::string& path, const DataType& target,
                        bool lenient);
Translated variant_function(const RuleInput& input);

// In sequence_rules.cc.
Translated subscript(const RuleInput& input);
Translated size(const RuleInput& input);
Translated concatenate(const RuleInput& input);
Translated text_function(const RuleInput& input);

}  // namespace deltaic
