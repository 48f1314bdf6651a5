#include "core/ops/circle/batch_matmul.h"

#include "core/kernels/shape_math.h"
#include "core/ops/catalog.h"
#include "core/ops/circle/float_rows.h"
#include "core/ops/cost.h"
#include "core/ops/custom_options_map.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

OutputTypes batchMatMulV2Rule(const OpContext& c) {
  expectTypeOf(c, 1, 0);
  const Record options = batchMatMulV2Options(c.op());
  Shape x = expectRankFrom(c, 0, 2);
  Shape y = expectRankFrom(c, 1, 2);
  if (options.flag("adj_x")) std::swap(x.end()[-2], x.back());
  if (options.flag("adj_y")) std::swap(y.end()[-2], y.back());
  require(x.back() == y.end()[-2], "it cannot multiply {} by {}", shapeText(x), shapeText(y));
  Shape shape = broadcastShapes({x.begin(), x.end() - 2}, {y.begin(), y.end() - 2});
  shape.insert(shape.end(), {x.end()[-2], y.back()});
  return {{c.type(0), shape}};
}

Evaluate prepareBatchMatMulV2(const KernelSetup& op) {
  const Record options = batchMatMulV2Options(op.op());
  return [flipsX = options.flag("adj_x"), flipsY = options.flag("adj_y"),
          walk = blockWalk(op, 0, 2)](KernelCall& call) {
    const Shape& shape = call.outputShape();
    const int64_t rows = shape.end()[-2];
    const int64_t columns = shape.back();
    const int64_t depth = call.shape(0).end()[flipsX ? -2 : -1];
    const std::span<float> out = call.output<float>();
    for (int64_t batch = 0, next = 0; next < std::ssize(out); ++batch) {
      const Floats x = call.input<float>(0).subspan(walk.offset(0, batch) * rows * depth);
      const Floats y = call.input<float>(1).subspan(walk.offset(1, batch) * columns * depth);
      for (int64_t row = 0; row < rows; ++row)
        for (int64_t column = 0; column < columns; ++column) {
          float sum = 0;
          for (int64_t k = 0; k < depth; ++k)
            sum += x[flipsX ? k * rows + row : row * depth + k] * y[flipsY ? column * depth + k : k * columns + column];
          out[next++] = sum;
        }
    }
  };
}

double productCost(const OpContext& c, const Shape& output) {
  // The two operands have one axis that the output lacks.
  const double rows = axisSize(output, -2);
  return rows > 0 ? sizeOf(output) * axisSize(c.shape(0), -2) * axisSize(c.shape(0), -1) / rows : 0;
}

const Family customProduct([](Catalog& ops) {
  using enum ElementType;
  ops.add("CUSTOM:BatchMatMulV2", Category::Layer, {"x", "y"}, "", "TensorFlow's product of batches of matrices.")
      .computes(batchMatMulV2Rule, {Float32, prepareBatchMatMulV2})
      .costs(productCost);
});

}  // namespace

Record batchMatMulV2Options(const Operator& op) {
  Record options("BatchMatMulOptions");
  if (op.customOptions.empty()) return options;
  const flexbuffers::Map map = customOptionsMap(op);
  for (const char* name : {"adj_x", "adj_y"}) options.setInteger(name, map[name].AsBool());
  return options;
}

}  // namespace flatlens
