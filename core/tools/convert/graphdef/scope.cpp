#include "core/tools/convert/graphdef/scope.h"

#include <unordered_set>

#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/tools/convert/graphdef/conversion_limits.h"

namespace flatlens::lowering {
namespace {

/// Holds whatever the node's inputs are, so it is reported even after a failure among them.
class NoRule : public Error {
 public:
  using Error::Error;
};

std::string whyNoRule(std::string_view type) {
  if (type.starts_with("Placeholder") || type == "_Arg") return "it is needed, but is not one of the chosen inputs";
  if (type.find("Variable") != std::string_view::npos || type == "VarHandleOp" || type == "ResourceGather")
    return "the graph is not frozen, so the values of its variables are not in the file";
  if (type == "Enter" || type == "NextIteration" || type == "LoopCond" || type == "Exit")
    return "its loop is incomplete, or a chosen input or output lies inside it";
  return "flatlens cannot convert this type of node";
}

bool isInside(const Region* inner, const Region* outer) {
  while (inner->depth > outer->depth) inner = inner->parent;
  return inner == outer;
}

}  // namespace

Scope::Scope(Conversion& conversion, SubgraphId graph, const Region* region, std::string prefix, int depth)
    : conversion_(conversion),
      draft_(conversion.draft),
      graph_(graph),
      source_(conversion.source(graph)),
      region_(region),
      prefix_(std::move(prefix)),
      depth_(depth) {
  if (depth > limits::graphNesting)
    throw PastConversionLimit(fmt::format("calls and loops nest past the limit of {}", limits::graphNesting));
}

void Scope::bind(TensorId tensor, Value* value) { bindings_[tensor.value] = {value, region_}; }

Binding Scope::evaluate(TensorId tensor) {
  struct Visit {
    OperatorId node;
    std::vector<TensorId> needs;
    size_t next = 0;
  };
  std::unordered_set<int32_t> started;
  // Graphs are deeper than the stack.
  for (std::vector<Visit> path{{OperatorId(), {tensor}}}; !path.empty();) {
    Visit& visit = path.back();
    if (visit.next == visit.needs.size()) {
      if (visit.node) convert(visit.node);
      path.pop_back();
      continue;
    }
    const TensorId need = visit.needs[visit.next++];
    if (const auto bound = bindings_.find(need.value); bound != bindings_.end()) {
      bound->second.wasRead = true;
      continue;
    }
    const OperatorId node = source_.connections.producer(need);
    const std::string& name = source_.graph.tensors[need].name;
    if (!node) fail("the graph reads '{}' but has no such node", printable(name));
    if (!started.insert(node.value).second) fail("'{}' depends on itself, but is not in a loop", printable(name));
    path.push_back({node, source_.prerequisites(node)});
  }
  return bindings_.at(tensor.value);
}

Value* Scope::result(TensorId tensor) {
  const Binding binding = evaluate(tensor);
  const std::string name = printable(source_.graph.tensors[tensor].name);
  require(binding.state != Binding::State::Dead, "'{}' is in a branch that is never taken", name);
  require(binding.region == region_, "'{}' exists only inside a branch", name);
  require(binding.value != nullptr, "'{}' has no value that can be converted", name);
  return binding.value;
}

void Scope::convert(OperatorId id) {
  conversion_.progress.throwIfCancelled();
  if (++conversion_.convertedNodes > limits::convertedNodes)
    throw PastConversionLimit(fmt::format("the graph is past the limit of {} nodes", limits::convertedNodes));
  const Operator& node = source_[id];
  const std::string name = prefix_ + std::string(nodeName(source_.graph, node));
  const std::vector<TensorId> needs = source_.prerequisites(id);
  std::vector<Binding> inputs;
  inputs.reserve(needs.size());
  for (const TensorId need : needs) inputs.push_back(bindings_.at(need.value));
  const auto inState = [&](Binding::State state) { return std::ranges::count(inputs, state, &Binding::state); };
  if (inState(Binding::State::Dead) >= (node.type() == "Merge" ? std::max<int64_t>(std::ssize(inputs), 1) : 1)) {
    for (const TensorId output : node.outputs)
      bindings_.try_emplace(output.value, Binding{nullptr, region_, Binding::State::Dead});
    return;
  }

  try {
    Values values;
    for (size_t i = 0; i < needs.size(); ++i) {
      const Tensor& tensor = source_.graph.tensors[needs[i]];
      if (isControlTensor(tensor) || inputs[i].state == Binding::State::Dead) continue;
      if (!inputs[i].value) fail("it reads '{}', an output that cannot be converted", printable(tensor.name));
      values.push_back(inputs[i].value);
    }
    draft_.moveTo(node.type() == "Merge" ? region_ : innermostRegion(inputs), name);
    if (node.type() == "Merge") return convertMerge(id, inputs);
    if (node.type() == "Switch") return convertSwitch(id, values);
    if (const Frame* frame = source_.frameLeftBy(id)) return convertFrame(*frame, values);
    const Region* region = draft_.region();
    const size_t firstNewValue = draft_.valueCount();
    bindOutputs(id, lower(id, values), region, firstNewValue);
  } catch (const PastConversionLimit&) {
    throw;
  } catch (const Error& error) {
    if (dynamic_cast<const NoRule*>(&error) || inState(Binding::State::Failed) == 0)
      conversion_.problems[{node.type(), error.what()}].insert(name);
    bindFailure(id);
  }
}

const Region* Scope::innermostRegion(const std::vector<Binding>& inputs) const {
  const Region* innermost = region_;
  for (const Binding& input : inputs) {
    if (isInside(innermost, input.region)) continue;
    require(isInside(input.region, innermost), "its inputs come from different branches");
    innermost = input.region;
  }
  return innermost;
}

Values Scope::lower(OperatorId id, const Values& inputs) {
  const Operator& node = source_[id];
  const std::string& type = node.type();
  if (type == "Const") {
    const Tensor& tensor = source_.graph.tensors[node.outputs[0]];
    require(tensor.hasRank, "it has no value");
    return {draft_.constant(decodeConstant(conversion_.model, tensor))};
  }
  if (type == "If" || type == "StatelessIf") return lowerIf(node, inputs);
  if (type == "While" || type == "StatelessWhile") return lowerWhile(node, inputs);
  const std::vector<SubgraphCall> calls = calledSubgraphs(node);
  if (type.ends_with("PartitionedCall") ||
      (calls.size() == 1 && conversion_.model.subgraphs[calls[0].subgraph].name == type))
    return lowerCall(node, inputs);
  const NodeRule* rule = findNodeRule(type);
  if (!rule) throw NoRule(whyNoRule(type));
  return rule->lower(Node(draft_, source_.graph, node, inputs), rule->builtin);
}

/// A value that the node only passes on keeps its name.
void Scope::bindOutputs(OperatorId id, const Values& values, const Region* region, size_t firstNewValue) {
  const std::vector<TensorId>& outputs = source_[id].outputs;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& tensor = source_.graph.tensors[outputs[i]];
    Value* value = i < values.size() && !isControlTensor(tensor) ? values[i] : nullptr;
    if (value && value->serial >= firstNewValue) value->name = prefix_ + tensor.name;
    bindings_.try_emplace(outputs[i].value, Binding{value, region});
  }
}

/// The stand-ins are put in the innermost region that they could be in, so that a Merge still finds its branches.
void Scope::bindFailure(OperatorId id) {
  const Region* region = region_;
  for (const TensorId need : source_.prerequisites(id))
    if (const Region* used = bindings_.at(need.value).region; used->depth > region->depth) region = used;
  if (source_[id].type() == "Merge" && region != region_) region = region->parent;
  draft_.moveTo(region, prefix_);
  for (const TensorId output : source_[id].outputs) {
    const Tensor& tensor = source_.graph.tensors[output];
    Value* standIn =
        draft_.newValue(Form::of(tensor.type == unknownElementType ? ElementType::Float32 : tensor.type, {}));
    bindings_.try_emplace(output.value, Binding{standIn, region, Binding::State::Failed});
  }
}

}  // namespace flatlens::lowering
