// The maps of elementwise.h that are built around another function.

#include "core/kernels/lookup_table.h"
#include "core/ops/tflite/elementwise/elementwise.h"

namespace flatlens {
namespace {

template <typename Narrow>
void runInFloat32(const ElementMap& map, const ElementRun& run, bool narrowOutput) {
  std::vector<std::vector<float>> widened(run.inputs.size());
  std::vector<ElementRun::Input> inputs;
  for (size_t i = 0; i < run.inputs.size(); ++i) {
    widened[i].resize(run.inputs[i].step != 0 ? run.count : 1);
    for (size_t k = 0; k < widened[i].size(); ++k) widened[i][k] = static_cast<float>(run.input<Narrow>(i, k));
    inputs.push_back({widened[i].data(), run.inputs[i].step});
  }
  std::vector<float> results(narrowOutput ? run.count : 0);
  map({inputs, narrowOutput ? results.data() : run.output, run.first, run.count, run.trace});
  std::ranges::transform(results, static_cast<Narrow*>(run.output), [](float result) { return Narrow(result); });
}

using StoredFunction = std::function<int32_t(int32_t, Trace)>;

/// Signed or not, the output's bits are the same.
template <typename Out>
ElementMap mapBytes(bool signedInput, StoredFunction function) {
  const auto stored = [signedInput](uint8_t byte) -> int32_t { return signedInput ? static_cast<int8_t>(byte) : byte; };
  std::array<Out, 256> table{};
  for (int byte = 0; byte < 256; ++byte) table[byte] = static_cast<Out>(function(stored(byte), {}));
  return mapUnary<uint8_t, Out>([table, stored, function = std::move(function)](uint8_t byte, Trace trace) -> int32_t {
    return trace ? function(stored(byte), trace) : table[byte];
  });
}

}  // namespace

ElementType arithmeticType(ElementType type) {
  return type == ElementType::Float16 || type == ElementType::BFloat16 ? ElementType::Float32 : type;
}

ElementMap inArithmeticType(const KernelSetup& op, ElementMap map) {
  const ElementType type = op.type(0);
  if (arithmeticType(type) == type) return map;
  const auto run = type == ElementType::Float16 ? runInFloat32<Half> : runInFloat32<BFloat16>;
  return [run, map = std::move(map), narrowOutput = op.outputType() == type](const ElementRun& elements) {
    run(map, elements, narrowOutput);
  };
}

ElementMap mapStored(const KernelSetup& op, std::function<int32_t(int32_t, Trace)> function) {
  const ElementType input = memoryType(op.type(0));
  const ElementType output = memoryType(op.outputType());
  return dispatch<int8_t, int16_t, int32_t>(
      output == ElementType::UInt8 ? ElementType::Int8 : output, [&]<typename Out>() {
        if (input == ElementType::Int8 || input == ElementType::UInt8)
          return mapBytes<Out>(input == ElementType::Int8, std::move(function));
        return dispatch<int16_t, int32_t>(input, [&]<typename In>() { return mapUnary<In, Out>(function); });
      });
}

ElementMap mapRealFunction(const KernelSetup& op, const std::function<float(float)>& function, const char* name) {
  const ElementType type = op.type(0);
  if (type != ElementType::Int8 && type != ElementType::UInt8 && type != ElementType::Int16)
    return mapUnaryOf<float>(op, function);
  const Affine input = Affine::ofInput(op);
  const Affine output = Affine::ofOutput(op);
  if (type == ElementType::Int16) {
    require(output.zeroPoint == 0, "its INT16 output must have the zero point 0 but has {}", output.zeroPoint);
    const auto table =
        InterpolatedTable::of(input.scale, input.zeroPoint, output.scale, function, op.variant().fusesMultiplyAdd);
    return mapUnary<int16_t>([table](int16_t x, Trace trace) { return table(x, trace); });
  }
  return mapStored(op, [=, store = StoreStage::of(op), inverse = 1 / output.scale](int32_t stored, Trace trace) {
    const int32_t centered = input.centered(stored, trace);
    const float x = trace("real value", input.scale * centered, "{} * {}", centered, input.scale);
    const float y = trace(name, function(x), "of {}", x);
    const float steps = trace("scale", y * inverse, "{} * (1 / {})", y, output.scale);
    return store(trace("rounding", saturateToInt32(std::round(steps)), "{} with ties away from zero", steps), trace);
  });
}

}  // namespace flatlens
