// Tells the changes that quantizing always brings from those that someone should look at.

#include <map>
#include <set>

#include "core/base/text.h"
#include "core/model/connections.h"
#include "core/model/declared_size.h"
#include "core/ops/op_spec.h"
#include "core/tools/diff/change_finders.h"

namespace flatlens {
namespace {

bool isConversion(const Operator& op) { return opSpec(op).has(Trait::Quantizes) || opSpec(op).has(Trait::Dequantizes); }

bool isQuantizedForm(const Tensor& real, const Tensor& other) {
  return isFloat(real.type) && storedBits(real.type) >= 32 &&
         (isFloat(other.type) ? storedBits(other.type) < 32
                              : other.quantization.isAffine() || other.quantization.details());
}

class RoutineFinder {
 public:
  explicit RoutineFinder(Comparison& comparison) : comparison_(comparison) {}

  void run() {
    Both<std::array<std::map<ElementType, int64_t>, 2>> types;  // of activations, and of weights by their size
    for (const Change& change : comparison_.changes)
      for (const Side side : bothSides)
        if (const Tensor* tensor = change.kind == ChangeKind::Type ? quantizedTensor(change, side) : nullptr) {
          const bool isWeight = comparison_.model(side).isConstant(*tensor);
          types[side][isWeight][tensor->type] += isWeight ? declaredElements(*tensor) : 1;
        }
    const auto isQuantized = [&](Side side) { return !types[side][0].empty() || !types[side][1].empty(); };
    if (isQuantized(SideA) == isQuantized(SideB)) return;
    side_ = isQuantized(SideB) ? SideB : SideA;
    const auto& [activations, weights] = types[side_];
    std::vector<std::string> names;
    for (const auto& [type, count] : activations.empty() ? weights : activations)
      if (type != ElementType::Int32) names.push_back(lowerCase(typeName(type)));
    if (names.empty()) return;
    comparison_.quantization = fmt::format("{}{}uantized to {}", side_ == SideB ? "" : "A is B ",
                                           !activations.empty() ? (side_ == SideB ? "Q" : "q")
                                           : side_ == SideB     ? "Weights q"
                                                                : "with weights q",
                                           fmt::join(names, " and "));
    for (Change& change : comparison_.changes) change.routine = routineOf(change);
  }

 private:
  /// That side's, where the other's is float.
  const Tensor* quantizedTensor(const Change& change, Side side) const {
    const auto *ref = std::get_if<TensorRef>(&change.where[side]),
               *other = std::get_if<TensorRef>(&change.where[opposite(side)]);
    if (!ref || !other) return nullptr;
    const Tensor& tensor = comparison_.model(side)[*ref];
    return isQuantizedForm(comparison_.model(opposite(side))[*other], tensor) ? &tensor : nullptr;
  }

  /// With half a step to spare, for a scale that was itself rounded.
  bool isRounding(const Change& change, const Tensor& tensor) const {
    if (!change.weights) return false;
    if (tensor.quantization.isAffine()) return change.weights->largest <= std::ranges::max(tensor.quantization.scales);
    const auto values =
        pairedWeights({&comparison_.model(SideA), &comparison_.model(SideB)},
                      {std::get<TensorRef>(change.where[SideA]), std::get<TensorRef>(change.where[SideB])});
    double largest = 0;
    for (int64_t i = 0; values && i < change.weights->elements; ++i)
      largest = std::max(largest, std::abs((*values)[SideA][i]));
    return change.weights->largest <= largest / (isFloat(tensor.type) ? 100 : 7);
  }

  const Operator* operatorOf(const Change& change, Side side) const {
    const auto* ref = std::get_if<OperatorRef>(&change.where[side]);
    return ref ? comparison_.model(side).find(*ref) : nullptr;
  }

  /// The tensor before any conversions.
  TensorId sourceOf(Side side, SubgraphId subgraph, TensorId tensor) {
    const Subgraph& graph = comparison_.model(side).subgraphs[subgraph];
    const Connections& connections = connections_[side].try_emplace(subgraph, graph).first->second;
    for (int step = 0; step < 4; ++step)
      if (const Operator* producer = graph.operators.find(connections.producer(tensor));
          producer && isConversion(*producer) && !producer->inputs.empty())
        tensor = producer->inputs[0];
    return tensor;
  }

  bool readsTheSame(const Change& change) {
    const Both<const Operator*> ops{operatorOf(change, SideA), operatorOf(change, SideB)};
    if (!ops[SideA] || !ops[SideB] || ops[SideA]->inputs.size() != ops[SideB]->inputs.size()) return false;
    for (size_t i = 0; i < ops[SideA]->inputs.size(); ++i) {
      Both<TensorRef> sources;
      for (const Side side : bothSides) {
        const SubgraphId subgraph = owningSubgraph(change.where[side]);
        sources[side] = {subgraph, sourceOf(side, subgraph, ops[side]->inputs[i])};
      }
      if ((sources[SideA].id || sources[SideB].id) &&
          comparison_.matching.partner(SideA, EntityRef(sources[SideA])) != EntityRef(sources[SideB]))
        return false;
    }
    return true;
  }

  bool isTheSamePort(const Change& change) {
    const auto *a = std::get_if<TensorRef>(&change.where[SideA]), *b = std::get_if<TensorRef>(&change.where[SideB]);
    if (!a || !b || change.details.size() != 1 || !change.details[0].field.starts_with("output ")) return false;
    const TensorRef source{a->subgraph, sourceOf(SideA, a->subgraph, a->id)};
    return comparison_.matching.partner(SideA, EntityRef(source)) ==
           EntityRef(TensorRef{b->subgraph, sourceOf(SideB, b->subgraph, b->id)});
  }

  std::string routineOf(const Change& change) {
    static const std::set<std::string_view> followTypes{"version", "quantized_bias_type", "asymmetric_quantize_inputs",
                                                        "pot_scale_int16"};
    static const std::set<std::string_view> ofConverters{"description", "min_runtime_version", "CONVERSION_METADATA",
                                                         "unused buffer", "unused operator code"};
    const auto onlyOf = [&](const std::set<std::string_view>& fields) {
      return std::ranges::all_of(change.details,
                                 [&](const ChangeDetail& detail) { return fields.contains(detail.field); });
    };
    const Tensor* tensor = quantizedTensor(change, side_);
    const Operator* op = operatorOf(change, side_);
    switch (change.kind) {
      case ChangeKind::Type: return tensor ? fmt::format("tensors that are {}", tensor->type) : "";
      case ChangeKind::Quantized: return tensor ? "tensors with scales" : "";
      case ChangeKind::Weights: return tensor && isRounding(change, *tensor) ? "constants rounded to their steps" : "";
      case ChangeKind::Option: return onlyOf(followTypes) ? "operators with the versions for those types" : "";
      case ChangeKind::Added:
      case ChangeKind::Removed: return op && isConversion(*op) ? "conversions between types" : "";
      case ChangeKind::Rewired: return readsTheSame(change) ? "operators that read through a conversion" : "";
      case ChangeKind::Interface: return isTheSamePort(change) ? "outputs that pass through a conversion" : "";
      case ChangeKind::Name: return "names";
      case ChangeKind::Meta: return onlyOf(ofConverters) ? "notes of the converter" : "";
      default: return {};
    }
  }

  Comparison& comparison_;
  Side side_ = SideB;  ///< the quantized one
  Both<std::map<SubgraphId, Connections>> connections_;
};

}  // namespace

void findRoutineChanges(Comparison& comparison) { RoutineFinder(comparison).run(); }

}  // namespace flatlens
