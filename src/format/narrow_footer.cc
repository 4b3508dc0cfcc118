#include "format/narrow_footer.h"

#include <utility>
#include <vector>

#include "format/thrift.h"

namespace deltaic {
namespace {

using namespace thrift;

// Fields of FileMetaData, RowGroup and SchemaElement in parquet.thrift.
constexpr int64_t kSchema = 2;
constexpr int64_t kRowGroups = 4;
constexpr int64_t kColumnOrders = 7;
constexpr int64_t kChunks = 1;
constexpr int64_t kName = 4;
constexpr int64_t kChildCount = 5;
constexpr int64_t kFieldId = 9;

[[noreturn]] void reject() { fail(ErrorCode::Corrupt, "its footer is malformed"); }

/// Copies the footer, and puts shorter lists in place of those that have an item for each column.
class Narrower {
 public:
  Narrower(std::span<const uint8_t> footer, const ColumnChoice& is_chosen)
      : reader_(footer), is_chosen_(is_chosen) {}

  std::string run() && {
    reader_.read_struct(0, [&](int64_t id, Wire wire) {
      if (wire != kList) return false;
      if (id == kSchema) narrow_schema();
      if (id == kRowGroups) narrow_row_groups();
      if (id == kColumnOrders) narrow_leaves();
      return id == kSchema || id == kRowGroups || id == kColumnOrders;
    });
    if (reader_.overran()) reject();
    return std::move(out_ += reader_.since(copied_));
  }

 private:
  struct Element {
    std::string_view name;
    std::optional<int32_t> id;
    int32_t children = 0;
    std::string_view bytes;
  };

  Element read_element() {
    Element element;
    const size_t start = reader_.position();
    reader_.read_struct(1, [&](int64_t id, Wire wire) {
      if (id == kName && wire == kBinary) {
        element.name = reader_.binary();
      } else if (id == kChildCount && wire == kI32) {
        element.children = reader_.integer();
      } else if (id == kFieldId && wire == kI32) {
        element.id = reader_.integer();
      } else {
        return false;
      }
      return true;
    });
    if (reader_.overran() || element.children < 0) reject();
    element.bytes = reader_.since(start);
    return element;
  }

  /// The elements are a tree in pre-order, under one root.
  void narrow_schema() {
    const uint64_t count = start_list();
    read_element();
    std::vector<std::string_view> kept = {""};
    int32_t columns = 0;
    bool keeps = false;
    int64_t left_in_column = 0;
    for (uint64_t number = 1; number < count; ++number) {
      const Element element = read_element();
      if (left_in_column == 0) {
        keeps = number == 1 || is_chosen_(element.name, element.id);
        columns += keeps ? 1 : 0;
        left_in_column = 1;
      }
      left_in_column += element.children - 1;
      if (keeps) kept.push_back(element.bytes);
      if (element.children == 0) keeps_leaf_.push_back(keeps);
    }
    // A root with an empty name, and then the number of its children.
    std::string root = {(kName << 4U) | kBinary, 0, (1U << 4U) | kI32};
    append_integer(root, columns);
    kept[0] = root += static_cast<char>(kStop);
    end_list(kept);
  }

  void narrow_row_groups() {
    for (uint64_t left = reader_.list().first; left > 0 && !reader_.overran(); --left) {
      reader_.read_struct(1, [&](int64_t id, Wire wire) {
        if (id == kChunks && wire == kList) narrow_leaves();
        return id == kChunks && wire == kList;
      });
    }
  }

  void narrow_leaves() {
    if (start_list() != keeps_leaf_.size()) reject();
    std::vector<std::string_view> kept;
    for (const bool keeps : keeps_leaf_) {
      const size_t start = reader_.position();
      reader_.skip_struct(2);
      if (keeps) kept.push_back(reader_.since(start));
    }
    end_list(kept);
  }

  uint64_t start_list() {
    out_ += reader_.since(copied_);
    const auto [count, item] = reader_.list();
    if (item != kStruct) reject();
    return count;
  }

  void end_list(std::span<const std::string_view> structs) {
    out_ += static_cast<char>(0xF0U | kStruct);
    append_varint(out_, structs.size());
    for (const std::string_view bytes : structs) out_ += bytes;
    copied_ = reader_.position();
  }

  Reader reader_;
  const ColumnChoice& is_chosen_;
  std::vector<bool> keeps_leaf_;
  std::string out_;
  size_t copied_ = 0;
};

}  // namespace

std::string narrow_footer(std::span<const uint8_t> footer, const ColumnChoice& is_chosen) {
  return Narrower(footer, is_chosen).run();
}

}  // namespace deltaic
