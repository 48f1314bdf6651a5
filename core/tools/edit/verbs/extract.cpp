// Cutting a model down to a part of one subgraph.

#include "core/analysis/data_flow.h"
#include "core/base/text.h"
#include "core/model/connections.h"
#include "core/model/references.h"
#include "core/model/usage.h"
#include "core/ops/state_names.h"
#include "core/tools/edit/model_info.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {
namespace {

/// Variables, tables and variable tensors, by a text that is the same wherever one is used.
using StateKeys = std::set<std::string>;

std::optional<std::string> stateKeyOf(const Operator& op) {
  return opSpec(op).has(Trait::NamesState) ? std::optional(stateName(op)) : std::nullopt;
}

class StateUse {
 public:
  explicit StateUse(const Model& model) : model_(model) {}

  StateKeys of(OperatorRef ref, const Connections& connections) {
    const Subgraph& subgraph = model_.subgraphs[ref.subgraph];
    const Operator& op = subgraph.operators[ref.id];
    StateKeys keys;
    if (const auto key = stateKeyOf(op)) keys.insert(*key);
    for (const TensorId input : op.inputs) {
      if (const OperatorId producer = connections.producer(input))
        if (const auto key = stateKeyOf(subgraph.operators[producer])) keys.insert(*key);
      if (const Tensor* tensor = subgraph.tensors.find(input); tensor && tensor->isVariable)
        keys.insert(referenceText(TensorRef{ref.subgraph, input}));
    }
    for (const SubgraphCall& call : calledSubgraphs(op))
      if (model_.subgraphs.find(call.subgraph)) keys.merge(StateKeys(reachedFrom(call.subgraph)));
    return keys;
  }

 private:
  const StateKeys& reachedFrom(SubgraphId callee) {
    const auto [known, isNew] = reached_.try_emplace(callee);
    if (isNew)
      for (const SubgraphId id : reachableSubgraphs(model_, {callee}))
        for (const OperatorId inner : model_.subgraphs[id].order)
          if (const auto key = stateKeyOf(model_.subgraphs[id].operators[inner])) known->second.insert(*key);
    return known->second;
  }

  const Model& model_;
  std::map<SubgraphId, StateKeys> reached_;
};

/// Tensors in the order that they were added.
struct TensorList {
  std::vector<TensorId> order;
  std::set<TensorId> members;

  bool add(TensorId id) {
    const bool isNew = members.insert(id).second;
    if (isNew) order.push_back(id);
    return isNew;
  }
  bool contains(TensorId id) const { return members.contains(id); }
  bool empty() const { return order.empty(); }
};

bool sharesState(const StateKeys& a, const StateKeys& b) {
  return std::ranges::any_of(a, [&](const std::string& key) { return b.contains(key); });
}

bool onlyReadsState(const Operator& op) {
  return opSpec(op).has(Trait::NamesState) || opSpec(op).has(Trait::ReadsState);
}

void keepOnly(Subgraph& subgraph, const std::vector<bool>& kept) {
  std::set<OperatorId> dropped;
  for (const OperatorId id : subgraph.order)
    if (!kept[id.value]) dropped.insert(id);
  removeOperators(subgraph, dropped);
}

class Extraction {
 public:
  explicit Extraction(Editing& editing) : e_(editing), model_(editing.model), stateUse_(editing.before) {}

  void run() {
    readArguments();
    const Subgraph& former = e_.before.subgraphs[id_];
    const Connections connections(former);
    if (!selected_.empty()) findEndsOfSelection(former, connections);
    if (to_.empty()) findOutputsOfInputs(former);
    std::vector<OperatorId> roots(selected_.begin(), selected_.end());
    for (const TensorId output : to_.order)
      if (!from_.contains(output)) roots.push_back(connections.producer(output));
    const std::vector<bool> kept = withState(former, connections, std::move(roots));

    Subgraph& subgraph = model_.subgraphs.edit(id_);
    subgraph.inputs = from_.order;
    subgraph.outputs = to_.order;
    keepOnly(subgraph, kept);
    cutSources(model_, id_, from_.members);
    const std::vector<bool> used = usedTensors(subgraph);
    std::set<TensorId> inputs = from_.members;
    for (const TensorId input : former.inputs) {
      if (!subgraph.tensors.find(input) || !used[input.value] || !inputs.insert(input).second) continue;
      subgraph.inputs.push_back(input);
      if (!from_.empty()) e_.note(TensorRef{id_, input}, "the part needs this input too");
    }
    noteUnreadInputs(subgraph);
    narrowInitializers();
    makeMain();
    pruneModel(e_);
    const Subgraph& part = model_.subgraphs[id_];
    e_.note({}, fmt::format("the part has {}, {} and {}", counted(part.order.size(), "operator"),
                            counted(part.inputs.size(), "input"), counted(part.outputs.size(), "output")));
  }

 private:
  void readArguments() {
    const auto enter = [&](SubgraphId subgraph) {
      require(!id_ || id_ == subgraph, "the tensors and operators must all be in one subgraph");
      id_ = subgraph;
    };
    for (const auto& [flag, list] : {std::pair("--from", &from_), std::pair("--to", &to_)})
      for (const size_t argument : e_.flagged(flag)) {
        const TensorRef ref = e_.tensor(argument);
        enter(ref.subgraph);
        require(list->add(ref.id), "{} is given twice", describe(model_, ref));
      }
    for (const size_t argument : e_.flagged("--op")) {
      const OperatorRef ref = e_.op(argument);
      enter(ref.subgraph);
      selected_.insert(ref.id);
    }
    if (e_.has("--in") || !id_) enter(e_.targetSubgraph());
  }

  /// What is computed from no input, such as dequantized weights or a variable's handle, comes along.
  void findEndsOfSelection(const Subgraph& subgraph, const Connections& connections) {
    const std::vector<bool> varies = dependents(subgraph, subgraph.inputs);
    const bool choosesOutputs = to_.empty();
    const std::set<TensorId> outputs(subgraph.outputs.begin(), subgraph.outputs.end());
    for (const OperatorId id : subgraph.order) {
      if (!selected_.contains(id)) continue;
      for (const TensorId input : subgraph.operators[id].inputs)
        if (subgraph.tensors.find(input) && varies[input.value] && !selected_.contains(connections.producer(input)))
          from_.add(input);
      for (const TensorId output : subgraph.operators[id].outputs) {
        const std::span<const OperatorId> readers = connections.consumers(output);
        const bool leaves =
            readers.empty() || outputs.contains(output) ||
            std::ranges::any_of(readers, [&](OperatorId reader) { return !selected_.contains(reader); });
        if (choosesOutputs && subgraph.tensors.find(output) && leaves) to_.add(output);
      }
    }
  }

  void findOutputsOfInputs(const Subgraph& subgraph) {
    if (!selected_.empty()) return;
    const std::vector<bool> reached = dependents(subgraph, from_.order);
    for (const TensorId output : subgraph.outputs)
      if (subgraph.tensors.find(output) && (from_.empty() || reached[output.value])) {
        to_.order.push_back(output);  // a model may list one output twice
        to_.members.insert(output);
      }
    require(!to_.empty(), "no output depends on those tensors; name some with --to");
  }

  /// By tensor id: the sources, and what is computed from them.
  static std::vector<bool> dependents(const Subgraph& subgraph, const std::vector<TensorId>& sources) {
    std::vector<bool> reached(subgraph.tensors.idLimit());
    const auto mark = [&](const std::vector<TensorId>& tensors) {
      for (const TensorId id : tensors)
        if (subgraph.tensors.find(id)) reached[id.value] = true;
    };
    mark(sources);
    for (const OperatorId id : subgraph.order)
      if (std::ranges::any_of(subgraph.operators[id].inputs,
                              [&](TensorId input) { return subgraph.tensors.find(input) && reached[input.value]; }))
        mark(subgraph.operators[id].outputs);
    return reached;
  }

  /// Whatever writes the state that the part reads belongs to the part, and may read more state.
  std::vector<bool> withState(const Subgraph& subgraph, const Connections& connections, std::vector<OperatorId> roots) {
    std::map<OperatorId, StateKeys> stateful;
    for (const OperatorId id : subgraph.order)
      if (StateKeys keys = stateUse_.of({id_, id}, connections); !keys.empty()) stateful[id] = std::move(keys);
    for (;;) {
      std::vector<bool> kept = withAncestors(subgraph, roots, from_.order);
      for (const auto& [id, keys] : stateful)
        if (kept[id.value] && opSpec(subgraph.operators[id]).call != Call::Once)
          state_.insert(keys.begin(), keys.end());
      const size_t rootCount = roots.size();
      for (const auto& [id, keys] : stateful)
        if (!kept[id.value] && !onlyReadsState(subgraph.operators[id]) && sharesState(keys, state_))
          roots.push_back(id);
      if (roots.size() == rootCount || e_.has("--without-state")) return kept;
    }
  }

  void noteUnreadInputs(const Subgraph& subgraph) {
    const Connections connections(subgraph);
    for (const TensorId input : from_.order)
      if (connections.consumers(input).empty() && !to_.contains(input))
        e_.note(TensorRef{id_, input}, "no output of the part depends on this input");
  }

  /// The part's state may have been set up by a caller of its subgraph; other state need not be set up any more.
  void narrowInitializers() {
    if (e_.has("--without-state") || state_.empty()) return;
    std::set<SubgraphId> initializers;
    for (const SubgraphId id : e_.before.subgraphs.ids()) {
      const Subgraph& subgraph = e_.before.subgraphs[id];
      const Connections connections(subgraph);
      for (const OperatorId op : subgraph.order) {
        const std::vector<SubgraphCall> calls = calledSubgraphs(subgraph.operators[op]);
        if (opSpec(subgraph.operators[op]).call != Call::Once || calls.empty() || calls[0].subgraph == id_ ||
            !sharesState(stateUse_.of({id, op}, connections), state_) || !initializers.insert(calls[0].subgraph).second)
          continue;
        const Subgraph& part = model_.subgraphs[id_];
        if (std::ranges::none_of(part.order, [&](OperatorId own) {
              return part.operators[own].options == subgraph.operators[op].options;
            }))
          addOperator(model_.subgraphs.edit(id_),
                      {.code = subgraph.operators[op].code, .options = subgraph.operators[op].options}, 0);
      }
    }
    for (const SubgraphId id : initializers) {
      const Subgraph& subgraph = e_.before.subgraphs[id];
      const Connections connections(subgraph);
      std::vector<OperatorId> roots;
      for (const OperatorId op : subgraph.order)
        if (sharesState(stateUse_.of({id, op}, connections), state_)) roots.push_back(op);
      keepOnly(model_.subgraphs.edit(id), withAncestors(subgraph, std::move(roots)));
    }
  }

  /// The main subgraph is the first, so those before it go, or move to the end.
  void makeMain() {
    std::erase_if(model_.signatures, [&](const Signature& signature) { return signature.subgraph != id_; });
    const std::set<SubgraphId> needed = reachableSubgraphs(model_, {id_});
    std::map<SubgraphId, SubgraphId> moves;
    for (const SubgraphId id : model_.subgraphs.ids()) {
      if (id < id_ && needed.contains(id)) moves[id] = model_.subgraphs.add(model_.subgraphs[id]);
      if (id < id_ || !needed.contains(id)) model_.subgraphs.remove(id);
    }
    if (moves.empty()) return;
    for (const SubgraphId id : model_.subgraphs.ids()) {
      Subgraph& subgraph = model_.subgraphs.edit(id);
      for (const OperatorId op : subgraph.order)
        if (!calledSubgraphs(subgraph.operators[op]).empty()) redirectCalls(subgraph.operators.edit(op), moves);
    }
  }

  Editing& e_;
  Model& model_;
  StateUse stateUse_;
  SubgraphId id_;
  TensorList from_;
  TensorList to_;
  std::set<OperatorId> selected_;
  StateKeys state_;
};

void extract(Editing& e) {
  Extraction(e).run();
  dropFilesOfFormerOutputs(e);
}

}  // namespace

std::vector<EditVerb> extractVerbs() {
  return {{"extract", "[--from TENSOR]... [--to TENSOR]... [--op OP]... [--in SUBGRAPH] [--without-state]",
           "Keeps only the part between those tensors, or those operators, with the subgraphs and state it needs.",
           extract}};
}

}  // namespace flatlens
