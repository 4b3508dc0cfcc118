#include "format/file_layout.h"

#include <arrow/type.h>
#include <parquet/properties.h>
#include <parquet/schema.h>

#include "base/fail.h"
#include "base/text.h"
#include "deltaic/settings.h"
#include "protocol/iceberg_compat.h"

namespace deltaic {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::Type;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using parquet::schema::NodeVector;

constexpr int kMaxLevel = 250;

arrow::Compression::type codec_named(const std::string& name) {
  const std::string lower = to_lower(name);
  if (lower == "none" || lower == "uncompressed") return arrow::Compression::UNCOMPRESSED;
  if (lower == "snappy") return arrow::Compression::SNAPPY;
  if (lower == "zstd") return arrow::Compression::ZSTD;
  if (lower == "gzip") return arrow::Compression::GZIP;
  if (lower == "brotli") return arrow::Compression::BROTLI;
  if (lower == "lz4") return arrow::Compression::LZ4_HADOOP;
  if (lower == "lz4_raw") return arrow::Compression::LZ4;
  fail(ErrorCode::InvalidArgument,
       "'{}' is not one of the codecs snappy, zstd, gzip, brotli, lz4, lz4_raw and uncompressed",
       name);
}

NodePtr primitive_node(const std::string& name, Repetition::type repetition, const DataType& type,
                       int id) {
  const auto node = [&](Type::type physical,
                        std::shared_ptr<const LogicalType> logical = LogicalType::None(),
                        int length = -1) {
    return parquet::schema::PrimitiveNode::Make(name, repetition, std::move(logical), physical,
                                                length, id);
  };
  switch (type.id) {
    case TypeId::Boolean:
      return node(Type::BOOLEAN);
    case TypeId::Byte:
      return node(Type::INT32, LogicalType::Int(8, true));
    case TypeId::Short:
      return node(Type::INT32, LogicalType::Int(16, true));
    case TypeId::Integer:
      return node(Type::INT32);
    case TypeId::Long:
      return node(Type::INT64);
    case TypeId::Float:
      return node(Type::FLOAT);
    case TypeId::Double:
      return node(Type::DOUBLE);
    case TypeId::String:
      return node(Type::BYTE_ARRAY, LogicalType::String());
    case TypeId::Binary:
      return node(Type::BYTE_ARRAY);
    case TypeId::Date:
      return node(Type::INT32, LogicalType::Date());
    case TypeId::Timestamp:
    case TypeId::TimestampNtz:
      return node(Type::INT64, LogicalType::Timestamp(type.id == TypeId::Timestamp,
                                                      LogicalType::TimeUnit::MICROS));
    case TypeId::Decimal: {
      const auto decimal = LogicalType::Decimal(type.precision, type.scale);
      const size_t bytes = stored_decimal_bytes(type.precision);
      if (bytes <= 8) return node(bytes == 4 ? Type::INT32 : Type::INT64, decimal);
      return node(Type::FIXED_LEN_BYTE_ARRAY, decimal, static_cast<int>(bytes));
    }
    default:
      fail(ErrorCode::Unsupported, "Deltaic cannot write column '{}', which is {}", name,
           to_string(type));
  }
}

/// A variant is written as a struct, unshredded.
Schema with_variants_as_structs(Schema schema) {
  for (Field& field : schema) {
    if (field.type.id == TypeId::Variant) field.type = variant_storage();
    field.type.children = with_variants_as_structs(std::move(field.type.children));
  }
  return schema;
}

/// The node of `field`, child number `index` of `parent`, or null if it is void.
NodePtr make_node(const Field& field, size_t index, Leaf parent, ColumnMapping mapping,
                  std::vector<Leaf>& leaves) {
  const TypeId kind = field.type.id;
  if (kind == TypeId::Void) return nullptr;
  Leaf here = std::move(parent);
  here.path.push_back(index);
  here.fields.push_back(&field);
  here.name += (here.name.empty() ? "" : ".") + field.name;
  const bool repeats = kind == TypeId::Array || kind == TypeId::Map;
  here.max_definition += (field.nullable ? 1 : 0) + (repeats ? 1 : 0);
  here.max_repetition += repeats ? 1 : 0;
  if (here.max_definition > kMaxLevel)
    fail(ErrorCode::Unsupported, "Column '{}' nests too deeply", here.name);

  const std::string name = physical_name(field, mapping);
  const auto repetition = field.nullable ? Repetition::OPTIONAL : Repetition::REQUIRED;
  const int id = mapping == ColumnMapping::None ? -1 : column_id(field).value_or(-1);
  if (!repeats && kind != TypeId::Struct) {
    leaves.push_back(std::move(here));
    return primitive_node(name, repetition, field.type, id);
  }
  NodeVector children;
  for (size_t i = 0; i < field.type.children.size(); ++i) {
    if (auto child = make_node(field.type.children[i], i, here, mapping, leaves))
      children.push_back(child);
  }
  if (children.empty() || (repeats && children.size() < field.type.children.size())) {
    fail(ErrorCode::SchemaMismatch,
         "Column '{}' is {}, which Parquet cannot store. Give its content a type", here.name,
         to_string(field.type));
  }
  if (!repeats) return GroupNode::Make(name, repetition, children, nullptr, id);
  const bool is_list = kind == TypeId::Array;
  const NodePtr entries =
      GroupNode::Make(is_list ? "list" : "key_value", Repetition::REPEATED, children);
  return GroupNode::Make(name, repetition, {entries},
                         is_list ? LogicalType::List() : LogicalType::Map(), id);
}

}  // namespace

size_t stored_decimal_bytes(int precision) {
  if (precision <= 18) return precision <= 9 ? 4 : 8;
  return arrow::DecimalType::DecimalSize(precision);
}

FileLayout::FileLayout(Schema schema, std::span<const size_t> columns, ColumnMapping mapping,
                       ParquetOptions options)
    : schema_(with_variants_as_structs(with_nested_ids(std::move(schema)))),
      options_(std::move(options)),
      codec_(codec_named(options_.codec.value_or("snappy"))),
      descriptor_(std::make_unique<parquet::SchemaDescriptor>()) {
  if (options_.row_group_rows < 1 || options_.page_rows < 1 || options_.page_bytes < 1) {
    fail(ErrorCode::InvalidArgument, "The sizes of row groups and pages must be at least 1");
  }
  NodeVector nodes;
  for (const size_t column : columns) {
    if (auto node = make_node(schema_[column], column, {}, mapping, leaves_)) nodes.push_back(node);
  }
  if (nodes.empty()) {
    fail(ErrorCode::SchemaMismatch,
         "Every data column is untyped and null, which Parquet cannot store. Give one a type");
  }
  descriptor_->Init(GroupNode::Make("schema", Repetition::REQUIRED, nodes));
  properties_ = parquet::WriterProperties::Builder()
                    .compression(codec_)
                    ->created_by(fmt::format("deltaic version {}", version()))
                    ->build();
}

FileLayout::~FileLayout() = default;

}  // namespace deltaic
