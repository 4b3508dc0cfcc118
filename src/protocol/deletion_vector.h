#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "deltaic/actions.h"

namespace deltaic {

/// Where a stored vector's length, payload and checksum lie.
struct VectorLocation {
  std::string path;
  int64_t offset;
  int64_t length;
};

/// Nothing for an inline vector, or none.
std::optional<VectorLocation> locate(const DeletionVector& vector);
inline std::optional<VectorLocation> locate(const std::optional<DeletionVector>& vector) {
  return vector ? locate(*vector) : std::nullopt;
}

/// The id of a new file of vectors.
std::string new_vector_file();

/// The positions of a file's deleted rows.
class DeletedRows {
 public:
  /// `stored` is the bytes at the vector's location, and is ignored for an inline vector.
  DeletedRows(const DeletionVector& vector, std::string_view stored);
  DeletedRows();
  ~DeletedRows();
  DeletedRows(const DeletedRows&) = delete;
  DeletedRows& operator=(const DeletedRows&) = delete;

  /// The deleted positions from `first` to `first + count - 1`, ascending, less `first`.
  [[nodiscard]] std::vector<uint32_t> within(int64_t first, int64_t count) const;

  [[nodiscard]] int64_t size() const;
  void add(int64_t first, std::span<const uint32_t> rows);

  /// Appends the vector to the content of the file that `new_vector_file` named, and describes it.
  DeletionVector store(const std::string& file_id, std::string& content);

 private:
  struct Bitmap;
  std::unique_ptr<Bitmap> bitmap_;
};

}  // namespace deltaic
