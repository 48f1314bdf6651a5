#include "core/kernels/moving.h"

#include "core/base/limits.h"

namespace flatlens {
namespace {

/// One loop of a copy, with its steps in bytes.
struct CopyLoop {
  int64_t count = 1;
  int64_t toStep = 0;
  int64_t fromStep = 0;
};

using PlaneCopy = void (*)(uint8_t* to, const uint8_t* from, CopyLoop rows, CopyLoop columns, size_t bytes);

/// A fixed size lets the compiler make each memcpy one move. Columns go in strips so that a transposition finds the
/// lines it reads across still cached.
template <size_t fixedBytes>
void copyPlane(uint8_t* to, const uint8_t* from, CopyLoop rows, CopyLoop columns, size_t bytes) {
  constexpr int64_t strip = 128;
  for (int64_t first = 0; first < columns.count; first += strip) {
    const int64_t width = std::min(strip, columns.count - first);
    for (int64_t row = 0; row < rows.count; ++row) {
      uint8_t* out = to + row * rows.toStep + first * columns.toStep;
      const uint8_t* in = from + row * rows.fromStep + first * columns.fromStep;
#pragma GCC unroll 4
      for (int64_t i = 0; i < width; ++i)
        std::memcpy(out + i * columns.toStep, in + i * columns.fromStep, fixedBytes > 0 ? fixedBytes : bytes);
    }
  }
}

/// For elements of 4 bytes that are read down the rows and written along the columns, 4 by 4 in registers.
void transposePlane(uint8_t* to, const uint8_t* from, CopyLoop rows, CopyLoop columns, size_t bytes) {
  using Words = uint32_t __attribute__((vector_size(16)));
  constexpr int64_t strip = 16;
  const int64_t height = rows.count / 4 * 4, width = columns.count / strip * strip;
  for (int64_t first = 0; first < width; first += strip)
    for (int64_t row = 0; row < height; row += 4)
      for (int64_t column = first; column < first + strip; column += 4) {
        std::array<Words, 4> tile;
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i)
          std::memcpy(&tile[i], from + 4 * row + (column + i) * columns.fromStep, sizeof(Words));
#pragma GCC unroll 2
        for (int round = 0; round < 2; ++round)
          tile = {__builtin_shufflevector(tile[0], tile[2], 0, 4, 1, 5),
                  __builtin_shufflevector(tile[0], tile[2], 2, 6, 3, 7),
                  __builtin_shufflevector(tile[1], tile[3], 0, 4, 1, 5),
                  __builtin_shufflevector(tile[1], tile[3], 2, 6, 3, 7)};
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) std::memcpy(to + (row + i) * rows.toStep + 4 * column, &tile[i], sizeof(Words));
      }
  copyPlane<4>(to + height * rows.toStep, from + 4 * height, {rows.count - height, rows.toStep, 4},
               {width, 4, columns.fromStep}, bytes);
  copyPlane<4>(to + 4 * width, from + width * columns.fromStep, rows, {columns.count - width, 4, columns.fromStep},
               bytes);
}

PlaneCopy planeCopyFor(size_t bytes, CopyLoop rows, CopyLoop columns) {
  if (bytes == 4 && rows.fromStep == 4 && columns.toStep == 4) return transposePlane;
  switch (bytes) {
    case 1: return copyPlane<1>;
    case 2: return copyPlane<2>;
    case 4: return copyPlane<4>;
    case 8: return copyPlane<8>;
    case 16: return copyPlane<16>;
    default: return copyPlane<0>;
  }
}

/// Outermost first. Axes that continue each other in both views become one loop.
std::vector<CopyLoop> copyLoops(const StridedView& to, const StridedView& from, int64_t size) {
  std::vector<CopyLoop> loops;
  loops.reserve(to.shape.size() + 2);
  for (size_t axis = 0; axis < to.shape.size(); ++axis) {
    const CopyLoop loop{to.shape[axis], to.strides[axis] * size, from.strides[axis] * size};
    if (loop.count == 1) continue;
    if (!loops.empty() && loops.back().toStep == loop.toStep * loop.count &&
        loops.back().fromStep == loop.fromStep * loop.count)
      loops.back() = {loops.back().count * loop.count, loop.toStep, loop.fromStep};
    else
      loops.push_back(loop);
  }
  return loops;
}

void runLoops(uint8_t* to, const uint8_t* from, std::span<const CopyLoop> loops, PlaneCopy plane, size_t bytes) {
  if (loops.size() == 2) return plane(to, from, loops[0], loops[1], bytes);
  for (int64_t i = 0; i < loops[0].count; ++i)
    runLoops(to + i * loops[0].toStep, from + i * loops[0].fromStep, loops.subspan(1), plane, bytes);
}

void copyStrided(uint8_t* target, const StridedView& to, const uint8_t* source, const StridedView& from, int64_t size) {
  if (std::ranges::count(to.shape, 0) > 0) return;
  std::vector<CopyLoop> loops = copyLoops(to, from, size);
  int64_t bytes = size;
  if (!loops.empty() && loops.back().toStep == size && loops.back().fromStep == size) {
    bytes *= loops.back().count;
    loops.pop_back();
  }
  while (loops.size() < 2) loops.insert(loops.begin(), CopyLoop());
  // The plane is the axis along which writes are closest, and the one along which reads are.
  const auto rows = loops.end() - 2;
  const auto readStep = [](const CopyLoop& loop) { return loop.fromStep == 0 ? INT64_MAX : std::abs(loop.fromStep); };
  std::iter_swap(rows, std::ranges::min_element(loops.begin(), rows + 1, {}, readStep));
  constexpr int64_t shortLoop = 8;
  if (loops.back().count < std::min(shortLoop, rows->count)) std::swap(loops.back(), *rows);
  runLoops(target + to.first * size, source + from.first * size, loops, planeCopyFor(bytes, *rows, loops.back()),
           bytes);
}

Array assemblyStorage(const ArrayType& type) {
  if (type.element != ElementType::String) return Array::uninitialized(type);
  const uint64_t count = elementCount(type.shape);
  if (count > limits::tensorBytes / sizeof(std::string_view)) fail("{} has too many strings", type.text());
  return Array::uninitialized({ElementType::UInt8, {toDimension(count), sizeof(std::string_view)}});
}

/// How many of an axis's elements a negative edge cuts off.
int64_t croppedBy(int64_t edge, int64_t step) { return edge < 0 ? (-edge + step - 1) / step : 0; }

/// Filling all of a large image would take as long as copying into it.
bool hasNarrowMargins(const Shape& shape, std::span<const AxisPadding> paddings) {
  return std::ranges::equal(shape, paddings, [](int32_t size, const AxisPadding& padding) {
    return padding.before >= 0 && padding.after >= 0 && padding.between == 0 &&
           padding.before + padding.after <= size / 16;
  });
}

}  // namespace

Elements::Elements(const Array& array) : data_(array.bytes().data()) {
  if (array.type() != ElementType::String || array.size() == 0) return;
  strings_ = array.strings();
  data_ = reinterpret_cast<const uint8_t*>(strings_.data());
}

Assembly::Assembly(const ArrayType& type)
    : type_(type),
      count_(elementCount(type.shape)),
      size_(type.element == ElementType::String ? sizeof(std::string_view) : elementSize(type.element)),
      storage_(assemblyStorage(type)),
      data_(storage_.writableBytes()) {}

Assembly::Assembly(const Array& overwritten)
    : type_(overwritten.arrayType()),
      count_(overwritten.size()),
      size_(elementSize(overwritten.type())),
      storage_(overwritten),
      data_(storage_.writableBytes()) {}

void Assembly::fill(const Array& value) {
  if (empty()) return;
  const Elements source(value);
  const uint8_t* element = source.data();
  const size_t total = count_ * size_;
  if (std::equal(element + 1, element + size_, element)) {
    std::memset(data_, *element, total);
    return;
  }
  std::memcpy(data_, element, size_);
  for (size_t done = size_; done < total; done *= 2) std::memcpy(data_ + done, data_, std::min(done, total - done));
}

void Assembly::fill(const StridedView& part, const Array& value) {
  StridedView everywhere(part.shape);
  std::ranges::fill(everywhere.strides, 0);
  copy(part, value, everywhere);
}

void Assembly::copy(const StridedView& to, const Elements& source, const StridedView& from) {
  copyStrided(data_, to, source.data(), from, size_);
}

void Assembly::copyWithin(const StridedView& to, const StridedView& from) {
  copyStrided(data_, to, data_, from, size_);
}

Array Assembly::finish() const {
  if (type_.element != ElementType::String) return storage_;
  return Array::ofStrings(type_.shape, std::span(reinterpret_cast<const std::string_view*>(data_), count_));
}

bool isInOrder(const StridedView& view) {
  int64_t stride = 1;
  for (size_t axis = view.shape.size(); axis-- > 0; stride *= view.shape[axis])
    if (view.shape[axis] != 1 && view.strides[axis] != stride) return false;
  return true;
}

Array takeView(const Array& array, const StridedView& view, const Shape& shape) {
  if (elementCount(shape) == array.size() && isInOrder(view)) return array.reshaped(shape);
  Assembly result({array.type(), shape});
  result.copy(StridedView(view.shape), array, view);
  return result.finish();
}

Array takeRuns(const Array& array, std::span<const int64_t> starts, const Shape& shape) {
  Assembly result({array.type(), shape});
  if (result.empty()) return result.finish();
  const Elements source(array);
  const int64_t run = elementCount(shape) / std::ssize(starts);
  for (int64_t i = 0; i < std::ssize(starts); ++i) result.copyRun(i * run, source, starts[i], run);
  return result.finish();
}

Array padArray(const Array& array, const std::vector<AxisPadding>& paddings, const Array& value) {
  const Shape shape = paddedShape(array.shape(), paddings);
  Assembly result({array.type(), shape});
  const bool fillsMargins = hasNarrowMargins(shape, paddings);
  if (!fillsMargins) result.fill(value);
  StridedView to(shape);
  StridedView from(array.shape());
  for (int axis = 0; axis < array.rank(); ++axis) {
    const auto [before, after, between] = paddings[axis];
    const int64_t step = between + 1;
    const int64_t skipped = croppedBy(before, step);
    const int64_t kept = std::max<int64_t>(from.shape[axis] - skipped - croppedBy(after, step), 0);
    if (fillsMargins && before > 0) result.fill(StridedView(to).narrow(axis, 0, before), value);
    if (fillsMargins && after > 0) result.fill(StridedView(to).narrow(axis, before + kept, after), value);
    from.narrow(axis, skipped, kept);
    to.narrow(axis, before + skipped * step, kept, step);
  }
  result.copy(to, array, from);
  return result.finish();
}

Array indexArray(const ArrayType& type, std::span<const int64_t> numbers) {
  Array result = Array::uninitialized(type);
  dispatch<int32_t, int64_t>(type.element,
                             [&]<typename T>() { std::ranges::copy(numbers, result.writable<T>().begin()); });
  return result;
}

}  // namespace flatlens
