// Operators that trade space for batch or depth, spread elements out, or slide a window of any rank.

#include "core/ops/expectations.h"
#include "core/ops/families.h"
#include "core/ops/selections.h"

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

OutputTypes dilateRule(const OpContext& c) {
  expectTypeOf(c, 2, 0);
  expectOneElement(c, 2);
  return {{c.type(0), paddedShape(c.shape(0), dilationPaddings(integersOfShape(c, 1, {c.rank(0)})))}};
}

OutputTypes reduceWindowRule(const OpContext& c) {
  expectTypeOf(c, 1, 0);
  expectOneElement(c, 1);
  const auto perAxis = [&](int input) { return integersOfShape(c, input, {c.rank(0)}); };
  return {{c.type(0), slidingWindow(c.shape(0), perAxis(2), perAxis(3), perAxis(4)).starts.shape}};
}

}  // namespace

std::vector<OpSpec> blockOps() {
  constexpr Category shape = Category::Shape;
  return {
      {"SPACE_TO_BATCH_ND", shape, "input block_shape paddings", "output", "SpaceToBatchNDOptions", spaceToBatchRule,
       "Pads the spatial axes, then makes a batch entry of each position within a block."},
      {"BATCH_TO_SPACE_ND", shape, "input block_shape crops", "output", "BatchToSpaceNDOptions", batchToSpaceRule,
       "Interleaves batch entries into spatial blocks, then crops."},
      {"SPACE_TO_DEPTH", shape, "input", "output", "SpaceToDepthOptions", spaceToDepthRule,
       "Moves each square block of pixels into the channels of one pixel."},
      {"DEPTH_TO_SPACE", shape, "input", "output", "DepthToSpaceOptions", depthToSpaceRule,
       "Spreads each pixel's channels over a square block of pixels."},
      {"DILATE", shape, "input dilations value", "output", "DilateOptions", dilateRule,
       "Moves elements apart and fills the gaps with a value."},
      {"REDUCE_WINDOW", Category::Pool, "input initial window_shape strides dilations", "output", "ReduceWindowOptions",
       reduceWindowRule, "Combines the elements under each position of a window that slides along every axis."},
  };
}

}  // namespace flatlens
