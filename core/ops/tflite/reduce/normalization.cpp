// Operators that work on each row along the last axis as a whole.

#include <bit>

#include "core/kernels/fixed_point.h"
#include "core/kernels/fused_activation.h"
#include "core/kernels/lookup_table.h"
#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/affine.h"
#include "core/ops/catalog.h"
#include "core/ops/tflite/reduce/rows.h"

namespace flatlens {
namespace {

OutputTypes lastAxisRule(const OpContext& c) {
  require(c.rank(0) >= 1, "it works along the last axis, but its input is a scalar");
  return {c.arrayType(0)};
}

OutputTypes softmaxRule(const OpContext& c) {
  OutputTypes outputs = lastAxisRule(c);
  const bool narrow = c.type(0) == ElementType::Int8 || c.type(0) == ElementType::UInt8;
  if (narrow && c.declaredOutput(0).type == ElementType::Int16) outputs[0].element = ElementType::Int16;
  return outputs;
}

OutputTypes localResponseRule(const OpContext& c) {
  const int64_t radius = c.options().integer("radius");
  require(radius >= 0, "its radius must not be negative but is {}", radius);
  return lastAxisRule(c);
}

/// The greatest value that is not NaN.
template <typename T>
T rowMaximum(std::span<const T> row) {
  T maximum = std::numeric_limits<T>::lowest();
  for (const T value : row) maximum = std::max(maximum, value);
  return maximum;
}

/// For each distance of an 8-bit value below its row's maximum: beta times the real difference, and its exponential.
struct SoftmaxTable {
  Multiplier multiplier;
  int32_t radius;                           ///< further below, Q5.26 cannot hold the difference
  std::array<int32_t, 256> differences{};   ///< Q5.26
  std::array<int32_t, 256> exponentials{};  ///< Q0.31, or 0 beyond the radius

  SoftmaxTable(const KernelSetup& op, float beta)
      : multiplier(op.multiplier(std::min(double{beta} * Affine::ofInput(op).scale * 0x1p26, 0x1p30 - 1))),
        radius(static_cast<int32_t>(std::min(std::ldexp(31 * 0x1p26, -multiplier.shift), 255.0))) {
    require(beta >= 0, "its beta must not be negative for quantized values but is {}", beta);
    for (int distance = 0; distance <= radius; ++distance) {
      differences[distance] = multiplyQuantized(-distance, multiplier);
      exponentials[distance] = fixedExp(differences[distance]);
    }
  }

  /// The sum of a row's exponentials is value * 2^excess, with the value in Q12.19.
  struct Sum {
    int32_t value;
    int excess;
  };

  template <typename T>
  Sum sum(std::span<const T> row, T maximum) const {
    uint64_t total = 0;
    for (const T value : row) total += roundingShiftRight(exponentials[maximum - value], 12);
    const int excess = std::max(static_cast<int>(std::bit_width(total)) - 31, 0);
    return {static_cast<int32_t>(total >> excess), excess};
  }
};

template <typename In, typename Out>
Evaluate softmaxOfBytes(const KernelSetup& op, float beta) {
  // The other forms have fixed scales as well, but LiteRT does not check them, and models declare others.
  if (op.outputType() == ElementType::Int8) requireFixedOutput(op);
  return mapRows<In, Out>([table = SoftmaxTable(op, beta)](std::span<const In> in, std::span<Out> out) {
    const In maximum = rowMaximum(in);
    const SoftmaxTable::Sum sum = table.sum(in, maximum);
    const Multiplier inverse = fixedReciprocal(sum.value);
    const int shift = 12 - inverse.shift + sum.excess - 8 * static_cast<int>(sizeof(Out));
    for (size_t i = 0; i < in.size(); ++i) {
      const int32_t share = doublingHighMultiply(inverse.mantissa, table.exponentials[maximum - in[i]]);
      out[i] = clampToType<Out>(roundingShiftRight(share, shift) + std::numeric_limits<Out>::min());
    }
  });
}

/// exp over [-10, 0] and 1 / (1 + x) over [0, 1], both to Q0.15.
template <typename Real>
std::pair<InterpolatedTable, InterpolatedTable> softmaxTables(const KernelSetup& op) {
  constexpr Real steps = 65535;
  const bool fuses = op.variant().fusesMultiplyAdd;
  return {InterpolatedTable::of<Real>(
              10 / steps, INT16_MAX, 2 / steps, [](Real x) { return std::exp(x); }, fuses),
          InterpolatedTable::of<Real>(
              1 / steps, INT16_MIN, 2 / steps, [](Real x) { return 1 / (1 + x); }, fuses)};
}

Evaluate softmaxOfInt16(const KernelSetup& op, float beta) {
  requireFixedOutput(op);
  constexpr double steps = 65535;

  const bool isSingle = op.variant().scaleMath == ScaleMath::Float32;
  const auto [exponential, reciprocal] = isSingle ? softmaxTables<float>(op) : softmaxTables<double>(op);
  const double scale = Affine::ofInput(op).scale;
  const auto multiplier =
      op.multiplier((op.variant().scaleMath ? scale * beta : static_cast<float>(scale) * beta) / (10 / steps));
  return mapRows<int16_t>([multiplier, exponential = exponential, reciprocal = reciprocal](std::span<const int16_t> in,
                                                                                           std::span<int16_t> out) {
    const int16_t maximum = rowMaximum(in);
    int64_t sum = 0;
    for (size_t i = 0; i < in.size(); ++i) {
      out[i] = exponential(clampToType<int16_t>(int64_t{multiplyQuantized(in[i] - maximum, multiplier)} + INT16_MAX));
      sum += out[i];
    }
    const int bits = std::bit_width(static_cast<uint64_t>(sum));
    const int64_t top = bits <= 31 ? sum << (31 - bits) : sum >> (bits - 31);
    const int64_t inverse = reciprocal(clampToType<int16_t>(((top + (1 << 13)) >> 14) - (3 << 15)));
    for (int16_t& value : out)
      value = clampToType<int16_t>((value * inverse + (int64_t{1} << (bits - 2))) >> (bits - 1));
  });
}

template <typename T>
Evaluate softmaxOfFloats(float beta) {
  return mapRows<T>([beta](std::span<const T> in, std::span<T> out) {
    float maximum = std::numeric_limits<float>::lowest();
    for (const T value : in) maximum = std::max(maximum, static_cast<float>(value));
    float sum = 0;
    for (size_t i = 0; i < in.size(); ++i) {
      const float power = std::exp((static_cast<float>(in[i]) - maximum) * beta);
      out[i] = T(power);
      sum += power;
    }
    for (T& value : out) value = T(static_cast<float>(value) / sum);
  });
}

Evaluate fastSoftmax(const KernelSetup& op, const simd::Routines& routines) {
  if (op.type(0) != ElementType::Float32) return {};
  return [&routines, beta = op.options().real("beta"), length = int64_t{op.shape(0).back()}](KernelCall& call) {
    const uint8_t* input = call.value(0).bytes().data();
    uint8_t* output = call.outputOverFirstInput();
    fast::spread(
        call.threads(), call.value(0).size() / length, 4 * call.value(0).size(), [&](int64_t begin, int64_t end) {
          routines.softmax(
              {input + 4 * begin * length, output + 4 * begin * length, end - begin, length, 4 * length, beta});
        });
  };
}

Evaluate prepareSoftmax(const KernelSetup& op) {
  const float beta = op.options().real("beta");
  if (op.type(0) == ElementType::Int16) return softmaxOfInt16(op, beta);
  if (isFloat(op.type(0)))
    return dispatch<float, Half>(op.type(0), [&]<typename T>() { return softmaxOfFloats<T>(beta); });
  return dispatch<int8_t, uint8_t>(op.type(0), [&]<typename T>() {
    return op.outputType() == ElementType::Int16 ? softmaxOfBytes<T, int16_t>(op, beta)
                                                 : softmaxOfBytes<T, T>(op, beta);
  });
}

template <typename T>
Evaluate logSoftmaxOfBytes(const KernelSetup& op) {
  constexpr int32_t zeroPoint = std::numeric_limits<T>::max();
  requireFixedOutput(op);
  return mapRows<T>([table = SoftmaxTable(op, 1)](std::span<const T> in, std::span<T> out) {
    constexpr int64_t logOfTwo = 46516320;  // in Q5.26
    const T maximum = rowMaximum(in);
    const SoftmaxTable::Sum sum = table.sum(in, maximum);
    const int64_t logSum = fixedLog(sum.value) + sum.excess * logOfTwo;
    for (size_t i = 0; i < in.size(); ++i) {
      const int distance = maximum - in[i];
      const int32_t logShare =
          distance <= table.radius ? clampToType<int32_t>(table.differences[distance] - logSum) : INT32_MIN;
      out[i] = clampToType<T>(roundingShiftRight(logShare, 22) + zeroPoint);
    }
  });
}

Evaluate prepareLogSoftmax(const KernelSetup& op) {
  if (op.type(0) != ElementType::Float32)
    return dispatch<int8_t, uint8_t>(op.type(0), [&]<typename T>() { return logSoftmaxOfBytes<T>(op); });
  return mapRows<float>([](std::span<const float> in, std::span<float> out) {
    const float maximum = rowMaximum(in);
    float sum = 0;
    for (const float value : in) sum += std::exp(value - maximum);
    const float logSum = std::log(sum);
    for (size_t i = 0; i < in.size(); ++i) out[i] = in[i] - maximum - logSum;
  });
}

template <typename T>
Evaluate l2NormalizeBytes(const KernelSetup& op) {
  requireFixedOutput(op);
  return mapRows<T>([input = Affine::ofInput(op)](std::span<const T> in, std::span<T> out) {
    constexpr int32_t middle = std::numeric_limits<T>::min() + 128;
    int32_t squares = 0;
    for (const T value : in) squares += input.centered(value) * input.centered(value);
    const Multiplier inverse = fixedInverseSqrt(squares);
    for (size_t i = 0; i < in.size(); ++i) {
      // The two types differ in where they multiply by 128, which shows in the rounding.
      const int32_t x = input.centered(in[i]);
      out[i] =
          clampToType<T>(middle + (std::is_signed_v<T> ? multiplyQuantized(x, {inverse.mantissa, inverse.shift + 7})
                                                       : multiplyQuantized(128 * x, inverse)));
    }
  });
}

Evaluate prepareL2Normalization(const KernelSetup& op) {
  require(fusedActivation(op.options()) == Activation::None, "it cannot have a fused activation");
  if (op.type(0) != ElementType::Float32)
    return dispatch<int8_t, uint8_t>(op.type(0), [&]<typename T>() { return l2NormalizeBytes<T>(op); });
  return mapRows<float>([](std::span<const float> in, std::span<float> out) {
    float squares = 0;
    for (const float value : in) squares += value * value;
    const float length = std::max(std::sqrt(squares), 1e-6F);
    for (size_t i = 0; i < in.size(); ++i) out[i] = in[i] / length;
  });
}

/// The window includes both ends, as in LiteRT's default kernel and TensorFlow's.
Evaluate prepareLocalResponse(const KernelSetup& op) {
  const Record& options = op.options();
  return mapRows<float>([radius = options.integer("radius"), bias = options.real("bias"), alpha = options.real("alpha"),
                         beta = options.real("beta")](std::span<const float> in, std::span<float> out) {
    for (int64_t i = 0; i < std::ssize(in); ++i) {
      float squares = 0;
      for (int64_t k = std::max<int64_t>(i - radius, 0); k <= i + radius && k < std::ssize(in); ++k)
        squares += in[k] * in[k];
      out[i] = in[i] * std::pow(bias + alpha * squares, -beta);
    }
  });
}

std::optional<Quantization> softmaxOutput(ElementType type) { return fixedForAll(type, 1.0F / 256, -128); }

const Family rowFunctions([](Catalog& ops) {
  using enum ElementType;
  ops.add("SOFTMAX", Category::Activation, {"input"}, "SoftmaxOptions",
          "Turns scores along the last axis into probabilities that sum to 1.")
      .computes(softmaxRule, {Float32 | Float16 | quantizedTypes, prepareSoftmax})
      .fast(fastSoftmax)
      .fixesOutput(softmaxOutput)
      .versions({"1.5", since("1.14", takes<Int8>), since("2.3", takes<Int16>), "2.23"});
  ops.add("LOG_SOFTMAX", Category::Activation, {"input"}, "LogSoftmaxOptions",
          "Turns scores along the last axis into logarithms of probabilities.")
      .computes(lastAxisRule, {Float32 | byteTypes, prepareLogSoftmax})
      .fixesOutput([](ElementType type) { return fixedForBytes(type, 16.0F / 256, 127); })
      .versions({"1.14", since("1.14", takes<Int8>)});
  ops.add("L2_NORMALIZATION", Category::Normalization, {"input"}, "L2NormOptions",
          "Scales each vector along the last axis to length 1.")
      .computes(lastAxisRule, {Float32 | byteTypes, prepareL2Normalization})
      .fixesOutput([](ElementType type) { return fixedForBytes(type, 1.0F / 128, 0); })
      .versions({"1.5", since("1.14", takes<Int8>)});
  ops.add("LOCAL_RESPONSE_NORMALIZATION", Category::Normalization, {"input"}, "LocalResponseNormalizationOptions",
          "Divides each value by a power of the summed squares of its neighbouring channels.")
      .computes(localResponseRule, {Float32, prepareLocalResponse})
      .versions({"1.5"});
});

}  // namespace

}  // namespace flatlens
