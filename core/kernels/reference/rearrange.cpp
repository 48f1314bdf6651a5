// Kernels whose output is a view of their input.

#include "core/kernels/math/moving.h"
#include "core/kernels/reference/families.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

void shareReshaped(KernelCall& call) { call.setOutput(0, call.value(0).reshaped(call.outputShape())); }

Evaluate takingView(StridedView view) {
  return [view = std::move(view)](KernelCall& call) {
    call.setOutput(0, takeView(call.value(0), view, call.outputShape()));
  };
}

Evaluate prepareTranspose(const KernelSetup& setup) {
  return takingView(StridedView(setup.shape(0)).permuted(setup.integers(1)));
}

Evaluate prepareSlice(const KernelSetup& setup) { return takingView(sliceView(setup, ViewNeed::Everything)); }

Evaluate prepareStridedSlice(const KernelSetup& setup) {
  const StridedView view = stridedSliceView(setup, ViewNeed::Everything);
  if (view.shape != setup.outputShape())
    fail("a slice of the shape {} from [{}] does not fit in {}", shapeText(setup.outputShape()),
         fmt::join(setup.integers(1), ","), shapeText(setup.shape(0)));
  return takingView(view);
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

Evaluate prepareSpaceToDepth(const KernelSetup& setup) {
  const Shape& out = setup.outputShape();
  const int32_t block = toDimension(setup.options().integer("block_size"));
  return takingView(
      StridedView({out[0], out[1], block, out[2], block, setup.shape(0)[3]}).permuted({0, 1, 3, 2, 4, 5}));
}

Evaluate prepareDepthToSpace(const KernelSetup& setup) {
  const Shape& in = setup.shape(0);
  const int32_t block = toDimension(setup.options().integer("block_size"));
  return takingView(
      StridedView({in[0], in[1], in[2], block, block, setup.outputShape()[3]}).permuted({0, 1, 3, 2, 4, 5}));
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

}  // namespace

std::vector<Kernel> rearrangeKernels() {
  return {
      {"RESHAPE", "any", unprepared<shareReshaped>},
      {"EXPAND_DIMS", "any", unprepared<shareReshaped>},
      {"SQUEEZE", "any", unprepared<shareReshaped>},
      {"TRANSPOSE", "any", prepareTranspose},
      {"SLICE", "any", prepareSlice},
      {"STRIDED_SLICE", "any", prepareStridedSlice},
      {"REVERSE_V2", "any", prepareReverse},
      {"REVERSE_SEQUENCE", "any", unprepared<reverseSequences>},
      {"BROADCAST_TO", "any", prepareBroadcastTo},
      {"TILE", "any", prepareTile},
      {"SPACE_TO_DEPTH", "any", prepareSpaceToDepth},
      {"DEPTH_TO_SPACE", "any", prepareDepthToSpace},
  };
}

}  // namespace flatlens
