#include "core/kernels/fast/fast_kernels.h"

#include <cstdlib>
#include <map>

#include "core/base/text.h"
#include "core/kernels/fast/fast_families.h"

namespace flatlens {
namespace {

const std::vector<const simd::Routines*>& runnableRoutines() {
  static const std::vector<const simd::Routines*> runnable = [] {
    std::vector<const simd::Routines*> routines;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("bmi2"))
      routines.push_back(&simd::avx512Routines);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) routines.push_back(&simd::avx2Routines);
#endif
    routines.push_back(&simd::portableRoutines);
    return routines;
  }();
  return runnable;
}

const simd::Routines& routinesFor(std::string_view target) {
  for (const simd::Routines* routines : runnableRoutines())
    if (routines->name == target) return *routines;
  fail("FLATLENS_SIMD is '{}', but this CPU runs only {}", printable(target), fmt::join(simdTargets(), ", "));
}

}  // namespace

std::vector<std::string_view> simdTargets() {
  std::vector<std::string_view> names;
  for (const simd::Routines* routines : runnableRoutines()) names.emplace_back(routines->name);
  return names;
}

std::string_view simdTarget() {
  static const char* const chosen = std::getenv("FLATLENS_SIMD");
  return chosen && *chosen ? routinesFor(chosen).name : runnableRoutines().front()->name;
}

Evaluate prepareFastKernel(const KernelSetup& setup, std::string_view target) {
  static const std::map<std::string_view, Evaluate (*)(const KernelSetup&, const simd::Routines&)> kernels{
      {"CONV_2D", fast::prepareLayer},
      {"DEPTHWISE_CONV_2D", fast::prepareLayer},
      {"TRANSPOSE_CONV", fast::prepareLayer},
      {"CUSTOM:Convolution2DTransposeBias", fast::prepareLayer},
      {"FULLY_CONNECTED", fast::prepareLayer},
      {"BATCH_MATMUL", fast::prepareLayer},
      {"AVERAGE_POOL_2D", fast::preparePool},
      {"MAX_POOL_2D", fast::preparePool},
      {"RESIZE_BILINEAR", fast::prepareResize},
      {"ADD", fast::prepareBinary},
      {"SUB", fast::prepareBinary},
      {"MUL", fast::prepareBinary},
      {"DIV", fast::prepareBinary},
      {"PRELU", fast::prepareBinary},
      {"RELU", fast::prepareRelu},
      {"QUANTIZE", fast::prepareQuantize},
      {"ARG_MAX", fast::prepareArgExtreme},
      {"ARG_MIN", fast::prepareArgExtreme},
  };
  const auto found = kernels.find(setup.op().type());
  if (found == kernels.end()) return {};
  // An empty operand takes no time, and every fast kernel can count on at least one element.
  if (elementCount(setup.outputShape()) == 0) return {};
  for (int i = 0; i < setup.inputCount(); ++i)
    if (setup.hasInput(i) && elementCount(setup.shape(i)) == 0) return {};
  return found->second(setup, routinesFor(target));
}

}  // namespace flatlens
