// TFLite Micro's LSTM puts together its FULLY_CONNECTED, MUL, LOGISTIC and TANH, and reads no intermediate scales.

#include "core/kernels/lookup_table.h"
#include "core/ops/affine.h"
#include "core/ops/tflite/recurrent/recurrent.h"
#include "core/ops/tflite/reduce/rows.h"
#include "core/targets/micro/objections.h"
#include "core/targets/micro/placement.h"

namespace flatlens {
namespace {

/// One of a gate's two products, in Q3.12.
struct GateProduct {
  GateProduct(const KernelSetup& op, int weights, int operand)
      : weights(weights),
        zeroPoint(Affine::ofInput(op, operand).zeroPoint),
        wide(op.type(0) == ElementType::Int16),
        multiplier(op.multiplier(Affine::ofInput(op, operand).scale, Affine::ofInput(op, weights).scale, 0x1p-12F,
                                 ScaleMath::ProductInFloat32)) {
    requireTypes(op, ElementType::Int8, {weights});
  }

  template <typename T>
  int16_t operator()(const KernelCall& call, int64_t unit, std::span<const T> x, int64_t sum) const {
    const int8_t* row = call.input<int8_t>(weights).data() + unit * x.size();
    for (size_t i = 0; i < x.size(); ++i) sum += row[i] * (x[i] - zeroPoint);
    return clampToType<int16_t>(wide ? multiplyQuantized(sum, multiplier)
                                     : multiplyQuantized(static_cast<int32_t>(sum), multiplier));
  }

  int weights;
  int32_t zeroPoint;
  bool wide;
  Multiplier multiplier;
};

template <typename T>
class MicroLstm {
 public:
  explicit MicroLstm(const KernelSetup& op) : layout_(RecurrentLayout::of(op)), pass_(layout_.passes.front()) {
    requireStates(op, op.type(0), {pass_.state});
    requireStates(op, ElementType::Int16, {pass_.cellState()});
    for (const Gate gate : gates) {
      requireTypes(op, sizeof(T) == 1 ? ElementType::Int32 : ElementType::Int64, {pass_.bias(gate)});
      products_.emplace_back(op, pass_.inputWeights(gate), 0);
      products_.emplace_back(op, pass_.recurrentWeights(gate), pass_.state);
    }
    const float cellScale = Affine::ofInput(op, pass_.cellState()).scale;
    const Affine hidden = Affine::ofInput(op, pass_.state);
    forget_ = op.multiplier(0x1p-15);
    toCell_ = op.multiplier(0x1p-30 / cellScale);
    toHidden_ = op.multiplier(0x1p-30 / hidden.scale);
    store_ = {hidden.zeroPoint, storedRange(op.type(0))};
    cellTanh_ = SigmoidTable::forPowerOfTwo(static_cast<int>(std::round(std::log2(cellScale))), true);
    if (const float clip = op.options().real("cell_clip"); clip > 0) {
      const auto limit = static_cast<int32_t>(std::min(double{clip} / cellScale, 32767.0));
      clip_ = {-limit, limit};
    }
  }

  void operator()(KernelCall& call) const {
    const int64_t units = call.outputShape().back(), depth = call.shape(0).back();
    std::array<std::vector<int64_t>, 4> biases;
    for (const Gate gate : gates) biases[gate] = call.integers(pass_.bias(gate));
    for (int64_t step = 0; step < layout_.steps; ++step)
      for (int64_t batch = 0; batch < layout_.batches; ++batch) {
        const std::span<const T> x = sequenceRow(call.input<T>(0), layout_.row(step, batch), depth);
        const std::span<T> hidden = sequenceRow(call.state<T>(pass_.state), batch, units);
        const std::span<int16_t> cell = sequenceRow(call.state<int16_t>(pass_.cellState()), batch, units);
        const std::span<T> output = sequenceRow(call.output<T>(), layout_.row(step, batch), units);
        for (int64_t unit = 0; unit < units; ++unit) {
          std::array<int32_t, 4> opened{};
          for (const Gate gate : gates) {
            const int16_t sum =
                clampToType<int16_t>(products_[2 * gate](call, unit, x, biases[gate][unit]) +
                                     products_[2 * gate + 1](call, unit, std::span<const T>(hidden), 0));
            opened[gate] = gate == CellGate ? gateTanh_(sum) : sigmoid_(sum);
          }
          const int16_t kept = clampToType<int16_t>(multiplyQuantized(opened[ForgetGate] * cell[unit], forget_));
          const int16_t added = clampToType<int16_t>(multiplyQuantized(opened[InputGate] * opened[CellGate], toCell_));
          cell[unit] = static_cast<int16_t>(clip_(kept + added));
          output[unit] =
              static_cast<T>(store_(multiplyQuantized(cellTanh_(cell[unit]) * opened[OutputGate], toHidden_)));
        }
        std::ranges::copy(output, hidden.begin());
      }
  }

 private:
  static constexpr std::array gates{InputGate, ForgetGate, CellGate, OutputGate};

  RecurrentLayout layout_;
  RecurrentPass pass_;
  std::vector<GateProduct> products_;  ///< for each gate, with the input and with the last output
  Multiplier forget_;
  Multiplier toCell_;
  Multiplier toHidden_;
  StoreStage store_;
  Clamp<int32_t> clip_{INT16_MIN, INT16_MAX};
  SigmoidTable sigmoid_ = SigmoidTable::forPowerOfTwo(-12, false);
  SigmoidTable gateTanh_ = SigmoidTable::forPowerOfTwo(-12, true);
  SigmoidTable cellTanh_ = gateTanh_;
};

}  // namespace

Evaluate prepareMicroLstm(const KernelSetup& op) {
  if (const std::string_view objection = micro::lstm({op.model(), op.ref()}); !objection.empty())
    fail("TFLite Micro's kernel {}", objection);
  return dispatch<int8_t, int16_t>(op.type(0), [&]<typename T>() -> Evaluate { return MicroLstm<T>(op); });
}

}  // namespace flatlens
