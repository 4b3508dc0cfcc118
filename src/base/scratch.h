#pragma once

#include <algorithm>
#include <span>

#include "base/arrow.h"

namespace deltaic {

/// Bytes after the end of a `Scratch` that may be read and written, so that loops can use whole
/// words.
constexpr size_t kSlack = 64;

/// A vector of plain values that leaves new elements uninitialised.
template <class T>
class Scratch {
 public:
  /// Keeps the elements that it has.
  T* resize(size_t size) {
    if (size > capacity_ || data_ == nullptr) {
      capacity_ = std::max(size, capacity_ * 2);
      BufferPtr larger = allocate(static_cast<int64_t>((capacity_ * sizeof(T)) + kSlack));
      auto* moved = larger->mutable_data_as<T>();
      std::copy_n(data_, size_, moved);
      buffer_ = std::move(larger);
      data_ = moved;
    }
    size_ = size;
    return data_;
  }

  /// Adds `count` elements, and returns the first.
  T* extend(size_t count) {
    const size_t before = size_;
    return resize(before + count) + before;
  }

  void push_back(const T& value) { *extend(1) = value; }
  void clear() { size_ = 0; }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::span<T> span() const { return {data_, size_}; }
  T& operator[](size_t index) const { return data_[index]; }

 private:
  BufferPtr buffer_;
  T* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace deltaic
