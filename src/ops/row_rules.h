#pragma once

#include <arrow/type_fwd.h>

#include <map>
#include <string>
#include <vector>

#include "base/arrow.h"
#include "deltaic/batch_stream.h"
#include "engine/syntax.h"
#include "log/transaction.h"

namespace deltaic {

/// Whether the table can compute a column that new rows lack.
bool is_computed(const Field& field);
bool has_default(const Field& field);

/// Throws if the column is an identity that only the table may set.
void require_settable(const Field& field);

/// The one step between any operation and the writer: defaults, identity and generated columns,
/// string lengths, invariants and CHECK constraints. NOT NULL is the writer's, which sees each
/// null.
class RowRules {
 public:
  /// The table must outlive the rules.
  RowRules(const TableDefinition& table, const Settings& settings);

  /// Whether `apply` may change or refuse rows that have all their columns.
  [[nodiscard]] bool checks_rows() const {
    return !checks_.empty() || !generated_.empty() || !declared_types_.empty();
  }

  /// Finds mistakes in the expressions, without any rows.
  void validate();

  /// `columns` are the table's, with its types, and a null pointer for each one that is absent.
  /// Threads may share the rules as long as no identity column is absent.
  Batch apply(arrow::ArrayVector columns, int64_t rows);

  /// Stores how far the identity columns have counted.
  void record(Transaction& transaction) const;

 private:
  struct Check {
    Expr condition;
    std::string name;
  };

  void add_invariants(const Schema& fields);
  ArrayPtr next_identities(size_t column, int64_t rows);
  void compute(const std::map<size_t, Expr>& expressions, arrow::ArrayVector& columns,
               int64_t rows) const;
  void enforce(const std::vector<Check>& checks, const Batch& batch) const;

  const TableDefinition& table_;
  Settings settings_;
  std::map<size_t, Expr> defaults_;
  std::map<size_t, Expr> generated_;
  std::map<size_t, DataType> declared_types_;
  std::vector<Check> checks_;
  std::map<size_t, int64_t> last_identities_;
};

}  // namespace deltaic
