// Operators whose output is a view of their input in another order.

#include "core/kernels/moving.h"
#include "core/kernels/shape_math.h"
#include "core/kernels/simd/instruction_sets.h"
#include "core/kernels/strided_view.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"
#include "core/ops/resizing.h"
#include "core/ops/tflite/shape/selections.h"

namespace flatlens {
namespace {

OutputTypes transposeRule(const OpContext& c) {
  return {{c.type(0), StridedView(c.shape(0)).permuted(integersOfShape(c, 1, {c.rank(0)})).shape}};
}

OutputTypes reverseRule(const OpContext& c) {
  expectIntegers(c, 1);
  if (c.isConstant(1))
    for (const int64_t axis : c.integers(1)) resolveAxis(axis, c.rank(0));
  return {c.arrayType(0)};
}

OutputTypes reverseSequenceRule(const OpContext& c) {
  const int batchAxis = resolveAxis(c.options().integer("batch_dim"), c.rank(0));
  require(resolveAxis(c.options().integer("seq_dim"), c.rank(0)) != batchAxis,
          "its seq_dim and batch_dim are the same");
  expectIntegers(c, 1);
  expectShape(c, 1, {c.shape(0)[batchAxis]});
  return {c.arrayType(0)};
}

OutputTypes broadcastToRule(const OpContext& c) {
  const Shape shape = listedShape(c, 1);
  if (broadcastShapes(c.shape(0), shape) != shape)
    fail("the shape {} cannot be stretched to {}", shapeText(c.shape(0)), shapeText(shape));
  return {{c.type(0), shape}};
}

OutputTypes tileRule(const OpContext& c) {
  const std::vector<int64_t> multiples = integersOfShape(c, 1, {c.rank(0)});
  Shape shape = c.shape(0);
  for (int axis = 0; axis < c.rank(0); ++axis)
    shape[axis] = toDimension(int64_t{shape[axis]} * toDimension(multiples[axis]));
  return {{c.type(0), shape}};
}

Evaluate prepareTranspose(const KernelSetup& setup) {
  return takingView(StridedView(setup.shape(0)).permuted(setup.integers(1)));
}

/// Threads share the longest axis. In a transformer that is the tokens, as in the layers around it.
Evaluate fastTranspose(const KernelSetup& setup, const simd::Routines& /*routines*/) {
  const StridedView from = StridedView(setup.shape(0)).permuted(setup.integers(1)), to(from.shape);
  if (setup.type(0) == ElementType::String || isInOrder(from)) return {};
  const auto axis = static_cast<int>(std::ranges::max_element(to.shape) - to.shape.begin());
  return [from, to, axis](KernelCall& call) {
    const Elements source(call.value(0));
    Assembly result(call.outputArray());
    fast::spread(call.threads(), to.shape[axis], call.value(0).size(), [&](int64_t begin, int64_t end) {
      result.copy(StridedView(to).narrow(axis, begin, end - begin), source,
                  StridedView(from).narrow(axis, begin, end - begin));
    });
  };
}

Evaluate prepareReverse(const KernelSetup& setup) {
  StridedView view(setup.shape(0));
  std::vector<bool> reversed(setup.rank(0));
  for (const int64_t named : setup.integers(1)) {
    const int axis = resolveAxis(named, setup.rank(0));
    require(!reversed[axis], "axis {} is named twice", axis);
    reversed[axis] = true;
    view.narrow(axis, view.shape[axis] - 1, view.shape[axis], -1);
  }
  return takingView(view);
}

Evaluate prepareBroadcastTo(const KernelSetup& setup) {
  return takingView(broadcastView(setup.shape(0), setup.outputShape()));
}

Evaluate prepareTile(const KernelSetup& setup) {
  const StridedView input(setup.shape(0));
  StridedView view;
  for (int axis = 0; axis < setup.rank(0); ++axis) {
    view.appendAxis(setup.outputShape()[axis] / std::max(input.shape[axis], 1), 0);
    view.appendAxis(input.shape[axis], input.strides[axis]);
  }
  return takingView(view);
}

void reverseSequences(KernelCall& call) {
  const int batchAxis = resolveAxis(call.options().integer("batch_dim"), call.rank(0));
  const int axis = resolveAxis(call.options().integer("seq_dim"), call.rank(0));
  const std::vector<int64_t> lengths = call.integers(1);
  const StridedView whole(call.shape(0));
  const Elements input(call.value(0));
  Assembly output(call.outputArrayType());
  output.copy(whole, input, whole);
  for (int64_t batch = 0; batch < std::ssize(lengths); ++batch) {
    const int64_t length = lengths[batch];
    require(length >= 0 && length <= whole.shape[axis], "the length {} does not fit sequences of {}", length,
            whole.shape[axis]);
    StridedView to = whole;
    to.narrow(batchAxis, batch, 1).narrow(axis, 0, length);
    output.copy(to, input, StridedView(to).narrow(axis, length - 1, length, -1));
  }
  call.setOutput(0, output.finish());
}

void resizeBroadcast(Resizing& r) {
  std::optional<std::vector<int64_t>> sizes = r.integers(1);
  if (!sizes || !r.hasInput(0) || sizes->size() < r.shape(0).size()) return;
  if (const auto known = r.knownResolution(spatialPart(r.formerOutput())); known && known->size() + 2 == sizes->size())
    std::ranges::copy(*known, sizes->begin() + 1);
  const size_t added = sizes->size() - r.shape(0).size();
  for (size_t axis = 0; axis < r.shape(0).size() && r.isResized(0) && r.formerOutput().size() == sizes->size(); ++axis)
    if (r.shape(0)[axis] != r.formerShape(0)[axis] && r.formerOutput()[added + axis] == r.formerShape(0)[axis])
      (*sizes)[added + axis] = r.shape(0)[axis];
  r.setIntegers(1, *sizes);
}

const Family rearrangements([](Catalog& ops) {
  using enum ElementType;
  ops.add("TRANSPOSE", Category::Shape, {"input", "permutation"}, "TransposeOptions", "Reorders the axes.")
      .computes(transposeRule, {anyType, prepareTranspose})
      .fast(fastTranspose)
      .has(Trait::KeepsScale)
      .has(Trait::Transposes)
      .versions({"1.6", since("1.14", takes<Int8>), since("1.15", takes<Bool>), since("2.3", hasRankAbove<4>),
                 since("2.4", takes<Int16>), since("2.12", hasRankAbove<5>), "", "2.22", "2.23"});
  ops.add("REVERSE_V2", Category::Shape, {"input", "axes"}, "ReverseV2Options",
          "Reverses the order of elements along the named axes.")
      .computes(reverseRule, {anyType, prepareReverse})
      .has(Trait::KeepsScale)
      .versions({"1.14", since("2.2", takes<Bool>), since("2.5", takes<Int8>), "2.23"});
  ops.add("REVERSE_SEQUENCE", Category::Shape, {"input", "lengths"}, "ReverseSequenceOptions",
          "Reverses the start of each sequence in a batch, up to its length.")
      .computes(reverseSequenceRule, {anyType, unprepared<reverseSequences>})
      .has(Trait::KeepsScale)
      .versions({"1.14"});
  ops.add("BROADCAST_TO", Category::Shape, {"input", "shape"}, "BroadcastToOptions",
          "Stretches axes of size 1, and adds leading ones, to reach a shape.")
      .computes(broadcastToRule, {anyType, prepareBroadcastTo})
      .resizes(resizeBroadcast)
      .has(Trait::KeepsScale)
      .versions({"", since("2.5", allOf<>), since("2.5", takes<Int8 | Int16>), "2.23"});
  ops.add("TILE", Category::Shape, {"input", "multiples"}, "TileOptions", "Repeats the input along each axis.")
      .computes(tileRule, {anyType, prepareTile})
      .has(Trait::KeepsScale)
      .versions({"1.10.1", since("2.2", takes<String>), since("2.8", takes<Int8>)});
});

}  // namespace

}  // namespace flatlens
