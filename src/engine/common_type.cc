#include "engine/common_type.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "engine/duckdb_sql.h"
#include "engine/rules.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

DataType as_decimal(const DataType& type) {
  return type.id == TypeId::Decimal ? type : decimal_type(integer_digits(type.id), 0);
}

/// `left` comes before `right` among the type ids.
DataType wider_number(const DataType& left, const DataType& right, Mixing mixing) {
  if (right.id == TypeId::Float && mixing == Mixing::Values) return right;
  if (is_floating(left.id) || is_floating(right.id)) return {TypeId::Double};
  if (right.id != TypeId::Decimal) return right;
  const DataType other = as_decimal(left);
  const int whole = std::max(other.precision - other.scale, right.precision - right.scale);
  const int scale = std::min(std::max(other.scale, right.scale), kMaxDecimalDigits - whole);
  return decimal_type(whole + scale, scale);
}

bool differs_only_in_names(const DataType& left, const DataType& right) {
  return left.id == right.id && left.precision == right.precision && left.scale == right.scale &&
         std::ranges::equal(left.children, right.children, differs_only_in_names, &Field::type,
                            &Field::type);
}

std::optional<DataType> wider(DataType left, DataType right, Mixing mixing) {
  if (left.id > right.id) std::swap(left, right);
  if (left.id == TypeId::Void || left == right) return right;
  if (is_numeric(left.id) && is_numeric(right.id)) return wider_number(left, right, mixing);
  if (left.id == TypeId::String || right.id == TypeId::String) {
    const DataType& other = left.id == TypeId::String ? right : left;
    if (mixing == Mixing::Values || !is_scalar(other.id)) return std::nullopt;
    if (!is_numeric(other.id)) return other;
    return DataType{is_integral(other.id) ? TypeId::Long : TypeId::Double};
  }
  if (left.id >= TypeId::Date && is_timestamp(right.id))
    return left.id == TypeId::Date ? right : left;
  if (left.id != right.id || left.children.size() != right.children.size()) return std::nullopt;
  for (size_t i = 0; i < left.children.size(); ++i) {
    Field& field = left.children[i];
    const auto child = wider(field.type, right.children[i].type, mixing);
    if (!child ||
        (mixing != Mixing::Comparison && !equals_ignoring_case(field.name, right.children[i].name)))
      return std::nullopt;
    field.type = *child;
  }
  return left;
}

}  // namespace

bool CommonType::add(const Operand& operand) {
  if (operand.type == type_ ||
      (mixing_ == Mixing::SetOperation && differs_only_in_names(type_, operand.type)))
    return true;
  auto type = wider(type_, operand.type, mixing_);
  if (!type) return false;
  type_ = *std::move(type);
  if (any_field({{"", operand.type}},
                [](const Field& field) { return field.type.id == TypeId::Variant; }))
    foreign_type_ = operand.duckdb_type;
  return true;
}

std::string CommonType::duckdb_type() const {
  return foreign_type_.empty() ? type_sql(type_) : foreign_type_;
}

std::string CommonType::convert(const Operand& operand) const {
  if (operand.type == type_ || !foreign_type_.empty()) return operand.sql;
  return cast_sql(operand, type_, false).value_or(operand.sql);
}

bool CommonType::is_implicit(const Operand& operand) const {
  const auto is_exact = [](TypeId id) { return is_numeric(id) && !is_floating(id); };
  return operand.type.id == TypeId::Void ||
         (is_exact(operand.type.id) && is_exact(type_.id) && operand.type.scale <= type_.scale);
}

}  // namespace deltaic
