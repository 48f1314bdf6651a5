#include "core/edit/check.h"

#include "core/kernels/kernel.h"

namespace flatlens {

std::vector<ArrayPtr> evaluateWithKernels(const OpContext& context, const OutputTypes& types) {
  require(findReferenceKernel(context.op().type()) != nullptr, "flatlens has no kernel for it");
  const KernelSetup setup(context, types);
  std::vector<ArrayPtr> outputs(types.size());
  Resources resources;
  ThreadPool threads(1);
  KernelCall call(setup, outputs, resources, threads);
  prepareKernel(setup, KernelSet::Reference)(call);
  return outputs;
}

std::vector<Problem> checkModel(const Model& model, const ModelFile& origin) {
  if (model.format == Format::GraphDef) return {};
  return validate(model, {evaluateWithKernels, &model == origin.model.get() ? origin.bytes : Bytes()});
}

}  // namespace flatlens
