#pragma once

#include <cstring>

#include "core/kernels/strided_view.h"
#include "core/tensor/array.h"

// Moving elements by their size alone, whatever their type. A string moves as a std::string_view into its array.
namespace flatlens {

/// An array's elements, for reading. The array must outlive this and any assembly that takes strings from it.
class Elements {
 public:
  Elements(const Array& array);
  Elements(const Elements&) = delete;

  const uint8_t* data() const { return data_; }

 private:
  std::vector<std::string_view> strings_;
  const uint8_t* data_;
};

/// An array being put together from the elements of others of its type. Positions are not checked.
class Assembly {
 public:
  /// The elements are uninitialised.
  explicit Assembly(const ArrayType& type);
  /// Writes into those numbers, which nothing else may read any more.
  explicit Assembly(const Array& overwritten);

  bool empty() const { return count_ == 0; }
  /// Sets all elements to the first of `value`.
  void fill(const Array& value);
  void fill(const StridedView& part, const Array& value);
  void copyRun(int64_t to, const Elements& source, int64_t from, int64_t count) {
    std::memcpy(data_ + to * size_, source.data() + from * size_, count * size_);
  }
  /// The views have the same shape.
  void copy(const StridedView& to, const Elements& source, const StridedView& from);
  void copyWithin(const StridedView& to, const StridedView& from);
  Array finish() const;

 private:
  ArrayType type_;
  int64_t count_;
  size_t size_;
  Array storage_;
  uint8_t* data_;
};

/// Whether its elements follow one another.
bool isInOrder(const StridedView& view);
/// The view's elements as an array of that shape, which has as many. Shares the bytes when they are all in order.
Array takeView(const Array& array, const StridedView& view, const Shape& shape);
/// Runs of equal length, from each of `starts`, that together fill the shape.
Array takeRuns(const Array& array, std::span<const int64_t> starts, const Shape& shape);
Array padArray(const Array& array, const std::vector<AxisPadding>& paddings, const Array& value);
/// Numbers as an array of INT32 or INT64.
Array indexArray(const ArrayType& type, std::span<const int64_t> numbers);

}  // namespace flatlens
