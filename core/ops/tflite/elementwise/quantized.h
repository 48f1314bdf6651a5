#pragma once

#include "core/ops/affine.h"

// The parameters and the arithmetic of the quantized element-wise operators that have fast kernels too.
namespace flatlens {

/// Brings an input to the scale on which it meets another.
struct CommonScale {
  int32_t zeroPoint = 0;
  int32_t headroom = 0;  ///< bits of left shift, so that the multiplier loses little
  Multiplier multiplier;

  int32_t operator()(int32_t stored, Trace trace, const char* name) const {
    const int32_t centered = trace(name, stored - zeroPoint, "{} - {}", stored, zeroPoint);
    return rescale(trace("headroom", centered << headroom, "{} * 2^{}", centered, headroom), multiplier, trace);
  }
};

/// ADD and SUB. The int16 form for scales that are powers of two is expressed in the same terms.
struct QuantizedAdd {
  CommonScale a;
  CommonScale b;
  bool subtracts = false;
  Multiplier multiplier;
  StoreStage store;

  static QuantizedAdd of(const KernelSetup& op, bool subtracts);

  int32_t operator()(int32_t storedA, int32_t storedB, Trace trace = {}) const {
    const int32_t x = a(storedA, trace, "offset of a");
    const int32_t y = b(storedB, trace, "offset of b");
    const int32_t sum = subtracts ? trace("difference", x - y, "{} - {}", x, y) : trace("sum", x + y, "{} + {}", x, y);
    return store(rescale(sum, multiplier, trace), trace);
  }
};

struct QuantizedMul {
  Affine a;
  Affine b;
  Multiplier multiplier;
  StoreStage store;

  static QuantizedMul of(const KernelSetup& op);

  int32_t operator()(int32_t storedA, int32_t storedB, Trace trace = {}) const {
    const int32_t x = a.centered(storedA, trace, "offset of a");
    const int32_t y = b.centered(storedB, trace, "offset of b");
    return store(rescale(trace("product", x * y, "{} * {}", x, y), multiplier, trace), trace);
  }
};

struct QuantizedPrelu {
  Affine input;
  Affine alpha;
  Multiplier positive;
  Multiplier negative;
  StoreStage store;

  static QuantizedPrelu of(const KernelSetup& op);

  int32_t operator()(int32_t stored, int32_t storedAlpha, Trace trace = {}) const {
    const int32_t x = input.centered(stored, trace);
    if (x >= 0) return store(rescale(x, positive, trace), trace);
    const int32_t slope = alpha.centered(storedAlpha, trace, "offset of alpha");
    return store(rescale(trace("slope", x * slope, "{} * {}", x, slope), negative, trace), trace);
  }
};

/// QUANTIZE from float32, for the tensor or one channel.
struct QuantizeStage {
  float scale = 1;
  StoreStage store;
  bool byInverse = false;  ///< it multiplies instead of dividing, and takes ties to even

  int32_t operator()(float real, Trace trace = {}) const {
    if (byInverse) {
      const float steps = trace("scale", real * (1 / scale), "{} * (1 / {})", real, scale);
      return store(trace("rounding", saturateToInt32(std::nearbyint(steps)), "{} with ties to even", steps), trace);
    }
    const float steps = trace("scale", real / scale, "{} / {}", real, scale);
    return store(trace("rounding", saturateToInt32(std::round(steps)), "{} with ties away from zero", steps), trace);
  }
};

/// QUANTIZE from integers.
struct Requantizer {
  Affine input;
  Multiplier multiplier;
  StoreStage store;

  static Requantizer of(const KernelSetup& op);

  int32_t operator()(int32_t stored, Trace trace = {}) const {
    return store(rescale(input.centered(stored, trace), multiplier, trace), trace);
  }
};

}  // namespace flatlens
