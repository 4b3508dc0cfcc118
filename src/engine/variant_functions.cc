// In SQL a variant is the struct of its metadata and its value.
#include <array>
#include <optional>
#include <string_view>

#include "base/fail.h"
#include "engine/duckdb_functions.h"
#include "protocol/variant_json.h"

namespace deltaic {
namespace {

using Scalar = duck::ScalarFunction;

/// The strings of one argument, or of a field of it.
class Strings {
 public:
  explicit Strings(const duck::Vector& vector) : view_((vector.Flatten(), vector.GetView())) {}

  [[nodiscard]] bool has(size_t row) const { return view_.IsValid(row); }
  std::string_view operator[](size_t row) const {
    const duck::blob_t& bytes = view_.Data<duck::blob_t>()[view_.SelAt(row)];
    return {bytes.data(), bytes.size()};
  }

 private:
  duck::VectorView view_;
};

void assign(duck::Vector& result, size_t row, std::string_view metadata, std::string_view value) {
  result.GetChild(0).AssignString(row, metadata);
  result.GetChild(1).AssignString(row, value);
}

/// Takes the text, and whether bad JSON gives NULL.
void run_parse(Scalar::ExecInput& input) {
  const duck::Vector argument = input.GetArg(0);
  const Strings texts(argument);
  const bool is_lenient = input.GetArg(1).GetValue(0).Get<bool>();
  duck::Vector result = result_of(input);
  for (size_t row = 0; row < input.GetRowCount(); ++row) {
    try {
      if (texts.has(row)) {
        const auto [metadata, value] = variant_from_json(texts[row]);
        assign(result, row, metadata, value);
        continue;
      }
    } catch (const Error& error) {
      if (!is_lenient) throw duck::InvalidInputException(error.what());
    }
    result.SetNull(row);
  }
}

/// Takes a metadata, a value and a path, and lets `put` store what is there or decline.
template <class Put>
void for_each_part(Scalar::ExecInput& input, Put put) try {
  const std::array arguments = {input.GetArg(0), input.GetArg(1), input.GetArg(2)};
  const Strings metadata(arguments[0]);
  const Strings values(arguments[1]);
  const Strings paths(arguments[2]);
  duck::Vector result = result_of(input);
  std::string_view parsed = "$";
  VariantPath path;
  for (size_t row = 0; row < input.GetRowCount(); ++row) {
    std::optional<std::string_view> part;
    if (metadata.has(row) && values.has(row) && paths.has(row)) {
      if (paths[row] != parsed) path = parse_variant_path(parsed = paths[row]);
      part = variant_at({metadata[row], values[row]}, path);
    }
    if (!part || !put(result, row, VariantView{metadata[row], *part})) result.SetNull(row);
  }
} catch (const Error& error) {
  throw duck::InvalidInputException(error.what());
}

void run_part(Scalar::ExecInput& input) {
  for_each_part(input, [](duck::Vector& result, size_t row, VariantView part) {
    assign(result, row, part.metadata, part.value);
    return true;
  });
}

/// Also takes the id of the type that the text is for, where a variant's stands for JSON.
void run_text(Scalar::ExecInput& input) {
  const auto type = static_cast<TypeId>(input.GetArg(3).GetValue(0).Get<int32_t>());
  for_each_part(input, [&](duck::Vector& result, size_t row, VariantView part) {
    const auto text =
        type == TypeId::Variant ? variant_to_json(part) : variant_text_for(part, type);
    if (text) result.AssignString(row, *text);
    return text.has_value();
  });
}

}  // namespace

void register_variant_functions(duck::Connection& connection) {
  duck::Factory& factory = connection.GetFactory();
  const auto define = [&](const char* name, void (*run)(Scalar::ExecInput&), const char* result,
                          std::initializer_list<const char*> parameters) {
    Scalar function = Scalar::Create(factory);
    function.SetName(name).SetExecCallback(run).SetNullHandling(
        duck::FunctionNullHandling::SPECIAL);
    int number = 0;
    for (const char* type : parameters)
      function.GetSignature().AddParameter(fmt::format("p{}", ++number), factory.ParseType(type));
    function.GetSignature().SetReturnType(factory.ParseType(result));
    connection.Register(function);
  };
  constexpr auto kVariant = "STRUCT(metadata BLOB, value BLOB)";
  define("deltaic_parse_json", run_parse, kVariant, {"VARCHAR", "BOOLEAN"});
  define("deltaic_variant_part", run_part, kVariant, {"BLOB", "BLOB", "VARCHAR"});
  define("deltaic_variant_text", run_text, "VARCHAR", {"BLOB", "BLOB", "VARCHAR", "INTEGER"});
}

}  // namespace deltaic
