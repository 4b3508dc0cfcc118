#include "protocol/action_arrow.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "protocol/arrow_types.h"
#include "protocol/features.h"
#include "protocol/properties.h"
#include "protocol/statistics_arrow.h"

namespace deltaic {
namespace {

using arrow::Type;

/// An array with its descendants looked up and their types checked, ready to be read row by row.
struct Column {
  const arrow::Array* array = nullptr;  ///< Null if the checkpoint lacks it, or it is all null.
  std::vector<Column> children;

  [[nodiscard]] bool has(int64_t row) const { return array != nullptr && array->IsValid(row); }

  template <class A>
  [[nodiscard]] const A& as() const {
    return static_cast<const A&>(*array);
  }
};

template <class T>
Column bind(const ArrayPtr& array, std::string_view name) {
  if constexpr (Optional<T>) {
    return bind<typename T::value_type>(array, name);
  } else {
    if (!array || array->null_count() == array->length()) return {};
    Column column{array.get()};
    const Type::type id = array->type_id();
    const auto require = [&](bool right_type) {
      if (right_type) return;
      fail(ErrorCode::Corrupt, "its column '{}' has the type {}", name, array->type()->ToString());
    };
    if constexpr (Record<T>) {
      require(id == Type::STRUCT);
      for_each_member<T>([&]<class M>(const M& member, size_t) {
        const auto child = column.as<arrow::StructArray>().GetFieldByName(std::string(member.name));
        column.children.push_back(bind<typename M::Type>(child, member.name));
      });
    } else if constexpr (StringMap<T>) {
      require(id == Type::MAP);
      column.children = {bind<std::string>(column.as<arrow::MapArray>().keys(), name),
                         bind<std::string>(column.as<arrow::MapArray>().items(), name)};
    } else if constexpr (std::same_as<T, std::vector<std::string>>) {
      require(id == Type::LIST);
      column.children = {bind<std::string>(column.as<arrow::ListArray>().values(), name)};
    } else if constexpr (std::same_as<T, std::string>) {
      require(arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id));
    } else if constexpr (std::same_as<T, bool>) {
      require(id == Type::BOOL);
    } else {
      require(id == Type::INT32 || id == Type::INT64);
    }
    return column;
  }
}

std::optional<std::string_view> text_at(const Column& column, int64_t row) {
  if (!column.has(row)) return std::nullopt;
  return bytes_at(*column.array, row);
}

template <class T>
void read(const Column& column, int64_t row, T& out) {
  if constexpr (Record<T>) {
    for_each_member<T>([&](const auto& member, size_t position) {
      if (const Column& child = column.children[position]; child.has(row)) {
        read(child, row, out.*member.pointer);
      } else if (member.required) {
        fail(ErrorCode::Corrupt, "an action has no '{}'", member.name);
      }
    });
  } else if constexpr (Optional<T>) {
    read(column, row, out.emplace());
  } else if constexpr (StringMap<T> || std::same_as<T, std::vector<std::string>>) {
    const auto& list = column.as<arrow::ListArray>();
    for (int64_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i) {
      const std::string_view first = text_at(column.children[0], i).value_or("");
      if constexpr (StringMap<T>) {
        put_entry(out, first, text_at(column.children[1], i));
      } else {
        out.emplace_back(first);
      }
    }
  } else if constexpr (std::same_as<T, std::string>) {
    out = bytes_at(*column.array, row);
  } else if constexpr (std::same_as<T, bool>) {
    out = column.as<arrow::BooleanArray>().Value(row);
  } else if (column.array->type_id() == Type::INT32) {
    out = column.as<arrow::Int32Array>().Value(row);
  } else {
    out = static_cast<T>(column.as<arrow::Int64Array>().Value(row));
  }
}

void fill_in_parsed_statistics(const arrow::StructArray& adds, std::vector<AddFile>& files) {
  const auto parsed = adds.GetFieldByName("stats_parsed");
  if (!parsed) return;
  auto file = files.begin();
  for (int64_t row = 0; row < adds.length(); ++row) {
    if (adds.IsNull(row)) continue;
    if (!file->stats && parsed->IsValid(row)) file->stats = parsed_statistics_to_json(*parsed, row);
    ++file;
  }
}

template <class T>
BufferPtr validity_of(const std::vector<const T*>& rows) {
  arrow::TypedBufferBuilder<bool> bits(memory_pool());
  check(bits.Reserve(std::ssize(rows)));
  for (const T* row : rows) bits.UnsafeAppend(row != nullptr);
  return unwrap(bits.Finish());
}

template <class T>
const auto* content_of(const T& value) {
  if constexpr (Optional<T>) {
    return value ? &*value : nullptr;
  } else {
    return &value;
  }
}

template <class T>
ArrayPtr build(const std::vector<const T*>& rows);

template <Record T>
ArrayPtr build_struct(const std::vector<const T*>& rows) {
  arrow::ArrayVector children;
  std::vector<std::string> names;
  for_each_member<T>([&](const auto& member, size_t) {
    std::vector<decltype(content_of(rows[0]->*member.pointer))> values(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] != nullptr) values[i] = content_of(rows[i]->*member.pointer);
    }
    children.push_back(build(values));
    names.emplace_back(member.name);
  });
  return unwrap(arrow::StructArray::Make(children, names, validity_of(rows)));
}

template <class T>
ArrayPtr build_collection(const std::vector<const T*>& rows) {
  std::vector<int32_t> ends = {0};
  std::vector<const std::string*> keys;
  std::vector<const std::string*> items;
  for (const T* row : rows) {
    for (static const T kNone; const auto& entry : row != nullptr ? *row : kNone) {
      if constexpr (StringMap<T>) {
        keys.push_back(&entry.first);
        items.push_back(content_of(entry.second));
      } else {
        items.push_back(&entry);
      }
    }
    ends.push_back(static_cast<int32_t>(items.size()));
  }
  const BufferPtr offsets = arrow::Buffer::FromVector(std::move(ends));
  if constexpr (StringMap<T>) {
    return std::make_shared<arrow::MapArray>(arrow::map(arrow::utf8(), arrow::utf8()), rows.size(),
                                             offsets, build(keys), build(items), validity_of(rows));
  } else {
    return std::make_shared<arrow::ListArray>(arrow::list(arrow::utf8()), rows.size(), offsets,
                                              build(items), validity_of(rows));
  }
}

/// Null pointers become nulls.
template <class T>
ArrayPtr build(const std::vector<const T*>& rows) {
  if constexpr (Record<T>) {
    return build_struct(rows);
  } else if constexpr (StringMap<T> || std::same_as<T, std::vector<std::string>>) {
    return build_collection(rows);
  } else {
    typename arrow::CTypeTraits<T>::BuilderType builder(memory_pool());
    check(builder.Reserve(std::ssize(rows)));
    for (const T* row : rows) {
      if (row != nullptr) {
        check(builder.Append(*row));
      } else {
        builder.UnsafeAppendNull();
      }
    }
    return unwrap(builder.Finish());
  }
}

/// Gives the `add` column the forms of statistics that the table asks for. Its files come last.
ArrayPtr with_statistics(const arrow::StructArray& adds, const std::vector<AddFile>& files,
                         const TableDefinition& table) {
  arrow::ArrayVector children = adds.fields();
  arrow::FieldVector fields = adds.type()->fields();
  if (!property_flag(table.properties(), property::kStatsAsJson)) {
    const int stats = adds.struct_type()->GetFieldIndex("stats");
    children.erase(children.begin() + stats);
    fields.erase(fields.begin() + stats);
  }
  const auto add = [&](const char* name, const ArrayPtr& array) {
    if (!array) return;
    const auto before =
        unwrap(arrow::MakeArrayOfNull(array->type(), adds.length() - array->length()));
    children.push_back(unwrap(arrow::Concatenate({before, array})));
    fields.push_back(arrow::field(name, array->type()));
  };
  if (property_flag(table.properties(), property::kStatsAsStruct)) {
    add("stats_parsed", statistics_array(table, table.physical, files));
    add("partitionValues_parsed", partition_array(table, table.physical, files));
  }
  return unwrap(arrow::StructArray::Make(children, fields, adds.null_bitmap()));
}

}  // namespace

Actions actions_from_batch(const arrow::RecordBatch& batch) {
  Actions actions;
  for_each_member<Actions>([&]<class M>(const M& member, size_t) {
    const ArrayPtr array = batch.GetColumnByName(std::string(member.name));
    const Column column = bind<typename M::Type::value_type>(array, member.name);
    if (column.array == nullptr) return;
    auto& out = actions.*member.pointer;
    out.reserve(array->length() - array->null_count());
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      if (column.has(row)) read(column, row, out.emplace_back());
    }
    if (member.name == "add")
      fill_in_parsed_statistics(column.as<arrow::StructArray>(), actions.adds);
  });
  return actions;
}

Batch actions_to_batch(const Actions& actions, const TableDefinition& table) {
  size_t total = 0;
  for_each_member<Actions>(
      [&](const auto& member, size_t) { total += (actions.*member.pointer).size(); });
  const bool v2 = supports(table.protocol, "v2Checkpoint");
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  size_t next = 0;
  for_each_member<Actions>([&]<class M>(const M& member, size_t) {
    if (member.name == "cdc") return;
    if (!v2 && (member.name == "sidecar" || member.name == "checkpointMetadata")) return;
    std::vector<const typename M::Type::value_type*> rows(total);
    for (const auto& action : actions.*member.pointer) rows[next++] = &action;
    ArrayPtr column = build(rows);
    if (member.name == "add") {
      column =
          with_statistics(static_cast<const arrow::StructArray&>(*column), actions.adds, table);
    }
    fields.push_back(arrow::field(std::string(member.name), column->type()));
    columns.push_back(std::move(column));
  });
  return arrow::RecordBatch::Make(arrow::schema(fields), static_cast<int64_t>(total), columns);
}

}  // namespace deltaic
