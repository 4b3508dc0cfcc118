#pragma once

#include <cstdint>
#include <string>

#include "engine/typed_rules.h"

namespace deltaic {

/// Where values of several types meet. Spark's rules differ a little between them.
enum class Mixing : uint8_t {
  Choice,        ///< The fields of structs must have the same names.
  Values,        ///< Likewise. Text mixes with nothing, and an integer with a FLOAT is a FLOAT.
  SetOperation,  ///< Names may differ if nothing else does.
  Comparison,    ///< Names do not matter.
};

/// Spark's least common type of some operands.
class CommonType {
 public:
  explicit CommonType(Mixing mixing) : mixing_(mixing) {}

  /// False, and no change, if no type holds the operand and the earlier ones.
  [[nodiscard]] bool add(const Operand& operand);

  [[nodiscard]] const DataType& type() const { return type_; }
  [[nodiscard]] std::string duckdb_type() const;

  /// The SQL of an operand that was added, as a value of the type.
  [[nodiscard]] std::string convert(const Operand& operand) const;

  /// Whether DuckDB converts the operand in the same way by itself, beside a value of the type.
  [[nodiscard]] bool is_implicit(const Operand& operand) const;

 private:
  Mixing mixing_;
  DataType type_;
  std::string foreign_type_;  ///< Set if Delta lacks the type, which is then left to DuckDB.
};

}  // namespace deltaic
