#include <functional>

#include "core/tensor/complex_parts.h"
#include "core/tools/diff/probes.h"

namespace flatlens {
namespace {

/// The value for one input of an operator, or null to leave what the operators before it computed.
using Feed = std::function<ArrayPtr(OperatorId op, size_t input)>;

/// Computes each operator of a subgraph from the inputs that `feed` gives. Returns the results by tensor id; null
/// for operators that call subgraphs, use state or fail, whose results are taken from `finished`.
std::vector<ArrayPtr> runIsolated(Machine& machine, const Machine& finished, SubgraphId id, const Feed& feed,
                                  const Progress& progress) {
  const Subgraph& subgraph = machine.model().subgraphs[id];
  const auto finishedValues = [&](const std::vector<TensorId>& tensors) {
    std::vector<ArrayPtr> values;
    values.reserve(tensors.size());
    for (const TensorId tensor : tensors) values.push_back(tensor ? finished.value({id, tensor}) : nullptr);
    return values;
  };
  std::vector<ArrayPtr> results(subgraph.tensors.idLimit());
  machine.setObserver([&](const KernelSetup& setup, std::span<const ArrayPtr> outputs) {
    for (size_t i = 0; i < outputs.size(); ++i)
      if (const TensorId tensor = setup.op().outputs[i]) results[tensor.value] = outputs[i];
  });
  machine.restore({});
  machine.start(id, finishedValues(subgraph.inputs));
  for (const OperatorId opId : subgraph.order) {
    progress.throwIfCancelled();
    const Operator& op = subgraph.operators[opId];
    const bool usesResource = std::ranges::any_of(
        op.inputs, [&](TensorId input) { return input && subgraph.tensors[input].type == ElementType::Resource; });
    if (opSpec(op.type()).category != Category::Control && !usesResource) {
      for (size_t i = 0; i < op.inputs.size(); ++i)
        if (ArrayPtr value = op.inputs[i] ? feed(opId, i) : nullptr)
          machine.setValue({id, op.inputs[i]}, std::move(value));
      try {
        machine.step();
        continue;
      } catch (const RunError&) {
        // The other model's values, such as indices, need not suit this operator.
      }
    }
    machine.supplyOutputs(finishedValues(op.outputs));
  }
  machine.setObserver({});
  return results;
}

class LocalErrors {
 public:
  LocalErrors(const Comparison& comparison, const ChannelFactors& factors, const SubgraphMatch& match,
              Both<const Machine*> finished, std::span<TensorError> probes)
      : comparison_(comparison),
        factors_(factors),
        match_(match),
        finished_(finished),
        probes_(probes),
        a_(comparison.model(SideA).subgraphs[match.ids[SideA]]),
        b_(comparison.model(SideB).subgraphs[match.ids[SideB]]),
        counterparts_(b_.tensors.idLimit()),
        fedToB_(b_.tensors.idLimit()),
        probedInA_(a_.tensors.idLimit()) {
    for (const TensorError& probe : probes) {
      const auto [a, b] = probe.tensors;
      const ArrayPtr own = finished[SideB]->value(b);
      const ArrayPtr value =
          own ? laidOutLike(comparison,
                            convertValue(comparison.model(SideA), a,
                                         factors.forOtherSide(SideA, probe.tensors, finished[SideA]->value(a)),
                                         b_.tensors[b.id]),
                            *own)
              : nullptr;
      if (counterparts_[b.id.value] || !value || comparison.model(SideB).isConstant(b_.tensors[b.id])) continue;
      counterparts_[b.id.value] = a.id;
      fedToB_[b.id.value] = value;
      probedInA_[a.id.value] = true;
      rounds_ |= !storeAlike(a_.tensors[a.id], b_.tensors[b.id]);
    }
  }

  void measure(Both<Machine*> scratch, const Progress& progress) const {
    const std::vector<ArrayPtr> resultsOfB = runIsolated(
        *scratch[SideB], *finished_[SideB], match_.ids[SideB],
        [&](OperatorId op, size_t input) { return fedToB_[b_.operators[op].inputs[input].value]; }, progress);
    // Rounding an input is the fault of whatever computes it, so A's operator gets the rounded values too.
    std::vector<ArrayPtr> resultsOfA;
    if (rounds_)
      resultsOfA = runIsolated(
          *scratch[SideA], *finished_[SideA], match_.ids[SideA],
          [&](OperatorId op, size_t input) { return roundedInput(op, input); }, progress);
    for (TensorError& probe : probes_) {
      const auto [a, b] = probe.tensors;
      if (!probe.producer || (opSpec(b_.operators[probe.producer]).has(Trait::Dequantizes) && rounds_)) continue;
      const bool sameStep = rounds_ && match_.tensors.partner(SideB, b.id) == a.id;
      addValues(probe.local, comparison_, probe.tensors,
                {factors_.forOtherSide(
                     SideA, probe.tensors,
                     sameStep && resultsOfA[a.id.value] ? resultsOfA[a.id.value] : finished_[SideA]->value(a)),
                 resultsOfB[b.id.value]});
    }
  }

 private:
  ArrayPtr roundedInput(OperatorId op, size_t input) const {
    const TensorId id = a_.operators[op].inputs[input];
    if (!probedInA_[id.value]) return nullptr;
    ArrayPtr exact = finished_[SideA]->value({match_.ids[SideA], id});
    const Operator* partner = b_.operators.find(match_.operators.partner(SideA, op));
    TensorId inB = partner && input < partner->inputs.size() ? partner->inputs[input] : TensorId();
    if (!inB || counterparts_[inB.value] != id) inB = match_.tensors.partner(SideA, id);
    if (!inB || counterparts_[inB.value] != id) return exact;
    const Both<TensorRef> tensors{TensorRef{match_.ids[SideA], id}, TensorRef{match_.ids[SideB], inB}};
    const ArrayPtr rounded = convertValue(comparison_.model(SideB), tensors[SideB],
                                          factors_.forOtherSide(SideB, tensors, fedToB_[inB.value]), a_.tensors[id]);
    return rounded ? laidOutLike(comparison_, rounded, *exact) : exact;
  }

  const Comparison& comparison_;
  const ChannelFactors& factors_;
  const SubgraphMatch& match_;
  Both<const Machine*> finished_;
  std::span<TensorError> probes_;
  const Subgraph& a_;
  const Subgraph& b_;
  std::vector<TensorId> counterparts_;  ///< by tensor id of B
  std::vector<ArrayPtr> fedToB_;        ///< likewise
  std::vector<bool> probedInA_;
  bool rounds_ = false;  ///< some of A's values change on their way into B
};

}  // namespace

void addValues(ErrorStats& stats, const Comparison& comparison, Both<TensorRef> tensors, const Both<ArrayPtr>& given) {
  if (!given[SideB]) return;
  // Only where it must, since a scale for each channel goes by the shape.
  const bool keepsShape = given[SideA] && !mixesLayouts(comparison.model(SideA), comparison.model(SideB));
  const ArrayPtr aligned = laidOutLike(comparison, given[SideA], *given[SideB]);
  if (!aligned) return;
  const Both<ArrayPtr> values{keepsShape ? given[SideA] : aligned, given[SideB]};
  const auto real = [&](Side side) {
    return RealValues(comparison.model(side), tensors[side], complexParts(*values[side]));
  };
  const RealValues a = real(SideA), b = real(SideB);
  if (holdsRealValues(a.stored().type()) && holdsRealValues(b.stored().type()) &&
      a.stored().size() == b.stored().size()) {
    stats.add(a, b, comparison.model(SideB)[tensors[SideB]]);
    return;
  }
  // Strings are either the same or not.
  stats.count += values[SideA]->size();
  if (values[SideA]->bytes() == values[SideB]->bytes()) return;
  ++stats.differing;
  stats.largest = stats.squaredErrors = stats.sumOfErrors = std::numeric_limits<double>::infinity();
}

void addLocalErrors(const Comparison& comparison, const ChannelFactors& factors, const SubgraphMatch& match,
                    Both<const Machine*> finished, Both<Machine*> scratch, std::span<TensorError> probes,
                    const Progress& progress) {
  LocalErrors(comparison, factors, match, finished, probes).measure(scratch, progress);
}

}  // namespace flatlens
