#pragma once

#include "core/kernels/simd/routines.h"
#include "core/kernels/trace.h"
#include "core/ops/kernel_call.h"

// What all element-wise operators share. Each gives only its function of one element; running it over a tensor with
// broadcasting and explaining an element both call that function.
namespace flatlens {

/// Neighbouring output elements and the input elements that they come from.
struct ElementRun {
  struct Input {
    const void* data;  ///< strings are std::string_view
    int64_t step;      ///< 1, or 0 for an input that is stretched
  };

  std::span<const Input> inputs;
  void* output;
  int64_t first;  ///< index in the output
  int64_t count;
  Trace trace;  ///< when set, the run is one element

  template <typename T>
  T input(size_t index, int64_t element) const {
    return static_cast<const T*>(inputs[index].data)[element * inputs[index].step];
  }
};

using ElementMap = std::function<void(const ElementRun&)>;

struct ElementwiseForm {
  ElementMap (*prepare)(const KernelSetup&);
  /// The last stage of an explanation when the function notes none. Each "{}" stands for an input.
  std::string_view formula;
  bool alignsFirstAxes = false;  ///< the first input lines up with the output's first axes instead of its last
};

/// The kernel of an entry that has an ElementwiseForm.
Kernel elementwise(TypeSet types);

Evaluate prepareElementwise(const KernelSetup& op, ElementMap map);
Explanation explainElementwise(const KernelSetup& op, const ElementMap& map, int64_t element);

/// For a target that has another function of one element.
template <ElementMap (*prepare)(const KernelSetup&), decltype(Kernel::fast) fast = nullptr>
inline constexpr Kernel elementwiseBy{
    anyType, [](const KernelSetup& op) { return prepareElementwise(op, prepare(op)); },
    [](const KernelSetup& op, int64_t element) { return explainElementwise(op, prepare(op), element); }, fast};

/// The rule for two inputs of one type that broadcast.
OutputTypes broadcastRule(const OpContext& c);
void requireAlikeInType(const OpContext& c, int first, int second);

namespace fast {
/// Runs a job that lacks only its operands and its output.
Evaluate combine(const KernelSetup& setup, const simd::Routines& routines, const simd::BinaryJob& job);
Evaluate prepareBinary(const KernelSetup& setup, const simd::Routines& routines, simd::Binary operation);
template <simd::Binary operation>
Evaluate binary(const KernelSetup& setup, const simd::Routines& routines) {
  return prepareBinary(setup, routines, operation);
}
Evaluate prepareRelu(const KernelSetup& setup, const simd::Routines& routines);
Evaluate prepareQuantize(const KernelSetup& setup, const simd::Routines& routines);
/// Without `scales` it is a cast.
Evaluate prepareDequantize(const KernelSetup& setup, const simd::Routines& routines, bool scales);
template <bool scales>
Evaluate bytesToFloats(const KernelSetup& setup, const simd::Routines& routines) {
  return prepareDequantize(setup, routines, scales);
}
/// A function of float32. Its output may be its input.
using FloatMap = std::function<void(const uint8_t* input, uint8_t* output, int64_t count)>;
FloatMap geluOfFloats(const KernelSetup& setup, const simd::Routines& routines);
/// Shares it out among the threads.
Evaluate overFloats(const KernelSetup& setup, FloatMap routine);
}  // namespace fast

/// Calls `function` with `trace` after the values, if it takes one.
template <typename Function, typename... Values>
auto callTraced(const Function& function, Trace trace, Values... values) {
  if constexpr (std::is_invocable_v<Function, Values...>)
    return function(values...);
  else
    return function(values..., trace);
}

template <typename In, typename Out = In, typename Function>
ElementMap mapUnary(Function function) {
  return [function](const ElementRun& run) __attribute__((flatten)) {
    const auto* in = static_cast<const In*>(run.inputs[0].data);
    auto* out = static_cast<Out*>(run.output);
    if constexpr (!std::is_invocable_v<Function, In>)
      if (run.trace) return void(*out = static_cast<Out>(function(*in, run.trace)));
    for (int64_t i = 0, count = run.count; i < count; ++i) out[i] = static_cast<Out>(callTraced(function, {}, in[i]));
  };
}

template <typename In, typename Out = In, typename Function>
ElementMap mapBinary(Function function) {
  return [function](const ElementRun& run) __attribute__((flatten)) {
    const auto* a = static_cast<const In*>(run.inputs[0].data);
    const auto* b = static_cast<const In*>(run.inputs[1].data);
    auto* out = static_cast<Out*>(run.output);
    if constexpr (!std::is_invocable_v<Function, In, In>)
      if (run.trace) return void(*out = static_cast<Out>(function(*a, *b, run.trace)));
    // Copies, since a write of bytes might change the originals for all that the compiler knows.
    const Function local = function;
    const int64_t stepA = run.inputs[0].step;
    const int64_t stepB = run.inputs[1].step;
    for (int64_t i = 0, count = run.count; i < count; ++i)
      out[i] = static_cast<Out>(callTraced(local, {}, a[i * stepA], b[i * stepB]));
  };
}

/// FLOAT32 for the 16-bit floats, else the type itself.
ElementType arithmeticType(ElementType type);

/// Makes a map that was written for the `arithmeticType` of the first input take that input's own type.
ElementMap inArithmeticType(const KernelSetup& op, ElementMap map);

/// A function of one or two numbers, for whichever of the listed types the inputs have. float serves 16-bit floats.
template <typename... Types, typename Function>
ElementMap mapUnaryOf(const KernelSetup& op, Function function) {
  return inArithmeticType(
      op, dispatch<Types...>(arithmeticType(op.type(0)), [&]<typename T>() { return mapUnary<T>(function); }));
}

template <typename... Types, typename Function>
ElementMap mapBinaryOf(const KernelSetup& op, Function function) {
  return inArithmeticType(
      op, dispatch<Types...>(arithmeticType(op.type(0)), [&]<typename T>() { return mapBinary<T>(function); }));
}

/// A function of two stored values, which are INT8, UINT8 or INT16 like its result.
template <typename Function>
ElementMap mapQuantizedPair(const KernelSetup& op, Function function) {
  return dispatch<int8_t, uint8_t, int16_t>(op.type(0), [&]<typename T>() {
    return mapBinary<T>([function](T a, T b, Trace trace) { return function(a, b, trace); });
  });
}

/// A function from stored value to stored value. For an 8-bit input, a run looks its results up in a table.
ElementMap mapStored(const KernelSetup& op, std::function<int32_t(int32_t, Trace)> function);

/// RSQRT of INT8 or INT16 by Newton's method in fixed point.
ElementMap fixedPointRsqrt(const KernelSetup& op);
/// With `headroom` bits of left shift before the inputs are brought to one scale.
ElementMap quantizedSquaredDifference(const KernelSetup& op, int headroom);

/// A real function of a float32, or of a quantized input through a table that is built in float32.
ElementMap mapRealFunction(const KernelSetup& op, const std::function<float(float)>& function, const char* name);

}  // namespace flatlens
