// Kernels that pad or crop.

#include "core/kernels/math/affine.h"
#include "core/kernels/math/moving.h"
#include "core/kernels/reference/families.h"

namespace flatlens {
namespace {

/// The stored value that stands for zero in the output.
Array storedZero(const KernelSetup& setup) {
  const ElementType type = setup.outputType();
  Array zero = Array::zeros({type, {}});
  if (!isInteger(type) || elementSize(type) > 2) return zero;
  const int32_t point = setup.outputQuantization().zeroPoint();
  const IntegerRange range = integerRange(type);
  require(point >= range.min && point <= range.max, "its output's zero point {} is not an {}", point, type);
  dispatchInteger(type, [&]<typename T>() { zero.writable<T>()[0] = static_cast<T>(point); });
  return zero;
}

Evaluate preparePad(const KernelSetup& setup) {
  if (setup.hasInput(2) && isInteger(setup.type(2)) && elementSize(setup.type(2)) <= 2)
    require(isQuantizedLikeOutput(setup, 2), "its value differs from its output in scale or zero point");
  return [paddings = edgePaddings(setup, 1, setup.rank(0)), zero = storedZero(setup)](KernelCall& call) {
    call.setOutput(0, padArray(call.value(0), paddings, call.hasInput(2) ? call.value(2) : zero));
  };
}

void dilateElements(KernelCall& call) {
  call.setOutput(0, padArray(call.value(0), dilationPaddings(call.integers(1)), call.value(2)));
}

void padOrCrop(KernelCall& call) { call.setOutput(0, padArray(call.value(0), stablehloPaddings(call), call.value(1))); }

/// Puts the input in the middle, then grows what is filled by mirroring it, one axis after another.
void mirrorPad(KernelCall& call) {
  const std::vector<AxisPadding> paddings = edgePaddings(call, 1, call.rank(0));
  const int64_t skipped = call.options().enumName("mode") == "REFLECT" ? 1 : 0;
  Assembly output(call.outputArrayType());
  StridedView filled(call.outputShape());
  for (int axis = 0; axis < call.rank(0); ++axis) filled.narrow(axis, paddings[axis].before, call.shape(0)[axis]);
  output.copy(filled, call.value(0), StridedView(call.shape(0)));
  for (int axis = call.rank(0); axis-- > 0;) {
    const auto part = [&](int64_t begin, int64_t count, int64_t step) {
      return StridedView(filled).narrow(axis, begin, count, step);
    };
    const int64_t size = filled.shape[axis];
    const AxisPadding& padding = paddings[axis];
    output.copyWithin(part(-1, padding.before, -1), part(skipped, padding.before, 1));
    output.copyWithin(part(size, padding.after, 1), part(size - 1 - skipped, padding.after, -1));
    filled.narrow(axis, -padding.before, call.outputShape()[axis]);
  }
  call.setOutput(0, output.finish());
}

/// For each batch entry that a position within a block becomes, calls `pair` with a view of the spatial tensor and
/// one of the batched tensor, which hold the same elements. The margins exist in the batched tensor only.
void pairBlocks(const KernelCall& call, const Shape& spatial, const Shape& batched,
                const std::function<void(const StridedView&, const StridedView&)>& pair) {
  if (elementCount(spatial) == 0) return;
  const std::vector<int64_t> block = call.integers(1);
  const std::vector<AxisPadding> margins = spatialPaddings(call);
  for (int64_t position = 0; position < batched[0] / spatial[0]; ++position) {
    StridedView inSpace(spatial);
    StridedView inBatch(batched);
    inBatch.narrow(0, position * spatial[0], spatial[0]);
    int64_t rest = position;
    for (int axis = static_cast<int>(block.size()); axis > 0; --axis) {
      const int64_t step = block[axis - 1];
      const int64_t phase = rest % step - margins[axis].before;
      rest /= step;
      const int64_t skipped = (-phase + step - 1) / step;
      const int64_t begin = phase + skipped * step;
      const int64_t count = (spatial[axis] - begin + step - 1) / step;
      inSpace.narrow(axis, begin, count, step);
      inBatch.narrow(axis, skipped, count);
    }
    pair(inSpace, inBatch);
  }
}

void spaceToBatch(KernelCall& call) {
  const Elements input(call.value(0));
  const Array zero = storedZero(call);
  Assembly output(call.outputArrayType());
  output.fill(zero);
  pairBlocks(call, call.shape(0), call.outputShape(),
             [&](const StridedView& inSpace, const StridedView& inBatch) { output.copy(inBatch, input, inSpace); });
  call.setOutput(0, output.finish());
}

void batchToSpace(KernelCall& call) {
  const Elements input(call.value(0));
  Assembly output(call.outputArrayType());
  pairBlocks(call, call.outputShape(), call.shape(0),
             [&](const StridedView& inSpace, const StridedView& inBatch) { output.copy(inSpace, input, inBatch); });
  call.setOutput(0, output.finish());
}

}  // namespace

std::vector<Kernel> marginKernels() {
  return {
      {"PAD", "any", preparePad},
      {"PADV2", "any", preparePad},
      {"STABLEHLO_PAD", "any", unprepared<padOrCrop>},
      {"MIRROR_PAD", "any", unprepared<mirrorPad>},
      {"DILATE", "any", unprepared<dilateElements>},
      {"SPACE_TO_BATCH_ND", "any", unprepared<spaceToBatch>},
      {"BATCH_TO_SPACE_ND", "any", unprepared<batchToSpace>},
  };
}

}  // namespace flatlens
