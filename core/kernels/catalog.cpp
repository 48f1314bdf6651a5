#include <algorithm>

#include "core/base/limits.h"
#include "core/kernels/fast/fast_kernels.h"
#include "core/kernels/reference/families.h"
#include "core/model/mx_blocks.h"

namespace flatlens {
namespace {

bool isEmptyArray(const ArrayType& type) { return elementCount(type.shape) == 0; }

/// Kernels size their tables and loops by single axes, so an empty axis counts as 1 here.
void requireWithinTensorLimit(const ArrayType& type) {
  Shape filled = type.shape;
  std::ranges::replace(filled, 0, 1);
  const uint64_t bytes = elementCount(filled) * std::max<size_t>(elementSize(type.element), 1);
  if (bytes > limits::tensorBytes)
    fail("{} {} {} bytes, past the limit of {} for one tensor", type.text(),
         isEmptyArray(type) ? "has axes for" : "needs", bytes, limits::tensorBytes);
}

}  // namespace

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

  bool givesNothing = !setup.spec().hasEffects;
  for (int i = 0; i < setup.outputCount(); ++i) givesNothing &= isEmptyArray(setup.outputArrayType(i));
  if (givesNothing)
    return [](KernelCall& call) {
      for (int i = 0; i < call.outputCount(); ++i) call.setOutput(i, Array::zeros(call.outputArrayType(i)));
    };
  // Before a kernel makes tables as long as an axis.
  for (int i = 0; i < setup.outputCount(); ++i) requireWithinTensorLimit(setup.outputArrayType(i));
  for (int i = 0; i < setup.inputCount(); ++i)
    if (setup.hasInput(i) && isEmptyArray(setup.arrayType(i))) requireWithinTensorLimit(setup.arrayType(i));

  if (kernels == KernelSet::Fast)
    if (Evaluate fast = prepareFastKernel(setup, simdTarget())) return fast;
  return findReferenceKernel(setup.op().type())->prepare(setup);
}

}  // namespace flatlens
