#include "core/targets/target.h"

#include "core/base/text.h"
#include "core/targets/executorch/placement.h"
#include "core/targets/litert/placement.h"
#include "core/targets/micro/placement.h"
#include "core/targets/micro/support.h"

namespace flatlens {

constinit const Target referenceTarget{"reference", "TensorFlow Lite 2.19.1's reference kernels"};
constinit const Target microTarget{"micro", "TFLite Micro on a 32-bit microcontroller", Runtime::Micro,
                                   Processor::CortexM};

std::span<const Target* const> allTargets() {
  static constexpr Target cmsisNn{"micro-cmsis-nn", "TFLite Micro with CMSIS-NN on a Cortex-M4 or M7", Runtime::Micro,
                                  Processor::CortexM, "CMSIS-NN"};
  static constexpr Target microHost{"micro-host", "TFLite Micro's Python package on x86-64", Runtime::Micro,
                                    Processor::X64};
  static constexpr Target liteRt{"litert", "LiteRT with XNNPACK on Arm64", Runtime::LiteRt, Processor::Arm64,
                                 "XNNPACK"};
  static constexpr Target liteRtHost{"litert-host", "LiteRT with XNNPACK on x86-64", Runtime::LiteRt, Processor::X64,
                                     "XNNPACK"};
  static constexpr std::array targets{&referenceTarget, &microTarget, &cmsisNn, &microHost, &liteRt, &liteRtHost};
  return targets;
}

const Target& findTarget(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Target* target : allTargets()) {
    if (target->name == name) return *target;
    names.push_back(target->name);
  }
  fail("'{}' is not a target; there are {}", printable(name), fmt::join(names, ", "));
}

ModelPtr Target::view(const ModelPtr& model) const { return runtime == Runtime::Micro ? asMicroReadsIt(model) : model; }

Placements Target::place(const Model& model, SubgraphId subgraph) const {
  if (model.dialect().hasOwnRuntime) return placeInExecuTorch(model, subgraph, processor);
  if (runtime == Runtime::Micro) return placeInMicro(model, subgraph, *this);
  if (runtime == Runtime::LiteRt) return placeInLiteRt(model, subgraph, processor);
  return Placements(model.subgraphs[subgraph].operators.idLimit());
}

std::vector<Problem> Target::findProblems(const Model& model) const {
  if (runtime == Runtime::Micro) return findMicroProblems(model, *this);
  return runtime == Runtime::LiteRt ? findLiteRtProblems(model) : std::vector<Problem>();
}

}  // namespace flatlens
