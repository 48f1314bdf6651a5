#include "core/kernels/simd/instruction_sets.h"

#include <cstdlib>

#include "core/base/error.h"
#include "core/base/system.h"
#include "core/base/text.h"

namespace flatlens::simd {
namespace {

const std::vector<const Routines*>& runnableRoutines() {
  static const std::vector<const Routines*> runnable = [] {
    std::vector<const Routines*> routines;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("bmi2"))
      routines.push_back(&avx512Routines);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) routines.push_back(&avx2Routines);
#elif defined(__aarch64__)
    if (os::hasArmDotProduct()) routines.push_back(&dotProductRoutines);
#endif
    routines.push_back(&portableRoutines);
    return routines;
  }();
  return runnable;
}

}  // namespace

const Routines& routinesFor(std::string_view name) {
  for (const Routines* routines : runnableRoutines())
    if (routines->name == name) return *routines;
  fail("FLATLENS_SIMD is '{}', but this CPU runs only {}", printable(name), fmt::join(instructionSets(), ", "));
}

std::vector<std::string_view> instructionSets() {
  std::vector<std::string_view> names;
  for (const Routines* routines : runnableRoutines()) names.emplace_back(routines->name);
  return names;
}

std::string_view instructionSet() {
  static const char* const chosen = std::getenv("FLATLENS_SIMD");
  return chosen && *chosen ? routinesFor(chosen).name : runnableRoutines().front()->name;
}

}  // namespace flatlens::simd
