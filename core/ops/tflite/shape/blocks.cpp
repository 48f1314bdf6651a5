// Operators that trade space for batch or depth.

#include "core/ops/tflite/shape/blocks.h"

#include "core/kernels/moving.h"
#include "core/kernels/strided_view.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"
#include "core/ops/tflite/shape/selections.h"

namespace flatlens {
namespace {

int32_t wholeBlocks(int32_t size, int64_t block, std::string_view axis) {
  require(block > 0 && size % block == 0, "the {} of {} does not divide into blocks of {}", axis, size, block);
  return toDimension(size / block);
}

Shape blockShape(const OpContext& c) {
  Shape block = listedShape(c, 1);
  if (elementCount(block) == 0) fail("its block_shape {} is empty", shapeText(block));
  return block;
}

OutputTypes spaceToBatchRule(const OpContext& c) {
  Shape shape = paddedShape(c.shape(0), spatialPaddings(c));
  const Shape block = blockShape(c);
  for (size_t i = 0; i < block.size(); ++i) {
    shape[i + 1] = wholeBlocks(shape[i + 1], block[i], "padded size");
    shape[0] = toDimension(int64_t{shape[0]} * block[i]);
  }
  return {{c.type(0), shape}};
}

OutputTypes batchToSpaceRule(const OpContext& c) {
  const std::vector<AxisPadding> crops = spatialPaddings(c);
  const Shape block = blockShape(c);
  Shape shape = c.shape(0);
  shape[0] = wholeBlocks(shape[0], elementCount(block), "batch");
  for (size_t axis = 1; axis <= block.size(); ++axis) {
    const int32_t size = toDimension(int64_t{shape[axis]} * block[axis - 1]);
    const int64_t cut = int64_t{toDimension(crops[axis].before)} + toDimension(crops[axis].after);
    require(cut <= size, "{} elements cannot be cropped from axis {} of size {}", cut, axis, size);
    shape[axis] = toDimension(size - cut);
  }
  return {{c.type(0), shape}};
}

int64_t squareBlock(const OpContext& c) {
  const int64_t block = c.options().integer("block_size");
  require(block > 0 && block * block <= INT32_MAX, "{} is not a possible block_size", block);
  return block;
}

OutputTypes spaceToDepthRule(const OpContext& c) {
  const Shape& in = c.shapeOfRank(0, 4);
  const int64_t block = squareBlock(c);
  return {{c.type(0),
           {in[0], wholeBlocks(in[1], block, "height"), wholeBlocks(in[2], block, "width"),
            toDimension(in[3] * block * block)}}};
}

OutputTypes depthToSpaceRule(const OpContext& c) {
  const Shape& in = c.shapeOfRank(0, 4);
  const int64_t block = squareBlock(c);
  return {
      {c.type(0),
       {in[0], toDimension(in[1] * block), toDimension(in[2] * block), wholeBlocks(in[3], block * block, "depth")}}};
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

void spaceToBatchOverZero(KernelCall& call) { spaceToBatch(call, storedZero(call)); }

void batchToSpace(KernelCall& call) {
  const Elements input(call.value(0));
  Assembly output(call.outputArrayType());
  pairBlocks(call, call.outputShape(), call.shape(0),
             [&](const StridedView& inSpace, const StridedView& inBatch) { output.copy(inSpace, input, inBatch); });
  call.setOutput(0, output.finish());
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

const Family blockMoves([](Catalog& ops) {
  using enum ElementType;
  ops.add("SPACE_TO_BATCH_ND", Category::Shape, {"input", "block_shape", "paddings"}, "SpaceToBatchNDOptions",
          "Pads the spatial axes, then makes a batch entry of each position within a block.")
      .computes(spaceToBatchRule, {anyType, unprepared<spaceToBatchOverZero>})
      .has(Trait::KeepsScale)
      .versions({"1.6", since("1.14", takes<Int8>), since("2.3", allOf<hasRankAbove<2>, isNot<hasRankAbove<3>>>),
                 since("2.12", takes<Int16>)});
  ops.add("BATCH_TO_SPACE_ND", Category::Shape, {"input", "block_shape", "crops"}, "BatchToSpaceNDOptions",
          "Interleaves batch entries into spatial blocks, then crops.")
      .computes(batchToSpaceRule, {anyType, unprepared<batchToSpace>})
      .has(Trait::KeepsScale)
      .versions({"1.6", since("1.14", takes<Int8>), since("2.3", allOf<hasRankAbove<2>, isNot<hasRankAbove<3>>>),
                 since("2.12", takes<Int16>)});
  ops.add("SPACE_TO_DEPTH", Category::Shape, {"input"}, "SpaceToDepthOptions",
          "Moves each square block of pixels into the channels of one pixel.")
      .computes(spaceToDepthRule, {anyType, prepareSpaceToDepth})
      .has(Trait::KeepsScale)
      .versions({"1.5", since("1.14", takes<Int8>)});
  ops.add("DEPTH_TO_SPACE", Category::Shape, {"input"}, "DepthToSpaceOptions",
          "Spreads each pixel's channels over a square block of pixels.")
      .computes(depthToSpaceRule, {anyType, prepareDepthToSpace})
      .has(Trait::KeepsScale)
      .versions({"2.1", since("2.5", takes<Int8>)});
});

}  // namespace

void spaceToBatch(KernelCall& call, const Array& padding) {
  const Elements input(call.value(0));
  Assembly output(call.outputArrayType());
  output.fill(padding);
  pairBlocks(call, call.shape(0), call.outputShape(),
             [&](const StridedView& inSpace, const StridedView& inBatch) { output.copy(inBatch, input, inSpace); });
  call.setOutput(0, output.finish());
}

}  // namespace flatlens
