#include <cstring>

#include "core/kernels/broadcast.h"
#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/ops/tflite/elementwise/quantized.h"

namespace flatlens::fast {
namespace {

using simd::Binary;
using simd::BinaryJob;

simd::Finish finishOf(const StoreStage& store) {
  return {.zero = store.zeroPoint, .min = store.clamp.min, .max = store.clamp.max};
}

bool isNearBytes(int64_t zeroPoint) { return zeroPoint >= INT8_MIN && zeroPoint <= UINT8_MAX; }

/// False when the vector code does not round so.
bool useQuantization(BinaryJob& job, const KernelSetup& setup) {
  job.zeros[0] = Affine::ofInput(setup, 0).zeroPoint;
  job.zeros[1] = Affine::ofInput(setup, 1).zeroPoint;
  if (job.operation == Binary::Mul) {
    const QuantizedMul mul = QuantizedMul::of(setup);
    job.outputScale = simdScale(mul.multiplier);
    job.finish = finishOf(mul.store);
    job.finish.scaling = simdScaling(mul.multiplier).value_or(simd::Scaling::Twice);
    return simdScaling(mul.multiplier).has_value();
  }
  if (job.operation == Binary::Prelu) {
    const QuantizedPrelu prelu = QuantizedPrelu::of(setup);
    job.scales[0] = simdScale(prelu.positive);
    job.outputScale = simdScale(prelu.negative);
    job.finish = finishOf(prelu.store);
  } else {
    const QuantizedAdd add = QuantizedAdd::of(setup, job.operation == Binary::Sub);
    job.scales[0] = simdScale(add.a.multiplier, add.a.headroom);
    job.scales[1] = simdScale(add.b.multiplier, add.b.headroom);
    job.outputScale = simdScale(add.multiplier);
    job.finish = finishOf(add.store);
    for (const int i : {0, 1})
      if (job.scales[i].left != simd::summandHeadroom || !isNearBytes(job.zeros[i])) return false;
  }
  return setup.variant().rounding == Rounding::Twice;
}

/// Whether an operand is stretched along leading axes only, so that its elements repeat in order.
bool repeatsInOrder(const Shape& operand, const Shape& output) {
  const auto first = std::ranges::find_if(operand, [](int32_t size) { return size != 1; });
  return std::equal(first, operand.end(), output.end() - (operand.end() - first));
}

/// For one whole operand and one of `period` elements that repeats. A short one is tiled first, to fill the vectors.
Evaluate combineInChunks(const BinaryJob& shared, int shorter, int64_t period, const simd::Routines& routines) {
  return [shared, shorter, period, &routines](KernelCall& call) {
    constexpr int64_t leastChunk = 2048;
    uint8_t* output = shorter == 1 ? call.outputOverFirstInput() : call.outputArray().writableBytes();
    const int64_t count = call.value(1 - shorter).size();
    const int64_t size = elementSize(call.outputType());
    const bool repeats = period < count;
    const int64_t chunk = repeats ? std::min(divideUp(leastChunk, period) * period, count) : leastChunk;
    Bytes pattern = call.value(shorter).bytes();
    if (repeats && chunk > period) {
      pattern = Bytes::allocate(chunk * size);
      std::memcpy(pattern.writable(), call.value(shorter).bytes().data(), period * size);
      for (int64_t done = period; done < chunk; done *= 2)
        std::memcpy(pattern.writable() + done * size, pattern.data(), std::min(done, chunk - done) * size);
    }
    const uint8_t* whole = call.value(1 - shorter).bytes().data();
    spread(call.threads(), divideUp(count, chunk), count, [&](int64_t begin, int64_t end) {
      BinaryJob job = shared;
      for (int64_t first = begin * chunk; first < std::min(end * chunk, count); first += chunk) {
        job.operands[1 - shorter] = whole + first * size;
        job.operands[shorter] = pattern.data() + (repeats ? 0 : first * size);
        job.output = output + first * size;
        job.count = std::min(chunk, count - first);
        routines.binary(job);
      }
    });
  };
}

Evaluate combineInRuns(BinaryJob shared, const BroadcastWalk& walk, const simd::Routines& routines) {
  shared.count = walk.runLength();
  for (const int i : {0, 1}) shared.stretched[i] = walk.step(i) == 0;
  return [shared, walk, &routines](KernelCall& call) {
    const int64_t size = elementSize(call.outputType());
    const std::array inputs{call.value(0).bytes().data(), call.value(1).bytes().data()};
    uint8_t* output = call.outputOverFirstInput();
    const int64_t count = call.outputArray().size();
    spread(call.threads(), count / shared.count, count, [&](int64_t begin, int64_t end) {
      BinaryJob job = shared;
      for (int64_t run = begin; run < end; run += job.runs) {
        for (const int i : {0, 1}) {
          job.operands[i] = inputs[i] + walk.offset(i, run * job.count) * size;
          job.runSteps[i] = walk.runStep(i) * size;
        }
        job.runs = std::min(walk.evenRuns() - run % walk.evenRuns(), end - run);
        job.output = output + run * job.count * size;
        routines.binary(job);
      }
    });
  };
}

}  // namespace

Evaluate prepareBinary(const KernelSetup& setup, const simd::Routines& routines, Binary operation) {
  const auto element = simdElement(setup.type(0));
  if (!element || setup.type(1) != setup.type(0) || setup.outputType() != setup.type(0)) return {};
  BinaryJob job{.operation = operation, .element = *element};
  if (element == simd::Element::Float) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const Clamp<float> clamp = operation == Binary::Prelu || operation == Binary::SquaredDifference
                                   ? Clamp<float>{-infinity, infinity}
                                   : setup.realLimits(fusedActivation(setup.options()));
    job.finish = {.realMin = clamp.min, .realMax = clamp.max};
  } else {
    if (operation == Binary::Div || operation == Binary::SquaredDifference || !isQuantizedInput(setup) ||
        !useQuantization(job, setup))
      return {};
  }
  return combine(setup, routines, job);
}

Evaluate combine(const KernelSetup& setup, const simd::Routines& routines, const BinaryJob& job) {
  const Shape& output = setup.outputShape();
  // A walk stretches one float over whole vectors without a copy.
  for (const int shorter : {1, 0})
    if ((elementCount(setup.shape(shorter)) > 1 || job.element != simd::Element::Float || elementCount(output) < 4) &&
        elementCount(setup.shape(1 - shorter)) == elementCount(output) && repeatsInOrder(setup.shape(shorter), output))
      return combineInChunks(job, shorter, elementCount(setup.shape(shorter)), routines);
  const BroadcastWalk walk(output, std::array{setup.shape(0), setup.shape(1)});
  constexpr int64_t shortestRun = 4;
  return walk.runLength() < shortestRun ? Evaluate() : combineInRuns(job, walk, routines);
}

/// A product with 1 changes no number, which leaves the clamp.
Evaluate prepareRelu(const KernelSetup& setup, const simd::Routines& routines) {
  if (setup.type(0) != ElementType::Float32) return {};
  return [&routines](KernelCall& call) {
    constexpr float one = 1;
    const uint8_t* input = call.value(0).bytes().data();
    Array& output = call.outputArray();
    spread(call.threads(), output.size(), output.size(), [&](int64_t begin, int64_t end) {
      routines.binary({.operation = Binary::Mul,
                       .element = simd::Element::Float,
                       .operands = {input + 4 * begin, reinterpret_cast<const uint8_t*>(&one)},
                       .stretched = {false, true},
                       .count = end - begin,
                       .output = output.writableBytes() + 4 * begin,
                       .finish = {.realMin = 0, .realMax = std::numeric_limits<float>::infinity()}});
    });
  };
}

Evaluate prepareQuantize(const KernelSetup& setup, const simd::Routines& routines) {
  const bool toBytes = setup.outputType() == ElementType::Int8 || setup.outputType() == ElementType::UInt8;
  if (setup.type(0) != ElementType::Float32 || !toBytes || setup.outputQuantization().isPerChannel()) return {};
  simd::Finish finish = finishOf(StoreStage::of(setup));
  if (setup.variant().rounding == Rounding::Float32) finish.scaling = simd::Scaling::Float32;
  return [scale = Affine::ofOutput(setup).scale, finish, &routines](KernelCall& call) {
    const uint8_t* input = call.value(0).bytes().data();
    Array& output = call.outputArray();
    spread(call.threads(), output.size(), output.size(), [&](int64_t begin, int64_t end) {
      routines.quantize({input + 4 * begin, end - begin, scale, output.writableBytes() + begin, finish});
    });
  };
}

Evaluate prepareDequantize(const KernelSetup& setup, const simd::Routines& routines, bool scales) {
  const std::optional<simd::Element> element = simdElement(setup.type(0));
  if (!element || element == simd::Element::Float || setup.outputType() != ElementType::Float32) return {};
  const Quantization& quantization = setup.quantization(0);
  const int64_t zero = scales ? quantization.zeroPoint() : 0;
  if (scales &&
      (quantization.scales.size() != 1 || quantization.details().is("BlockwiseQuantization") || !isNearBytes(zero)))
    return {};
  return [element = *element, zero, scale = scales ? quantization.scales[0] : 1, &routines](KernelCall& call) {
    const uint8_t* input = call.value(0).bytes().data();
    uint8_t* output = call.outputArray().writableBytes();
    spread(call.threads(), call.value(0).size(), call.value(0).size() / 4, [&](int64_t begin, int64_t end) {
      routines.dequantize(element, input + begin, output + 4 * begin, end - begin, static_cast<int32_t>(zero), scale);
    });
  };
}

Evaluate overFloats(const KernelSetup& setup, FloatMap routine) {
  if (setup.type(0) != ElementType::Float32) return {};
  return [routine = std::move(routine)](KernelCall& call) {
    const uint8_t* input = call.value(0).bytes().data();
    const int64_t count = call.value(0).size();
    uint8_t* output = call.outputOverFirstInput();
    spread(call.threads(), count, 4 * count,
           [&](int64_t begin, int64_t end) { routine(input + 4 * begin, output + 4 * begin, end - begin); });
  };
}

}  // namespace flatlens::fast
