#include <cmath>

#include "core/kernels/moving.h"
#include "core/kernels/simd/instruction_sets.h"
#include "core/kernels/strided_view.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"
#include "core/ops/resizing.h"
#include "core/ops/tflite/shape/selections.h"

namespace flatlens {
namespace {

/// For `ShapeOnly`, no value is read that affects only where the view starts.
enum class ViewNeed : uint8_t { ShapeOnly, Everything };

/// STRIDED_SLICE's entries: one for each term of a Python subscript.
class Subscript {
 public:
  Subscript(const OpContext& c, ViewNeed need) : c_(c), need_(need), length_(c.shapeOfRank(1, 1)[0]) {
    for (const int input : {1, 2, 3}) {
      expectIntegers(c, input);
      expectShape(c, input, {length_});
    }
  }

  int length() const { return length_; }
  bool has(std::string_view mask, int term) const { return term < 32 && (c_.options().integer(mask) >> term & 1) != 0; }
  bool isEllipsis(int term) const { return has("ellipsis_mask", term); }
  bool isNewAxis(int term) const { return has("new_axis_mask", term) && !isEllipsis(term); }

  /// Applies a term to an axis of the input, and adds what remains of it to the view.
  void select(int term, int32_t size, int64_t stride, StridedView& view) const {
    const int64_t step = entry(3, term);
    require(step != 0, "its stride {} is zero", term);
    const int64_t low = step > 0 ? 0 : -1;
    const int64_t high = low + size;
    const auto clamped = [&](int64_t index) { return std::clamp(index < 0 ? index + size : index, low, high); };
    const bool shrinks = has("shrink_axis_mask", term);
    const bool endIsOffset = c_.options().flag("offset") && !has("end_mask", term);
    const bool skipsBegin = need_ == ViewNeed::ShapeOnly && !c_.isConstant(1) && (shrinks || endIsOffset);
    const int64_t begin = has("begin_mask", term) || skipsBegin ? (step > 0 ? low : high) : clamped(entry(1, term));
    view.first += begin * stride;
    if (shrinks) {
      require(begin >= 0 && begin < size, "its begin {} is outside an axis of size {}", term, size);
      return;
    }
    int64_t end = step > 0 ? high : low;
    if (!has("end_mask", term)) end = clamped(entry(2, term) + (endIsOffset ? begin : 0));
    const int64_t count = std::max<int64_t>((end - begin + step + (step > 0 ? -1 : 1)) / step, 0);
    view.appendAxis(toDimension(count), count > 1 ? stride * step : 0);
  }

 private:
  /// Numbers past any axis's size all mean the same, so they are cut short of overflowing.
  int64_t entry(int input, int term) const {
    return static_cast<int64_t>(std::clamp(c_.value(input).number(term), -0x1p40, 0x1p40));
  }

  const OpContext& c_;
  ViewNeed need_;
  int32_t length_;
};

StridedView sliceView(const OpContext& c, ViewNeed need) {
  const int rank = c.rank(0);
  expectIntegers(c, 1);
  expectShape(c, 1, {rank});
  const std::vector<int64_t> sizes = integersOfShape(c, 2, {rank});
  const bool skipsBegin = need == ViewNeed::ShapeOnly && !c.isConstant(1) && std::ranges::count(sizes, -1) == 0;
  const std::vector<int64_t> begins = skipsBegin ? std::vector<int64_t>(rank) : c.integers(1);
  StridedView view(c.shape(0));
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t room = view.shape[axis] - begins[axis];
    require(begins[axis] >= 0 && room >= 0 && sizes[axis] >= -1 && sizes[axis] <= room,
            "a slice of size {} from {} does not fit axis {} of size {}", sizes[axis], begins[axis], axis,
            view.shape[axis]);
    view.narrow(axis, begins[axis], sizes[axis] == -1 ? room : sizes[axis]);
  }
  return view;
}

StridedView stridedSliceView(const OpContext& c, ViewNeed need) {
  const Subscript subscript(c, need);
  const StridedView input(c.shape(0));
  const int rank = c.rank(0);
  int unnamedAxes = rank;
  int ellipses = 0;
  for (int term = 0; term < subscript.length(); ++term) {
    ellipses += subscript.isEllipsis(term);
    unnamedAxes -= !subscript.isEllipsis(term) && !subscript.isNewAxis(term);
  }
  require(ellipses <= 1, "its ellipsis_mask has more than one bit set");

  StridedView view;
  int axis = 0;
  const auto keepUpTo = [&](int end) {
    for (; axis < end; ++axis) view.appendAxis(input.shape[axis], input.strides[axis]);
  };
  for (int term = 0; term < subscript.length(); ++term) {
    if (subscript.isEllipsis(term)) {
      keepUpTo(axis + unnamedAxes);
    } else if (subscript.isNewAxis(term)) {
      view.appendAxis(1, 0);
    } else if (axis < rank) {
      subscript.select(term, input.shape[axis], input.strides[axis], view);
      ++axis;
    }
  }
  keepUpTo(rank);
  return view;
}

OutputTypes sliceRule(const OpContext& c) { return {{c.type(0), sliceView(c, ViewNeed::ShapeOnly).shape}}; }

OutputTypes stridedSliceRule(const OpContext& c) {
  return {{c.type(0), stridedSliceView(c, ViewNeed::ShapeOnly).shape}};
}

OutputTypes updateSliceRule(const OpContext& c) {
  expectTypeOf(c, 1, 0);
  if (!std::ranges::equal(c.shape(1), c.shape(0), std::less_equal()))
    fail("its update {} does not fit in {}", shapeText(c.shape(1)), shapeText(c.shape(0)));
  expectIntegers(c, 2);
  expectShape(c, 2, {c.rank(0)});
  return {c.arrayType(0)};
}

Evaluate prepareSlice(const KernelSetup& setup) { return takingView(sliceView(setup, ViewNeed::Everything)); }

Evaluate prepareStridedSlice(const KernelSetup& setup) {
  const StridedView view = stridedSliceView(setup, ViewNeed::Everything);
  if (view.shape != setup.outputShape())
    fail("a slice of the shape {} from [{}] does not fit in {}", shapeText(setup.outputShape()),
         fmt::join(setup.integers(1), ","), shapeText(setup.shape(0)));
  return takingView(view);
}

void updateSlice(KernelCall& call) {
  const Shape& update = call.shape(1);
  const std::vector<int64_t> start = call.integers(2);
  StridedView to(call.shape(0));
  for (int axis = 0; axis < call.rank(0); ++axis)
    to.narrow(axis, std::clamp<int64_t>(start[axis], 0, to.shape[axis] - update[axis]), update[axis]);
  Assembly output = call.mayOverwriteInput ? Assembly(call.value(0)) : Assembly(call.outputArrayType());
  if (!call.mayOverwriteInput) output.copyRun(0, call.value(0), 0, call.value(0).size());
  output.copy(to, call.value(1), StridedView(update));
  call.setOutput(0, output.finish());
}

/// Attention asks how large a cache's values are, which this knows from the few that are new.
Evaluate fastUpdateSlice(const KernelSetup& setup, const simd::Routines& routines) {
  if (setup.type(0) != ElementType::Float32) return {};
  return [&routines](KernelCall& call) {
    const float before = fast::boundOfFloats(call.value(0), routines),
                added = fast::boundOfFloats(call.value(1), routines);
    updateSlice(call);
    if (std::isfinite(before + added)) call.outputArray().setMagnitudeBound(std::max(before, added));
  };
}

void resizeSlice(Resizing& r) {
  const auto begin = r.integers(1);
  std::optional<std::vector<int64_t>> size = r.integers(2);
  if (!r.isResized(0) || !size || size->size() != r.shape(0).size()) return;
  for (size_t axis = 0; axis < size->size(); ++axis) {
    const int32_t former = r.formerShape(0)[axis];
    if (r.shape(0)[axis] == former || (*size)[axis] == -1) continue;
    if ((*size)[axis] == former)
      (*size)[axis] = r.shape(0)[axis];
    else if (begin && !(r.keepsFirstPlace && (*size)[axis] == 1 && axis < begin->size() && (*begin)[axis] == 0))
      fail("it takes {} of the {} places along axis {}, which does not tell what to take of {}", (*size)[axis], former,
           axis, r.shape(0)[axis]);
  }
  r.setIntegers(2, *size);
}

void resizeStridedSlice(Resizing& r) {
  const auto begin = r.integers(1);
  std::optional<std::vector<int64_t>> end = r.integers(2);
  if (!r.isResized(0) || !begin || !end || begin->size() != end->size() || end->size() > 31) return;
  const auto has = [&](std::string_view mask, size_t entry) {
    return (r.op().options.integer(mask) >> entry & 1) != 0;
  };
  size_t axis = 0;
  for (size_t entry = 0; entry < end->size() && axis < r.shape(0).size(); ++entry) {
    if (has("ellipsis_mask", entry)) {
      axis = r.shape(0).size();
      for (size_t later = entry + 1; later < end->size(); ++later) axis -= axis > 0 && !has("new_axis_mask", later);
      continue;
    }
    if (has("new_axis_mask", entry)) continue;
    const int32_t former = r.formerShape(0)[axis];
    const int32_t now = r.shape(0)[axis++];
    if (former == now || has("shrink_axis_mask", entry) || has("end_mask", entry) || (*end)[entry] < 0) continue;
    const bool fromStart = has("begin_mask", entry) || (*begin)[entry] == 0;
    require(fromStart && (*end)[entry] >= former,
            "it takes {}:{} of the {} places along axis {}, which does not tell what to take of {}", (*begin)[entry],
            (*end)[entry], former, axis - 1, now);
    if ((*end)[entry] == former || (*end)[entry] < now) (*end)[entry] = now;
  }
  r.setIntegers(2, *end);
}

const Family slices([](Catalog& ops) {
  using enum ElementType;
  ops.add("SLICE", Category::Shape, {"input", "begin", "size"}, "SliceOptions",
          "Cuts out a block; a size of -1 reaches to the end of its axis.")
      .computes(sliceRule, {anyType, prepareSlice})
      .resizes(resizeSlice)
      .has(Trait::KeepsScale)
      .versions({"1.14", since("1.14", takes<Int8>), since("1.14", takes<String>), since("2.4", takes<Int16>),
                 since("2.5", hasRankAbove<4>), since("2.14", takes<UInt32>), "2.21", "2.23"});
  ops.add("STRIDED_SLICE", Category::Shape, {"input", "begin", "end", "strides"}, "StridedSliceOptions",
          "Selects elements as a NumPy subscript does; the masks mark open ends, new axes and single indices.")
      .computes(stridedSliceRule, {anyType, prepareStridedSlice})
      .resizes(resizeStridedSlice)
      .has(Trait::KeepsScale)
      .versions({"1.6", since("1.14", takes<Int8>), since("2.1", takes<Bool>), since("2.2", hasRankAbove<4>),
                 since("2.5", takes<String>), since("2.6", anyOf<isSet<"ellipsis_mask">, isSet<"new_axis_mask">>),
                 since("2.14", takes<UInt32>), since("2.14", isSet<"offset">)});
  ops.add("DYNAMIC_UPDATE_SLICE", Category::Shape, {"input", "update", "start"}, "DynamicUpdateSliceOptions",
          "Overwrites a block, moving its start if need be so that it fits.")
      .computes(updateSliceRule, {anyType, unprepared<updateSlice>})
      .fast(fastUpdateSlice)
      .has(Trait::KeepsScale)
      .versions({"2.9", since("2.17", takes<Int64, 2>), since("2.19", takes<Float16>), "2.20", "2.21", "2.22"});
});

}  // namespace

}  // namespace flatlens
