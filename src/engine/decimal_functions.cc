#include <arrow/util/decimal.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "base/arrow.h"
#include "base/number.h"
#include "base/vectorize.h"
#include "engine/duckdb_functions.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

using Scalar = duck::ScalarFunction;

/// The quotient, rounded half up to the scale of `result`.
Int128 divide(Int128 dividend, Int128 divisor, int shift, const DataType& result) {
  if (divisor == 0) throw duck::InvalidInputException("Division by zero");
  const auto wide = [](Int128 value) {
    return arrow::Decimal256(arrow::Decimal128(reinterpret_cast<const uint8_t*>(&value))).Abs();
  };
  const auto overflow = [&] {
    throw duck::InvalidInputException("A quotient does not fit " + to_string(result));
  };
  if (digits_of(dividend) + shift > arrow::Decimal256::kMaxPrecision) overflow();
  const arrow::Decimal256 top = wide(dividend).IncreaseScaleBy(std::max(shift, 0));
  const arrow::Decimal256 bottom = wide(divisor).IncreaseScaleBy(std::max(-shift, 0));
  auto [quotient, remainder] = unwrap(top.Divide(bottom));
  if (remainder + remainder >= bottom) quotient += 1;
  if (!quotient.FitsInPrecision(result.precision)) overflow();
  const auto size = load<Int128>(quotient.native_endian_bytes());
  return (dividend < 0) != (divisor < 0) ? -size : size;
}

/// Takes two DECIMAL(38, s) and a value of the result's type.
void run_divide(Scalar::ExecInput& input) {
  const duck::Vector left = input.GetArg(0);
  const duck::Vector right = input.GetArg(1);
  left.Flatten();
  right.Flatten();
  duck::Vector result = result_of(input);
  const DataType type = from_duckdb(result.GetLogicalType());
  const int shift = type.scale - left.GetLogicalType().GetDecimalScale() +
                    right.GetLogicalType().GetDecimalScale();
  const size_t width =
      size_t{2} << ((type.precision > 4 ? 1U : 0U) + (type.precision > 9 ? 1U : 0U) +
                    (type.precision > 18 ? 1U : 0U));
  const duck::VectorView tops = left.GetView();
  const duck::VectorView bottoms = right.GetView();
  auto* out = result.GetDataMutable<uint8_t>();
  for (size_t row = 0; row < input.GetRowCount(); ++row) {
    if (!tops.IsValid(row) || !bottoms.IsValid(row)) {
      result.SetNull(row);
      continue;
    }
    const Int128 quotient =
        divide(tops.Data<UnalignedInt128>()[tops.SelAt(row)],
               bottoms.Data<UnalignedInt128>()[bottoms.SelAt(row)], shift, type);
    std::memcpy(out + (row * width), &quotient, width);
  }
}

template <class Left, class Right>
void multiply(const duck::VectorView& lefts, const duck::VectorView& rights, size_t count,
              duck::Vector& result) {
  const DataType type = from_duckdb(result.GetLogicalType());
  const Int128 limit = power_of_ten(type.precision);
  auto* out = result.GetDataMutable<uint8_t>();
  for (size_t row = 0; row < count; ++row) {
    if (!lefts.IsValid(row) || !rights.IsValid(row)) {
      result.SetNull(row);
      continue;
    }
    const Int128 left = lefts.Data<Left>()[row];
    const Int128 right = rights.Data<Right>()[row];
    Int128 product = 0;
    if (left == static_cast<int64_t>(left) && right == static_cast<int64_t>(right)) {
      product = Int128{static_cast<int64_t>(left)} * static_cast<int64_t>(right);
    } else if (__builtin_mul_overflow(left, right, &product)) {
      product = limit;
    }
    if (product >= limit || product <= -limit)
      throw duck::InvalidInputException("Overflow: a product does not fit " + to_string(type));
    store(out + (row * sizeof(product)), product);
  }
}

/// Takes two decimals of 64 or 128 bits and a value of the result's type, which has 128 and all the
/// places.
void run_multiply(Scalar::ExecInput& input) {
  const duck::Vector left = input.GetArg(0);
  const duck::Vector right = input.GetArg(1);
  left.Flatten();
  right.Flatten();
  const auto is_wide = [](const duck::Vector& side) {
    return side.GetLogicalType().GetDecimalWidth() > arrow::Decimal64::kMaxPrecision;
  };
  const auto with_wide_left = is_wide(right) ? multiply<UnalignedInt128, UnalignedInt128>
                                             : multiply<UnalignedInt128, int64_t>;
  const auto with_narrow_left =
      is_wide(right) ? multiply<int64_t, UnalignedInt128> : multiply<int64_t, int64_t>;
  duck::Vector result = result_of(input);
  (is_wide(left) ? with_wide_left : with_narrow_left)(left.GetView(), right.GetView(),
                                                      input.GetRowCount(), result);
}

}  // namespace

void register_decimal_functions(duck::Connection& connection) {
  const duck::LogicalType any = connection.GetFactory().CreateType(duck::LogicalTypeId::ANY);
  for (const auto& [name, run] :
       {std::pair("deltaic_divide", &run_divide), std::pair("deltaic_multiply", &run_multiply)}) {
    Scalar function = Scalar::Create(connection.GetFactory());
    function.SetName(name).SetExecCallback(run).SetNullHandling(
        duck::FunctionNullHandling::SPECIAL);
    function.SetResolveTypesCallback(
        [](Scalar::ResolveTypesInput& input) { input.SetReturnType(input.GetArgType(2)); });
    function.GetSignature().AddArgs("operands", any).SetReturnType(any);
    connection.Register(function);
  }
}

}  // namespace deltaic
