#include "base/fail.h"
#include "engine/duckdb_functions.h"
#include "engine/translator.h"

namespace deltaic {
namespace {

using Scalar = duck::ScalarFunction;

void resolve_probe(Scalar::ResolveTypesInput& input) {
  QueryState& state = QueryState::find(input.GetConstantArgument(0).Get<int64_t>());
  std::vector<Operand> operands;
  for (size_t i = 2; i < input.GetArgCount(); ++i) {
    const duck::LogicalType type = input.GetArgType(i);
    operands.push_back({.type = from_duckdb(type), .duckdb_type = type.ToText()});
  }
  state.guard([&] {
    const std::string type =
        state.translator->resolve(input.GetConstantArgument(1).Get<int64_t>(), std::move(operands));
    input.SetReturnType(input.GetContext().GetFactory().ParseType(type));
  });
}

/// Only binding calls it, for a constant such as a LIMIT, whose value does not affect any type.
void run_probe(Scalar::ExecInput& input) {
  duck::Vector result = result_of(input);
  for (size_t row = 0; row < input.GetRowCount(); ++row) result.SetNull(row);
}

void run_real_text(Scalar::ExecInput& input) {
  const duck::Vector reals = input.GetArg(0);
  reals.Flatten();
  const bool single = reals.GetLogicalType().GetTypeId() == duck::LogicalTypeId::FLOAT;
  const duck::VectorView view = reals.GetView();
  duck::Vector result = result_of(input);
  for (size_t row = 0; row < input.GetRowCount(); ++row) {
    const size_t at = view.SelAt(row);
    if (view.IsValid(row)) {
      result.AssignString(row, single ? format_like_java(view.Data<float>()[at])
                                      : format_like_java(view.Data<double>()[at]));
    } else {
      result.SetNull(row);
    }
  }
}

/// Takes a query's handle and a code of its strings.
void run_decode(Scalar::ExecInput& input) {
  const StringCodes& strings = *QueryState::find(input.GetArg(0).GetValue(0).Get<int64_t>()).codes;
  const duck::Vector codes = input.GetArg(1);
  codes.Flatten();
  const duck::VectorView view = codes.GetView();
  duck::Vector result = result_of(input);
  for (size_t row = 0; row < input.GetRowCount(); ++row) {
    if (view.IsValid(row)) {
      result.AssignString(row, strings.decode(view.Data<int32_t>()[view.SelAt(row)]));
    } else {
      result.SetNull(row);
    }
  }
}

}  // namespace

DataType from_duckdb(const duck::LogicalType& type) {
  using Id = duck::LogicalTypeId;
  switch (type.GetTypeId()) {
    case Id::SQLNULL:
      return {TypeId::Void};
    case Id::BOOLEAN:
      return {TypeId::Boolean};
    case Id::TINYINT:
      return {TypeId::Byte};
    case Id::SMALLINT:
      return {TypeId::Short};
    case Id::INTEGER:
      return {TypeId::Integer};
    case Id::BIGINT:
      return {TypeId::Long};
    case Id::FLOAT:
      return {TypeId::Float};
    case Id::DOUBLE:
      return {TypeId::Double};
    case Id::DECIMAL:
      return decimal_type(type.GetDecimalWidth(), type.GetDecimalScale());
    case Id::VARCHAR:
      return {TypeId::String};
    case Id::BLOB:
      return {TypeId::Binary};
    case Id::DATE:
      return {TypeId::Date};
    case Id::TIMESTAMP_TZ:
      return {TypeId::Timestamp};
    case Id::TIMESTAMP:
      return {TypeId::TimestampNtz};
    case Id::LIST:
      return array_type(from_duckdb(type.GetListChildType()));
    case Id::MAP:
      return map_type(from_duckdb(type.GetMapKeyType()), from_duckdb(type.GetMapValueType()));
    case Id::STRUCT: {
      Schema fields;
      for (size_t i = 0; i < type.GetStructChildCount(); ++i) {
        fields.push_back({type.GetStructChildName(i), from_duckdb(type.GetStructChildType(i))});
      }
      return struct_type(std::move(fields));
    }
    default:
      return {TypeId::Variant};
  }
}

void register_scalar_functions(duck::Connection& connection) {
  duck::Factory& factory = connection.GetFactory();
  const duck::LogicalType any = factory.CreateType(duck::LogicalTypeId::ANY);
  const duck::LogicalType number = factory.CreateType(duck::LogicalTypeId::BIGINT);

  Scalar probe = Scalar::Create(factory);
  probe.SetName("deltaic_probe").SetResolveTypesCallback(resolve_probe).SetExecCallback(run_probe);
  probe.SetNullHandling(duck::FunctionNullHandling::SPECIAL);
  probe.GetSignature()
      .AddParameter("query", number)
      .AddParameter("probe", number)
      .AddArgs("operands", any)
      .SetReturnType(any);
  connection.Register(probe);

  register_decimal_functions(connection);

  Scalar text = Scalar::Create(factory);
  text.SetName("deltaic_real_text").SetExecCallback(run_real_text);
  text.GetSignature()
      .AddParameter("real", any)
      .SetReturnType(factory.CreateType(duck::LogicalTypeId::VARCHAR));
  connection.Register(text);

  Scalar decode = Scalar::Create(factory);
  decode.SetName("deltaic_decode").SetExecCallback(run_decode);
  decode.GetSignature()
      .AddParameter("query", number)
      .AddParameter("code", any)
      .SetReturnType(factory.CreateType(duck::LogicalTypeId::VARCHAR));
  connection.Register(decode);
}

}  // namespace deltaic
