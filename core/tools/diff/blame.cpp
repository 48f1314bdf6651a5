#include "core/model/constants.h"
#include "core/rewrite/float_twin.h"
#include "core/tools/diff/probes.h"

namespace flatlens {

std::vector<Blame> findBlame(const Comparison& comparison, const PairedInputs& inputs, const Progress& progress) {
  constexpr int64_t mostSamples = 32, mostOperators = 1000;
  const Model &a = comparison.model(SideA), &b = comparison.model(SideB);
  const auto requantizes = [](const Change& change) {
    return change.kind == ChangeKind::Quantized || change.kind == ChangeKind::Type;
  };
  if (std::ranges::none_of(comparison.changes, requantizes) || comparison.totals[SideB].operators > mostOperators)
    return {};
  try {
    std::map<TensorRef, Array> exactWeights;
    for (const SubgraphMatch& match : comparison.matching.subgraphs())
      for (const TensorId id : b.subgraphs[match.ids[SideB]].tensors.ids()) {
        const Tensor& stored = b[TensorRef{match.ids[SideB], id}];
        const Tensor* exact = a.find(TensorRef{match.ids[SideA], match.tensors.partner(SideB, id)});
        if (exact && exact->type == ElementType::Float32 && exact->shape.size() > 1 && a.isConstant(*exact) &&
            b.isConstant(stored) && isInteger(stored.type))
          exactWeights.emplace(TensorRef{match.ids[SideB], id}, decodeConstant(a, *exact));
      }
    const EntryPoint& entry = inputs.entryPoints()[SideB];
    const SubgraphMatch& match = *comparison.matching.find(SideB, entry.subgraph);
    Trials trials;
    for (int64_t i = 0, count = std::min(inputs.size(), mostSamples); i < count; ++i) {
      std::vector<std::string> notes;
      const Both<std::vector<ArrayPtr>> values = inputs.load(i * inputs.size() / count, notes);
      Trials::Call& call = trials.calls.emplace_back(entry.subgraph, values[SideB]);
      for (size_t port = 0; port < call.inputs.size(); ++port) {
        const TensorRef input = entry.inputs[port].tensor;
        const int32_t partner = match.inputs.partner(SideB, PortId(port)).value;
        if (!isQuantizedActivation(b[input])) continue;
        // A's floats have not been through B's range.
        const bool isExact = partner >= 0 && values[SideA][partner]->arrayType() ==
                                                 ArrayType{ElementType::Float32, call.inputs[port]->shape()};
        call.inputs[port] =
            isExact ? values[SideA][partner] : share(RealValues(b, input, *call.inputs[port]).toFloat32());
      }
    }
    return exactWeights.empty() && !hasQuantizedActivations(b) ? std::vector<Blame>()
                                                               : blameRounding(b, exactWeights, trials, progress);
  } catch (const Error&) {
    // Some integer operators have no float form to compare with.
    return {};
  }
}

}  // namespace flatlens
