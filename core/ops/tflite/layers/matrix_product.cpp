#include "core/kernels/shape_math.h"
#include "core/ops/catalog.h"
#include "core/ops/cost.h"
#include "core/ops/expectations.h"
#include "core/ops/resizing.h"
#include "core/ops/tflite/layers/attention.h"
#include "core/ops/tflite/layers/feed_forward.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/ops/tflite/layers/shuffled_product.h"

namespace flatlens {
namespace {

MatrixProduct fullyConnectedProduct(const OpContext& c) {
  const Shape& input = c.shape(0);
  const Shape& weights = c.shapeOfRank(1, 2);
  const int64_t count = elementCount(input);
  const bool keepRank = c.options().flag("keep_num_dims");
  const bool lastAxisFits = !input.empty() && input.back() == weights[1];
  if (keepRank || weights[1] == 0 ? !lastAxisFits : count % weights[1] != 0)
    fail("its input {} does not fit weights that take rows of {}", shapeText(input), weights[1]);
  MatrixProduct product{.depth = weights[1], .columns = weights[0], .weightsTransposed = true};
  product.rows = lastAxisFits ? elementCount(std::span(input).first(input.size() - 1)) : count / weights[1];
  product.outputShape = keepRank ? input : Shape{toDimension(product.rows), 0};
  product.outputShape.back() = weights[0];
  return product;
}

MatrixProduct batchProduct(const OpContext& c) {
  const Shape& x = expectRankFrom(c, 0, 2);
  const Shape& y = expectRankFrom(c, 1, 2);
  MatrixProduct product{.inputTransposed = c.options().flag("adj_x"), .weightsTransposed = c.options().flag("adj_y")};
  product.rows = x.end()[product.inputTransposed ? -1 : -2];
  product.depth = x.end()[product.inputTransposed ? -2 : -1];
  product.columns = y.end()[product.weightsTransposed ? -2 : -1];
  if (product.depth != y.end()[product.weightsTransposed ? -1 : -2])
    fail("the matrices {} and {} cannot be multiplied", shapeText(x), shapeText(y));
  const auto leadingAxes = [rank = std::max(x.size(), y.size())](const Shape& shape) {
    Shape axes(rank - shape.size(), 1);
    axes.insert(axes.end(), shape.begin(), shape.end() - 2);
    return axes;
  };
  product.inputBatches = leadingAxes(x);
  product.weightBatches = leadingAxes(y);
  product.outputShape = broadcastShapes(product.inputBatches, product.weightBatches);
  product.outputShape.insert(product.outputShape.end(), {toDimension(product.rows), product.columns});
  return product;
}

/// Two products may widen: the gates of a quantized LSTM, and the raw sums of a BATCH_MATMUL.
template <ElementType narrow, ElementType wide>
OutputTypes matrixProductRule(const OpContext& c) {
  const MatrixProduct product = layerForm(c).product(c);
  const ElementType type = layerOutputType(c, product.columns);
  OutputTypes outputs{{type == narrow && c.declaredOutput(0).type == wide ? wide : type, product.outputShape}};
  if (c.outputCount() > 1) outputs.push_back(c.declaredOutput(1).arrayType());
  return outputs;
}

bool isShuffled(const OpContext& c) { return c.options().integer("weights_format") != 0; }

Evaluate prepareFullyConnected(const KernelSetup& setup) {
  require(setup.options().bytes("quant_spec").empty(), "flatlens does not implement its option quant_spec");
  if (isShuffled(setup)) return prepareShuffledProduct(setup);
  require(setup.outputCount() == 1, "it has a workspace, but its weights are not shuffled");
  return prepareLayer(setup);
}

Explanation explainFullyConnected(const KernelSetup& setup, int64_t element) {
  return isShuffled(setup) ? explainShuffledProduct(setup, element) : explainLayer(setup, element);
}

double fullyConnectedCost(const OpContext& c, const Shape& output) {
  return sizeOf(output) * sizeWithout(c.shape(1), 0);
}

double batchProductCost(const OpContext& c, const Shape& output) {
  return sizeOf(output) * axisSize(c.shape(1), c.options().flag("adj_y") ? -1 : -2);
}

/// The operator cuts its input into rows as long as its weights, so it would take a larger picture for several.
void keepWholeRows(Resizing& r) {
  if (r.batch || !r.isResized(0) || !r.hasInput(1) || r.shape(1).empty()) return;
  int64_t row = 1;
  for (size_t axis = r.shape(0).size(); axis-- > 0 && row < r.shape(1).back();) {
    require(r.shape(0)[axis] == r.formerShape(0).at(axis), "its weights fit an input of {}, not of {}",
            shapeText(r.formerShape(0)), shapeText(r.shape(0)));
    row *= r.shape(0)[axis];
  }
}

bool leavesOffBias(const DeclaredOp& op) { return op.op.inputs.size() == 2; }

bool hasSparseWeights(const DeclaredOp& op) { return static_cast<bool>(op.input(1).sparsity); }

const Family matrixProducts([](Catalog& ops) {
  using enum ElementType;
  constexpr auto byOption = LayerForm::Hybrid::ByOption;
  ops.add("FULLY_CONNECTED", Category::Layer, {"input", "weights", maybe("bias")}, "FullyConnectedOptions",
          "Multiplies each row of the input by a matrix of weights and adds a bias.")
      .outputs({"output", maybe("workspace")})
      .computes(matrixProductRule<UInt8, Int16>,
                {Float32 | quantizedTypes, prepareFullyConnected, explainFullyConnected})
      .alsoIn("int16x8, hybrid, int4 and int2, sparse, blockwise and shuffled weights")
      .fast(fast::prepareLayer)
      .starts({{"GELU", "FULLY_CONNECTED"}, fast::prepareFeedForward})
      .form(LayerForm{.product = fullyConnectedProduct, .hybrid = byOption})
      .costs(fullyConnectedCost)
      .resizes(keepWholeRows)
      .versions({"1.5", since("1.10", isSet<"weights_format">), since("1.14", isHybrid<>), since("1.14", takes<Int8>),
                 since("2.0", isSet<"keep_num_dims">), since("2.1", leavesOffBias), since("2.3", takes<Int16>),
                 since("2.3", hasSparseWeights), since("2.3", allOf<isHybrid<>, isAsymmetric>),
                 since("2.11", allOf<takes<Int8>, takes<Int4, 1>>),
                 since("2.15", allOf<takes<Int16>, isSet<"quantized_bias_type">>),
                 since("2.17", allOf<isHybrid<>, isPerChannel<1>>), since("2.18", allOf<takes<Int16>, takes<Int4, 1>>),
                 "2.21"});
  ops.add("BATCH_MATMUL", Category::Layer, {"x", "y"}, "BatchMatMulOptions",
          "Multiplies the matrices in the last two axes, broadcasting the others.")
      .computes(matrixProductRule<Int8, Int32>, {Float32 | quantizedTypes, prepareLayer, explainLayer})
      .alsoIn("int16x8, hybrid")
      .fast(fast::prepareLayer)
      .starts({{"ADD", "SOFTMAX", "BATCH_MATMUL"}, fast::prepareAttention})
      .form(LayerForm{.product = batchProduct, .channelAxis = -1, .hybrid = byOption, .activates = false})
      .costs(batchProductCost)
      .versions({"2.3", since("2.3", takes<Int8>), since("2.4", takes<Int16>),
                 since("2.5", allOf<isHybrid<>, isAsymmetric>)});
});

}  // namespace

int64_t MatrixProduct::matrixOf(const Shape& operandBatches, int64_t batch) const {
  int64_t matrix = 0;
  int64_t step = 1;
  for (size_t axis = operandBatches.size(); axis-- > 0;) {
    if (operandBatches[axis] > 1) matrix += batch % outputShape[axis] * step;
    batch /= outputShape[axis];
    step *= operandBatches[axis];
  }
  return matrix;
}

}  // namespace flatlens
