#include "core/targets/micro/cmsis_nn.h"

#include <map>

#include "core/model/declared_size.h"
#include "core/ops/cost.h"
#include "core/ops/op_spec.h"

namespace flatlens {
namespace {

/// Of a 2-D convolution. A broken file gives zeros.
struct ConvolutionSizes {
  ConvolutionSizes(const DeclaredOp& op, int data)
      : input(op.input(data).shape), filter(op.input(1).shape), output(op.output().shape), op(op) {
    for (Shape* shape : {&input, &filter, &output}) shape->resize(4);
  }

  int64_t taps() const { return int64_t{filter[1]} * filter[2]; }
  int64_t stride(int axis) const { return op.option(axis == 1 ? "stride_h" : "stride_w"); }
  int64_t padding(int axis) const {
    return std::max<int64_t>((output[axis] - 1) * stride(axis) + filter[axis] - input[axis], 0) / 2;
  }
  bool isDilated() const { return op.option("dilation_w_factor") != 1 || op.option("dilation_h_factor") != 1; }
  /// Two windows, widened to 16 bits.
  int64_t twoColumns(int64_t multiple) const { return 4 * ((taps() * input[3] + multiple - 1) / multiple * multiple); }

  Shape input;
  Shape filter;
  Shape output;
  const DeclaredOp& op;
};

int64_t convolutionScratch(const DeclaredOp& op) {
  const ConvolutionSizes sizes(op, 0);
  if (op.input(0).type == ElementType::Int16) return sizes.twoColumns(1);
  const bool isPointwise = sizes.taps() == 1 && !sizes.isDilated() && sizes.input[3] == sizes.filter[3];
  return isPointwise ? 0 : sizes.twoColumns(4);
}

int64_t depthwiseScratch(const DeclaredOp& op) {
  const ConvolutionSizes sizes(op, 0);
  if (op.input(0).type != ElementType::Int8 || sizes.input[3] != sizes.output[3] || sizes.input[0] != 1 ||
      sizes.isDilated())
    return 0;
  const bool hasOwnLoop = sizes.filter[1] == 3 && sizes.filter[2] == 3 && sizes.padding(1) <= 1 &&
                          sizes.padding(2) <= 1 && op.input(1).type == ElementType::Int8;
  return hasOwnLoop ? 0 : 2 * sizes.taps() * sizes.input[3];
}

/// With many channels it flips the filter and convolves; otherwise it adds into a few lines of sums.
std::vector<int64_t> transposedScratch(const DeclaredOp& op) {
  const ConvolutionSizes sizes(op, 2);
  if (sizes.stride(1) <= 2 && sizes.stride(2) <= 2 && sizes.input[3] > 16)
    return {sizes.twoColumns(4), sizes.taps() * sizes.input[3] * sizes.output[3]};
  const int64_t width = (sizes.input[2] - 1) * sizes.stride(2) + std::max<int64_t>(sizes.filter[2], sizes.stride(1));
  return {4 * width * sizes.output[3] * std::max<int64_t>(sizes.filter[1], sizes.stride(1)), 0};
}

/// It treats rows of a multiple of 4 as a 1x1 convolution, which wants a multiplier for each channel.
int64_t denseScratch(const DeclaredOp& op) {
  const Tensor& weights = op.input(1);
  const bool convolves = op.input(0).type == ElementType::Int8 && weights.type == ElementType::Int8 &&
                         op.output().shape.size() > 2 && !weights.shape.empty() && weights.shape.back() % 4 == 0;
  return convolves && !weights.quantization.isPerChannel() ? 8 * int64_t{op.output().shape.back()} : 0;
}

bool hasNaturalSize(const DeclaredOp& op) {
  const bool isSame = op.option("padding") == 0;
  const auto fits = [&](int axis, int64_t stride) {
    const int64_t input = axisSize(op.input(2).shape, axis);
    return axisSize(op.output().shape, axis) ==
           (isSame ? input * stride : (input - 1) * stride + axisSize(op.input(1).shape, axis));
  };
  return fits(1, op.option("stride_h")) && fits(2, op.option("stride_w"));
}

}  // namespace

std::string_view whyNotInCmsisNn(const DeclaredOp& op) {
  using enum ElementType;
  static const std::map<std::string_view, TypeSet> kernels{{"ADD", Int8 | Int16},
                                                           {"AVERAGE_POOL_2D", Int8 | Int16},
                                                           {"BATCH_MATMUL", Int8 | Int16},
                                                           {"CONV_2D", Int8 | Int16},
                                                           {"DEPTHWISE_CONV_2D", Int8 | Int16},
                                                           {"FULLY_CONNECTED", Int8 | Int16},
                                                           {"MAXIMUM", Int8},
                                                           {"MAX_POOL_2D", Int8 | Int16},
                                                           {"MINIMUM", Int8},
                                                           {"MUL", Int8 | Int16},
                                                           {"PAD", Int8},
                                                           {"PADV2", Int8},
                                                           {"SOFTMAX", Int8 | Int16},
                                                           {"SVDF", Int8},
                                                           {"TRANSPOSE", Int8},
                                                           {"TRANSPOSE_CONV", Int8},
                                                           {"UNIDIRECTIONAL_SEQUENCE_LSTM", Int8 | Int16}};
  const auto found = kernels.find(op.op.type());
  if (found == kernels.end()) return "it has no kernel for this operator";
  if (!found->second.contains(op.input(opSpec(op.op).dataInput).type)) return "it does not take this type";
  const bool isArithmetic = found->first == "ADD" || found->first == "MUL";
  return isArithmetic && declaredElements(op.input(0)) != declaredElements(op.input(1)) ? "it does not broadcast" : "";
}

std::string_view cmsisNnObjection(const DeclaredOp& op) {
  const std::string_view type = op.op.type();
  const bool isWide = op.output().type == ElementType::Int16;
  if (type == "BATCH_MATMUL" && std::max(op.rank(0), op.rank(1)) > 4) return "takes at most 4 axes with CMSIS-NN";
  if (type == "FULLY_CONNECTED" && isWide && op.input(1).quantization.isPerChannel())
    return "takes INT16 only with one scale for its weights with CMSIS-NN";
  if (type == "FULLY_CONNECTED" && isWide && op.input(2).type == ElementType::Int32)
    return "reads the INT32 bias of an INT16 layer as INT64 with CMSIS-NN";
  if (type == "CONV_2D" && isWide && axisSize(op.input(0).shape, -1) != axisSize(op.input(1).shape, -1))
    return "computes groups wrongly in INT16 with CMSIS-NN";
  if ((type == "TRANSPOSE" || type == "MAXIMUM" || type == "MINIMUM") && op.output().type == ElementType::Int8 &&
      op.output().shape.size() > 4)
    return "takes at most 4 axes of INT8 with CMSIS-NN";
  if (type == "TRANSPOSE_CONV" && !isFloat(op.output().type) && !hasNaturalSize(op))
    return "pads wrongly with CMSIS-NN when the stride does not divide the output";
  return type == "TRANSPOSE_CONV" && isWide && !op.hasInput(3) ? "needs a bias for INT16 with CMSIS-NN" : "";
}

std::vector<int64_t> cmsisNnScratch(const DeclaredOp& op) {
  const std::string_view type = op.op.type();
  if (!whyNotInCmsisNn(op).empty()) return {};
  if (type == "TRANSPOSE_CONV") return transposedScratch(op);
  int64_t bytes = 0;
  if (type == "CONV_2D") bytes = convolutionScratch(op);
  if (type == "DEPTHWISE_CONV_2D") bytes = depthwiseScratch(op);
  if (type == "FULLY_CONNECTED") bytes = denseScratch(op);
  if (type == "AVERAGE_POOL_2D" && op.rank(0) == 4) bytes = 4 * int64_t{op.input(0).shape[3]};
  return bytes > 0 ? std::vector{bytes} : std::vector<int64_t>();
}

}  // namespace flatlens
