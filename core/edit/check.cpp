#include "core/edit/check.h"

#include "core/kernels/kernel.h"
#include "core/model/mx_blocks.h"

namespace flatlens {

std::vector<ArrayPtr> evaluateWithKernels(const OpContext& context, const OutputTypes& types) {
  require(findReferenceKernel(context.op().type()) != nullptr, "flatlens has no kernel for it");
  for (int i = 0; i < context.outputCount(); ++i)
    require(!context.op().outputs[i] || !isMx(context.declaredOutput(i).type), "an MX tensor cannot be a constant");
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

std::vector<Problem> problemsCaused(const Model& before, const Model& after) {
  const std::vector<Problem> problems = checkModel(after);
  return problems.empty() ? problems : newProblems(checkModel(before), problems);
}

}  // namespace flatlens
