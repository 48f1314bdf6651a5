#include "core/targets/litert/placement.h"

#include "core/model/references.h"
#include "core/targets/litert/builtin_kernels.h"
#include "core/targets/litert/xnnpack.h"
#include "core/targets/micro/compressed_tensors.h"

namespace flatlens {

Placements placeInLiteRt(const Model& model, SubgraphId id, Processor processor) {
  const Subgraph& subgraph = model.subgraphs[id];
  const std::vector<std::string_view> refusals = xnnpackRefusals(model, id);
  Placements placements(subgraph.operators.idLimit());
  for (const OperatorId opId : subgraph.order) {
    const DeclaredOp op(model, {id, opId});
    const std::string_view refusal = refusals[opId.value];
    placements[opId.value] = {refusal.empty() ? xnnpackVariant(op, processor) : builtinVariant(op, processor),
                              refusal.empty(), refusal};
  }
  return placements;
}

std::vector<Problem> findLiteRtProblems(const Model& model) {
  static const std::set<std::string_view> registered{"AudioSpectrogram", "Mfcc", "NumericVerify",
                                                     "TFLite_Detection_PostProcess"};
  std::vector<Problem> problems;
  if (!model.format->isForLiteRt)
    problems.push_back({Severity::Error, "litert-format", {}, "LiteRT loads only .tflite; convert it first"});
  if (!compressedTensors(model).empty())
    problems.push_back(
        {Severity::Error, "litert-format", {}, "LiteRT does not read TFLite Micro's compressed weights"});
  std::set<std::string_view> reported;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const std::vector<std::string_view> refusals = xnnpackRefusals(model, id);
    for (const OperatorId op : model.subgraphs[id].order) {
      const OperatorRef ref{id, op};
      const std::string& custom = model[ref].code->custom;
      if (!model[ref].type().starts_with("CUSTOM:") || registered.contains(custom) || refusals[op.value].empty() ||
          !reported.insert(custom).second)
        continue;
      problems.push_back({Severity::Error, "litert-operator", ref,
                          fmt::format("{}: LiteRT has no kernel for it, unless you {}", describe(model, ref),
                                      custom.starts_with("Flex") ? "link the Flex delegate" : "register one")});
    }
  }
  return problems;
}

}  // namespace flatlens
