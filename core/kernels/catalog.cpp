#include <algorithm>

#include "core/kernels/fast/fast_kernels.h"
#include "core/kernels/reference/families.h"
#include "core/model/mx_blocks.h"

namespace flatlens {

const std::vector<Kernel>& referenceKernels() {
  static const std::vector<Kernel> all = [] {
    std::vector<Kernel> kernels;
    for (const auto family : {
             audioKernels,        bitcastKernels, circleKernels,    constructKernels,     detectionKernels,
             elementwiseKernels,  flexKernels,    fourierKernels,   gatherScatterKernels, joinSplitKernels,
             layerKernels,        lookupKernels,  marginKernels,    normalizationKernels, poolingKernels,
             randomKernels,       rankingKernels, rearrangeKernels, recurrentKernels,     reduceKernels,
             reduceWindowKernels, resizeKernels,  stablehloKernels, stateKernels,         suppressionKernels,
         })
      std::ranges::copy(family(), std::back_inserter(kernels));
    std::ranges::sort(kernels, {}, &Kernel::type);
    return kernels;
  }();
  return all;
}

const Kernel* findReferenceKernel(std::string_view type) {
  const std::vector<Kernel>& all = referenceKernels();
  const auto found = std::ranges::lower_bound(all, type, {}, &Kernel::type);
  return found != all.end() && found->type == type ? &*found : nullptr;
}

Evaluate prepareKernel(const KernelSetup& setup, KernelSet kernels) {
  // MX values are held as floats, and the machine rounds whatever is written to such a tensor.
  const std::string_view type = setup.op().type();
  if ((type == "QUANTIZE" && isMx(setup.declaredOutput(0).type)) ||
      (type == "DEQUANTIZE" && isMx(setup.declaredInput(0).type)))
    return [](KernelCall& call) { call.setOutput(0, call.value(0)); };
  if (kernels == KernelSet::Fast)
    if (Evaluate fast = prepareFastKernel(setup, simdTarget())) return fast;
  return findReferenceKernel(setup.op().type())->prepare(setup);
}

}  // namespace flatlens
