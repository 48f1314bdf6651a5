#include "random_operators.h"

namespace flatlens::test {

using enum ElementType;

SingleOperator RandomOperators::next(const std::string& type) {
  large_ = oneIn(12);
  if (type.starts_with("CONV_3D")) return volumeConvolution(type);
  if (type.find("CONV") != std::string::npos) return convolution(type);
  if (type == "FULLY_CONNECTED" || type == "BATCH_MATMUL") return matrixProduct(type);
  if (type.ends_with("POOL_2D")) return pooling(type);
  if (type == "RESIZE_BILINEAR") return resize();
  if (type == "SOFTMAX")
    return SingleOperator(type, Record("SoftmaxOptions").setReal("beta", 9.5F))
        .input(values(Float32, {extent(1), extent(1), 4 * channelCount() + 1}));
  if (type == "RELU" || type == "LOGISTIC" || type == "GELU" || type == "SQRT")
    return SingleOperator(type).input(values(Float32, {extent(1), extent(1), 4 * channelCount() + 1}));
  if (type == "MEAN" || type == "SUM")
    return SingleOperator(type, Record("ReducerOptions"))
        .input(values(Float32, {extent(1), extent(1), channelCount() + 1}))
        .input(Array::of<int32_t>({2}, {2, pick({1, 2})}));
  if (type == "TRANSPOSE") {
    std::vector<int32_t> order{0, 1, 2, 3};
    std::ranges::shuffle(order, random_);
    return SingleOperator(type)
        .input(values(pick({Float32, Int8, Int16}), {between(2, 5), between(2, 70), between(2, 9), between(1, 40)}))
        .input(Array::of({4}, order));
  }
  if (type == "QUANTIZE") return quantize();
  if (type == "DEQUANTIZE" || type == "CAST") {
    const ElementType bytes = pick({Int8, UInt8});
    return SingleOperator(type)
        .input(values(bytes, {extent(1), 4 * channelCount() + 1}), quantization(bytes, 0.1F))
        .output(Float32);
  }
  if (type.starts_with("ARG_")) return argExtreme(type);
  return binary(type);
}

Array RandomOperators::values(ElementType type, const Shape& shape) {
  Array array = Array::uninitialized({type, shape});
  if (type != Float32) {
    std::generate_n(array.writableBytes(), array.bytes().size(), std::ref(random_));
    if (type == Int2)
      for (int8_t& value : array.writable<int8_t>()) value >>= 6;
    return array;
  }
  const std::span<float> floats = array.writable<float>();
  std::ranges::generate(floats, [&] { return static_cast<int32_t>(random_()) * 0x1p-29F; });
  constexpr float infinity = std::numeric_limits<float>::infinity();
  if (oneIn(5)) floats[random_() % floats.size()] = pick({std::nanf(""), infinity, -infinity, -0.0F});
  return array;
}

Quantization RandomOperators::quantization(ElementType type, float scale, int32_t channels) {
  Quantization result;
  if (type == Float32) return result;
  // Powers of two make many ties in the rounding.
  const bool powersOfTwo = oneIn(3);
  for (int32_t i = 0; i < channels; ++i)
    result.scales.push_back(scale * (powersOfTwo ? 1 << between(0, 2) : between(100, 400) / 100.0F));
  const bool symmetric = type == Int16 || channels > 1 || (type == Int8 && oneIn(2));
  result.zeroPoints.assign(channels, symmetric ? 0 : between(0, 255) - (type == Int8 ? 128 : 0));
  return result;
}

Record RandomOperators::windowOptions(std::string_view table) {
  Record options(table);
  options.setInteger("padding", between(0, 1)).setInteger("fused_activation_function", between(0, 3));
  return options.setInteger("stride_h", pick({1, 1, 2, 3})).setInteger("stride_w", pick({1, 1, 2, 3}));
}

SingleOperator RandomOperators::withLayerOperands(SingleOperator op, const Shape& input, const Shape& weights,
                                                  int32_t channels, const std::string& type) {
  const ElementType activations = pick({Float32, Float32, Float32, Int8, Int8, UInt8, Int16});
  const bool isMatMul = type == "BATCH_MATMUL";
  const ElementType weightType = activations == Int16 || (activations == Float32 && oneIn(3)) ? Int8 : activations;
  const int32_t scales = weightType == Int8 && !isMatMul && oneIn(2) ? channels : 1;
  const auto addInput = [&] { op.input(values(activations, input), quantization(activations, 1)); };
  if (type != "TRANSPOSE_CONV") addInput();
  const bool twoBits = weightType == Int8 && type == "FULLY_CONNECTED" && oneIn(5);
  op.input(values(twoBits ? Int2 : weightType, weights), quantization(weightType, 0x1p-6F, scales));
  if (type == "TRANSPOSE_CONV") addInput();
  // Mostly a scale that spreads the sums over the output's range; sometimes a multiplier above 1.
  op.output(isMatMul && activations == Int8 && oneIn(4) ? Int32 : activations,
            quantization(activations, pick({4.0F, 16.0F, 32.0F, 0x1p-8F})));
  if (isMatMul || oneIn(4)) return op;
  if (activations == Float32) return op.input(values(Float32, {channels}));
  if (oneIn(8)) return op.input(values(Int32, {channels}));
  std::vector<int32_t> bias(channels);
  std::ranges::generate(bias, [&] { return between(-20000, 20000); });
  if (activations != Int16 || oneIn(3)) return op.input(Array::of({channels}, bias));
  return op.input(Array::of({channels}, std::vector<int64_t>(bias.begin(), bias.end())));
}

SingleOperator RandomOperators::convolution(const std::string& type) {
  const int32_t height = pick({1, 1, 2, 3, 3, 5});
  const int32_t width = oneIn(4) ? between(1, 4) : height;
  if (type == "TRANSPOSE_CONV") {
    const Record options = windowOptions("TransposeConvOptions");
    const Shape input{between(1, 2), extent(1), between(1, 9), between(1, 20)};
    const auto enlarged = [&](int32_t size, int32_t filter, int64_t stride) {
      return static_cast<int32_t>(size * stride + (options.integer("padding") == 0
                                                       ? -between(0, stride - 1)
                                                       : filter - stride + between(0, stride - 1)));
    };
    const int32_t channels = channelCount();
    SingleOperator op(type, options);
    op.input(Array::of<int32_t>({4}, {input[0], enlarged(input[1], height, options.integer("stride_h")),
                                      enlarged(input[2], width, options.integer("stride_w")), channels}));
    return withLayerOperands(op, input, {channels, height, width, input[3]}, channels, type);
  }
  const bool depthwise = type == "DEPTHWISE_CONV_2D";
  const int32_t dilationH = pick({1, 1, 1, 2});
  const int32_t dilationW = pick({1, 1, 1, 3});
  Record options = windowOptions(depthwise ? "DepthwiseConv2DOptions" : "Conv2DOptions");
  options.setInteger("dilation_h_factor", dilationH).setInteger("dilation_w_factor", dilationW);
  const int32_t groups = depthwise ? channelCount() : pick({1, 1, 1, 2, 3});
  const int32_t groupInputs = depthwise ? 1 : between(1, height * width > 1 ? 9 : 70);
  const int32_t channels = groups * (depthwise ? pick({1, 1, 1, 2, 3}) : channelCount());
  const Shape input{between(1, 2), extent((height - 1) * dilationH + 1), extent((width - 1) * dilationW + 1),
                    groups * groupInputs};
  return withLayerOperands(SingleOperator(type, options), input,
                           depthwise ? Shape{1, height, width, channels} : Shape{channels, height, width, groupInputs},
                           channels, type);
}

SingleOperator RandomOperators::volumeConvolution(const std::string& type) {
  Record options("Conv3DOptions");
  options.setInteger("stride_d", 2).setInteger("stride_h", 1).setInteger("stride_w", 1);
  const int32_t channels = between(1, 4);
  SingleOperator op(type, options);
  const Array filter = values(Float32, {between(1, 3), between(1, 3), between(1, 3), channels, channels});
  const Array input = values(Float32, {1, 2, 3, 4, channels});
  if (type == "CONV_3D") return op.input(input).input(filter);
  return op.input(Array::of<int32_t>({5}, {1, 4, 3, 4, channels})).input(filter).input(input).output(Float32);
}

SingleOperator RandomOperators::matrixProduct(const std::string& type) {
  const int32_t rows = between(1, large_ ? 150 : 14);
  const int32_t depth = between(1, large_ ? 400 : 70);
  const int32_t columns = channelCount() + (large_ ? 100 : 0);
  Record options(type == "BATCH_MATMUL" ? "BatchMatMulOptions" : "FullyConnectedOptions");
  options.setInteger("asymmetric_quantize_inputs", between(0, 1));
  if (type == "FULLY_CONNECTED") {
    options.setInteger("fused_activation_function", between(0, 3)).setInteger("keep_num_dims", between(0, 1));
    return withLayerOperands(SingleOperator(type, options), {between(1, 2), rows, depth}, {columns, depth}, columns,
                             type);
  }
  Shape x{pick({1, 2}), pick({1, 3}), rows, depth};
  Shape y{pick({1, 3}), depth, columns};
  options.setInteger("adj_x", between(0, 1)).setInteger("adj_y", between(0, 1));
  if (options.flag("adj_x")) std::swap(x[2], x[3]);
  if (options.flag("adj_y")) std::swap(y[1], y[2]);
  return withLayerOperands(SingleOperator(type, options), x, y, columns, type);
}

SingleOperator RandomOperators::pooling(const std::string& type) {
  const int32_t height = between(1, 7);
  const int32_t width = between(1, 7);
  const ElementType element = type == "L2_POOL_2D" ? Float32 : pick({Float32, Int8, UInt8});
  const Quantization shared = quantization(element, 0x1p-5F);
  return SingleOperator(
             type, windowOptions("Pool2DOptions").setInteger("filter_height", height).setInteger("filter_width", width))
      .input(values(element, {between(1, 2), extent(height), extent(width), channelCount()}), shared)
      .output(element, shared);
}

SingleOperator RandomOperators::resize() {
  Record options("ResizeBilinearOptions");
  options.setInteger(pick({"align_corners", "half_pixel_centers"}), between(0, 1));
  return SingleOperator("RESIZE_BILINEAR", options)
      .input(values(pick({Float32, Int8, UInt8}), {between(1, 2), between(1, 9), between(1, 9), channelCount()}))
      .input(Array::of<int32_t>({2}, {2 * extent(1), extent(1)}));
}

SingleOperator RandomOperators::binary(const std::string& type) {
  const ElementType element = type == "DIV" || type == "SQUARED_DIFFERENCE" ? Float32 : pick({Float32, Int8, UInt8});
  const std::string_view table = opSpec(type).options;
  SingleOperator op(type, table.empty() || type == "SQUARED_DIFFERENCE"
                              ? Record()
                              : Record(table).setInteger("fused_activation_function", between(0, 3)));
  const Shape whole{between(1, 3), extent(1), extent(1), channelCount()};
  for (int operand = 0; operand < 2; ++operand) {
    Shape shape = whole;
    const bool mayStretch = operand == 1 || type != "PRELU";
    if (mayStretch && oneIn(3)) shape.erase(shape.begin(), shape.begin() + between(1, 4));
    if (mayStretch && oneIn(4))
      std::ranges::replace_if(
          shape, [&](int32_t /*size*/) { return oneIn(2); }, 1);
    op.input(values(element, shape), quantization(element, 0x1p-5F));
  }
  return op.output(element, quantization(element, 0x1p-4F));
}

SingleOperator RandomOperators::quantize() {
  Array input = values(Float32, {extent(1), extent(1), 4 * channelCount() + 1});
  if (oneIn(2))
    for (float& value : input.writable<float>()) value = std::round(value * 64) / 64;
  const ElementType output = pick({Int8, UInt8});
  return SingleOperator("QUANTIZE").input(input).output(output, quantization(output, 0x1p-5F));
}

SingleOperator RandomOperators::argExtreme(const std::string& type) {
  const ElementType index = pick({Int32, Int64});
  const Record options = Record(opSpec(type).options).setInteger("output_type", static_cast<int>(index));
  return SingleOperator(type, options)
      .input(values(pick({Int8, UInt8}), {extent(1), 4 * extent(1), channelCount()}))
      .input(Array::of<int32_t>({}, {between(-3, 2)}))
      .output(index);
}

}  // namespace flatlens::test
