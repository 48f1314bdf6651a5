#include "core/targets/micro/placement.h"

#include "core/kernels/fixed_point.h"
#include "core/kernels/shape_math.h"
#include "core/ops/affine.h"
#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/ops/tflite/reduce/quantized_sums.h"
#include "core/ops/tflite/shape/blocks.h"
#include "core/targets/micro/cmsis_nn.h"
#include "core/targets/micro/objections.h"

namespace flatlens {
namespace {

/// It limits the stored values, and never looks at the output's scale.
ElementMap limitToSix(const KernelSetup& op) {
  const Affine input = Affine::ofInput(op);
  const Clamp<int32_t> limits = quantizedClamp(Activation::Relu6, op.type(0), op.quantization(0));
  return mapStored(op, [zero = input.zeroPoint, limits](int32_t stored, Trace trace) {
    return trace("clamp", limits(stored), "{} limited to [{}, {}]", stored, zero, limits.max);
  });
}

/// The input in Q4.27, through gemmlowp. Beyond what that holds the result is at its end.
template <bool isTanh>
ElementMap fixedPointCurve(const KernelSetup& op) {
  const Affine input = Affine::ofInput(op);
  const Multiplier toFixed = op.multiplier(std::ldexp(double{input.scale}, 27));
  const double radius = std::floor(std::ldexp(15.0, 27 - toFixed.shift));
  const StoreStage store{isTanh ? 0 : -128, storedRange(ElementType::Int8)};
  return mapStored(op, [=](int32_t stored, Trace trace) {
    const int32_t x = input.centered(stored, trace);
    if (std::abs(x) >= radius)
      return trace("clamp", x <= -radius ? store.clamp.min : store.clamp.max, "{} is too far out for Q4.27", x);
    const int32_t fixed = rescale(x, toFixed, trace);
    const int32_t curve = trace(isTanh ? "tanh" : "sigmoid", isTanh ? wideFixedTanh(fixed) : wideFixedSigmoid(fixed),
                                "of {} / 2^27, times 2^31", fixed);
    const int shift = isTanh ? 24 : 23;
    return store(
        trace("shift", roundingShiftRight(curve, shift), "{} / 2^{}, rounded with ties away from zero", curve, shift),
        trace);
  });
}

ElementMap eluByExp(const KernelSetup& op) {
  return mapRealFunction(
      op, [](float x) { return x < 0 ? std::exp(x) - 1 : x; }, "elu");
}

ElementMap unshiftedSquaredDifference(const KernelSetup& op) { return quantizedSquaredDifference(op, 0); }

/// Without scales its multiplier is 0 / 0, which it takes for 0.
ElementMap unscaledProduct(const KernelSetup& op) {
  return mapQuantizedPair(
      op, [](int32_t a, int32_t b, Trace trace) { return trace("multiplier", 0, "{} * {} * 0", a, b); });
}

/// ADD_N and CUMSUM of INT8 add with 19 fractional bits. Their sums start from a stored 0, not from a real one.
struct ByteAdder {
  explicit ByteAdder(const KernelSetup& op)
      : zeroPoint(Affine::ofInput(op).zeroPoint),
        toOutput(op.multiplier(Affine::ofInput(op).scale, 0x1p-19F, Affine::ofOutput(op).scale, ScaleMath::Float64)),
        store(StoreStage::of(op)) {}

  int32_t term(int32_t stored) const { return (stored - zeroPoint) << 19; }
  int8_t result(int32_t sum, Trace trace = {}) const {
    return static_cast<int8_t>(store(rescale(sum, toOutput, trace), trace));
  }

  int32_t zeroPoint;
  Multiplier toOutput;
  StoreStage store;
};

ElementMap addBytes(const KernelSetup& op) {
  for (int i = 1; i < op.inputCount(); ++i)
    require(Affine::ofInput(op, i) == Affine::ofInput(op), "its inputs must have one scale and zero point");
  return [adder = ByteAdder(op)](const ElementRun& run) {
    for (int64_t i = 0; i < run.count; ++i) {
      int32_t sum = adder.term(0);
      for (size_t k = 0; k < run.inputs.size(); ++k) sum += adder.term(run.input<int8_t>(k, i));
      static_cast<int8_t*>(run.output)[i] =
          adder.result(run.trace("sum", sum, "of the offsets and that of 0, times 2^19"), run.trace);
    }
  };
}

Evaluate accumulateBytes(const KernelSetup& op) {
  const int axis = resolveAxis(op.integer(1), op.rank(0));
  const int64_t length = op.shape(0)[axis], step = elementCount(std::span(op.shape(0)).subspan(axis + 1));
  return [=, adder = ByteAdder(op), exclusive = op.options().flag("exclusive"),
          reverse = op.options().flag("reverse")](KernelCall& call) {
    const std::span<const int8_t> in = call.input<int8_t>(0);
    const std::span<int8_t> out = call.output<int8_t>();
    for (int64_t line = 0; line < std::ssize(in) / length; ++line) {
      int32_t sum = adder.term(0);
      for (int64_t i = 0; i < length; ++i) {
        const int64_t at = (line / step * length + (reverse ? length - 1 - i : i)) * step + line % step;
        const int32_t before = std::exchange(sum, sum + adder.term(in[at]));
        out[at] = adder.result(exclusive ? before : sum);
      }
    }
  };
}

/// It pads with a number that it never sets, which is 0 in an arena that starts out empty.
void padWithZeros(KernelCall& call) { spaceToBatch(call, Array::of<int8_t>({}, {0})); }

constexpr Kernel microSum{quantizedTypes, [](const KernelSetup& op) { return sumAndRescale(op, false); }};
constexpr Kernel microCumulativeSum{ElementType::Int8, accumulateBytes};
constexpr Kernel microLstm{ElementType::Int8 | ElementType::Int16, prepareMicroLstm};
constexpr Kernel microSpaceToBatch{ElementType::Int8, [](const KernelSetup&) { return Evaluate(padWithZeros); }};

struct Departure {
  TypeSet types;  ///< of the data input
  const Kernel* kernel;
  std::optional<ScaleMath> scaleMath;
};

KernelVariant microVariant(const DeclaredOp& op) {
  using enum ElementType;
  static const std::map<std::string_view, Departure> departures{
      {"ADD_N", {Int8, &elementwiseBy<addBytes>}},
      {"CUMSUM", {Int8, &microCumulativeSum}},
      {"ELU", {Int8, &elementwiseBy<eluByExp>}},
      {"LOGISTIC", {Int8, &elementwiseBy<fixedPointCurve<false>>}},
      {"MUL", {Int8 | Int16, nullptr, ScaleMath::Float64}},
      {"PRELU", {Int8 | Int16, nullptr, ScaleMath::Float64}},
      {"RELU6", {Int8 | Int16, &elementwiseBy<limitToSix>}},
      {"RSQRT", {Int8 | Int16, &elementwiseBy<fixedPointRsqrt>, ScaleMath::Float64}},
      {"SOFTMAX", {Int16, nullptr, ScaleMath::Float32}},
      {"SPACE_TO_BATCH_ND", {Int8, &microSpaceToBatch}},
      {"SQUARED_DIFFERENCE", {Int16, &elementwiseBy<unshiftedSquaredDifference>}},

      {"SUM", {Int8 | Int16, &microSum}},
      {"TANH", {Int8, &elementwiseBy<fixedPointCurve<true>>}},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", {Int8 | Int16, &microLstm}}};
  KernelVariant variant{.fusesMultiplyAdd = false, .keepsDeclaredShapes = true};
  const auto found = departures.find(op.op.type());
  if (found == departures.end() || !found->second.types.contains(op.input(0).type)) return variant;
  variant.kernel =
      op.op.type() == "MUL" && !micro::unscaled(op).empty() ? &elementwiseBy<unscaledProduct> : found->second.kernel;
  variant.scaleMath = found->second.scaleMath;
  return variant;
}

}  // namespace

Placements placeInMicro(const Model& model, SubgraphId id, const Target& target) {
  const Subgraph& subgraph = model.subgraphs[id];
  Placements placements(subgraph.operators.idLimit());
  for (const OperatorId opId : subgraph.order) {
    const DeclaredOp op(model, {id, opId});
    const std::string_view refusal = target.delegate.empty() ? "" : whyNotInCmsisNn(op);
    placements[opId.value] = {microVariant(op), !target.delegate.empty() && refusal.empty(), refusal};
  }
  return placements;
}

}  // namespace flatlens
