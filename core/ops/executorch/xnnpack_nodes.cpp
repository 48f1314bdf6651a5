// The nodes of the XNNPACK delegate. Their tensors are NHWC and carry scales, as TFLite's do.

#include "core/ops/executorch/entries.h"
#include "core/ops/executorch/windows.h"

namespace flatlens::et {
namespace {

constexpr int64_t transposesWeights = 1, asTensorFlow = 4, alignsCorners = 8;

bool hasFlag(const Composer& c, int64_t flag) { return (c.integer("flags") & flag) != 0; }

Term applied(Composer& c, std::string_view native, Terms inputs, NumberOptions options = {}) {
  return c.apply(native, std::move(inputs), options, &c.op.declaredOutput(0));
}

/// Any node may limit its output.
template <Term (*node)(Composer&)>
Terms limited(Composer& c) {
  for (const Operand& input : c.op.operands())
    require(!input.tensor || input.tensor->type != ElementType::UInt4,
            "flatlens has no kernel for XNNPACK's 4-bit weights");
  Term y = node(c);
  if (c.has("min") && std::isfinite(c.real("min"))) y = c.apply("MAXIMUM", {y, c.stored(c.real("min"), y)});
  if (c.has("max") && std::isfinite(c.real("max"))) y = c.apply("MINIMUM", {y, c.stored(c.real("max"), y)});
  return {y};
}

Term ofOne(Composer& c) { return applied(c, c.op.spec().counterpart, {c["input"]}); }
Term ofTwo(Composer& c) { return applied(c, c.op.spec().counterpart, {c["a"], c["b"]}); }

/// Scales that a run chooses leave the values float here, and the layer that reads them quantizes each row.
Term converted(Composer& c) {
  const Term x = c["input"];
  const Tensor& output = c.op.declaredOutput(0);
  if (output.quantization.isAffine())
    return c.quantization(x).scales == output.quantization.scales &&
                   c.quantization(x).zeroPoints == output.quantization.zeroPoints
               ? x
               : applied(c, "QUANTIZE", {x});
  return c.quantization(x).isAffine() ? applied(c, "DEQUANTIZE", {x}) : x;
}

Window windowOf(const Composer& c) {
  require(!hasFlag(c, asTensorFlow), "flatlens has no kernel for TensorFlow's padding here");
  const auto pair = [&](const char* height, const char* width) {
    return Window::Pair{c.integer(height), c.integer(width)};
  };
  return {pair("stride_height", "stride_width"), pair("dilation_height", "dilation_width"),
          pair("padding_top", "padding_left"), pair("padding_bottom", "padding_right")};
}

template <bool isDepthwise>
Term convolutionNode(Composer& c) {
  return convolved(c, c["input"], c["filter"], c["bias"], windowOf(c), isDepthwise);
}

Term deconvolutionNode(Composer& c) {
  require(c.integer("groups") == 1, "flatlens has no kernel for a transposed convolution in groups here");
  return deconvolved(c, c["input"], c["filter"], c["bias"], windowOf(c),
                     {c.integer("adjustment_height"), c.integer("adjustment_width")});
}

Term fullyConnected(Composer& c) {
  const Term filter = hasFlag(c, transposesWeights) ? c.permuted(c["filter"], {1, 0}) : c["filter"];
  return applied(c, "FULLY_CONNECTED", {c["input"], filter, c["bias"]},
                 {{"keep_num_dims", 1}, {"asymmetric_quantize_inputs", 1}});
}

Term batchProduct(Composer& c) {
  return applied(c, "BATCH_MATMUL", {c["a"], c["b"]}, {{"adj_y", hasFlag(c, transposesWeights)}});
}

template <Pooling::Of result>
Term poolNode(Composer& c) {
  Pooling pooling{windowOf(c), {c.integer("pooling_height"), c.integer("pooling_width")}};
  if (result == Pooling::Of::Mean) pooling.dilation = {1, 1};
  return pooled(c, c["input"], 1, pooling, result);
}

Term globalMean(Composer& c) {
  const bool keeps = std::ssize(c.op.declaredOutput(0).shape) == c.rank(c["input"]);
  return applied(c, "MEAN", {c["input"], c.indices({-3, -2})}, {{"keep_dims", keeps}});
}

Term resizedBilinearly(Composer& c) {
  return applied(c, "RESIZE_BILINEAR", {c["input"], c.indices({c.integer("height"), c.integer("width")})},
                 {{"align_corners", hasFlag(c, alignsCorners)},
                  {"half_pixel_centers", !hasFlag(c, alignsCorners | asTensorFlow)}});
}

Term softmaxNode(Composer& c) { return applied(c, "SOFTMAX", {c["input"]}, {{"beta", 1}}); }
Term leakyNode(Composer& c) { return applied(c, "LEAKY_RELU", {c["input"]}, {{"alpha", c.real("slope")}}); }

Term transposeNode(Composer& c) { return c.permuted(c["input"], c.integers("order")); }

Term reshapeNode(Composer& c) {
  Shape shape = toShape(c.integers("shape"));
  std::ranges::replace(shape, 0, -1);
  return c.reshaped(c["input"], shape);
}

Term sliceNode(Composer& c) {
  Term x = c["input"];
  const Integers offsets = c.integers("offsets"), sizes = c.integers("sizes");
  require(std::ssize(offsets) == c.rank(x) && sizes.size() == offsets.size(),
          "its offsets and sizes do not fit its input");
  for (int axis = 0; axis < c.rank(x); ++axis)
    if (sizes[axis] != 0 && sizes[axis] != c.shape(x)[axis]) x = c.narrowed(x, axis, offsets[axis], sizes[axis]);
  return x;
}

Term padNode(Composer& c) {
  const Integers before = c.integers("before"), after = c.integers("after");
  std::vector<AxisPadding> paddings;
  for (size_t i = 0; i < std::min(before.size(), after.size()); ++i) paddings.push_back({before[i], after[i]});
  return c.padded(c["input"], paddings, c.real("value"));
}

Term concatenationNode(Composer& c) {
  Terms parts;
  for (int i = 0; i < c.op.inputCount(); ++i)
    if (c.op.hasInput(i)) parts.emplace_back(i);
  require(!parts.empty(), "it joins nothing");
  return applied(c, "CONCATENATION", parts, {{"axis", c.axis("axis", parts[0])}});
}

void enterXnnpack(Catalog& ops) {
  using enum Category;
  const auto node = [&](std::string_view name, Category category, Compose compose, const char* counterpart = "") {
    std::string operands;
    for (const Field& field : tableType(fmt::format("xnn.{}", name)).fields)
      if (field.referent == Referent::Tensor && !field.name.starts_with("output")) operands += " *" + field.name;
    return enter(ops, fmt::format("xnn::{}", name), category, operands, compose).sameAs(counterpart);
  };
  using Names = std::initializer_list<std::pair<const char*, const char*>>;
  for (const auto& [name, native] : Names{{"Floor", "FLOOR"},
                                          {"Ceiling", "CEIL"},
                                          {"Negate", "NEG"},
                                          {"Square", "SQUARE"},
                                          {"Abs", "ABS"},
                                          {"SquareRoot", "SQRT"},
                                          {"ReciprocalSquareRoot", "RSQRT"},
                                          {"Log", "LOG"},
                                          {"Exp", "EXP"},
                                          {"Sin", "SIN"},
                                          {"Cos", "COS"}})
    node(name, Math, limited<ofOne>, native);
  for (const auto& [name, native] :
       Names{{"Sigmoid", "LOGISTIC"}, {"Tanh", "TANH"}, {"Gelu", "GELU"}, {"Hardswish", "HARD_SWISH"}})
    node(name, Activation, limited<ofOne>, native);
  for (const auto& [name, native] : Names{{"Add", "ADD"},
                                          {"Subtract", "SUB"},
                                          {"Multiply", "MUL"},
                                          {"Div", "DIV"},
                                          {"Minimum", "MINIMUM"},
                                          {"Maximum", "MAXIMUM"}})
    node(name, Math, limited<ofTwo>, native);
  for (const int count : {2, 3, 4, 5})
    node(fmt::format("Concatenate{}", count), Shape, limited<concatenationNode>, "CONCATENATION");
  node("Conv2d", Layer, limited<convolutionNode<false>>, "CONV_2D");
  node("DepthwiseConv2d", Layer, limited<convolutionNode<true>>, "DEPTHWISE_CONV_2D");
  node("ConvTranspose2d", Layer, limited<deconvolutionNode>, "TRANSPOSE_CONV");
  node("FullyConnected", Layer, limited<fullyConnected>, "FULLY_CONNECTED");
  node("BatchMatrixMultiply", Layer, limited<batchProduct>, "BATCH_MATMUL");
  node("MaxPooling2d", Pool, limited<poolNode<Pooling::Of::Largest>>, "MAX_POOL_2D");
  node("AvgPooling2d", Pool, limited<poolNode<Pooling::Of::Mean>>, "AVERAGE_POOL_2D");
  node("GlobalAvgPooling2d", Pool, limited<globalMean>, "MEAN");
  node("Softmax", Activation, limited<softmaxNode>, "SOFTMAX");
  node("PReLU", Activation, limited<ofTwo>, "PRELU");
  node("LeakyReLU", Activation, limited<leakyNode>, "LEAKY_RELU");
  node("ELU", Activation, nullptr, "ELU");
  node("Clamp", Activation, limited<converted>, "RELU").standsAs(Standing::Activation);
  node("Convert", Quantization, limited<converted>, "QUANTIZE").standsAs(Standing::Conversion);
  node("Copy", Shape, nullptr).standsAs(Standing::Conversion);
  node("Transpose", Shape, limited<transposeNode>, "TRANSPOSE").standsAs(Standing::Conversion);
  node("Reshape", Shape, limited<reshapeNode>, "RESHAPE").standsAs(Standing::Conversion);
  node("Slice", Shape, limited<sliceNode>, "SLICE");
  node("ConstantPad", Shape, limited<padNode>, "PAD");
  node("ResizeBilinear", Shape, limited<resizedBilinearly>, "RESIZE_BILINEAR");
  node("ArgMaxPooling2d", Pool, nullptr);
  node("Attention", Layer, nullptr);
}

const Family xnnpackNodes(enterXnnpack, OpDialect::Foreign);

}  // namespace
}  // namespace flatlens::et
