#include <unordered_map>
#include <unordered_set>

#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/targets/litert/versions.h"
#include "core/tools/convert/graphdef/draft.h"

namespace flatlens::lowering {
namespace {

/// The values that a step's bodies read from outside, in the order they were met.
class Captures {
 public:
  void add(Value* value) {
    if (known_.insert(value).second) list.push_back(value);
  }

  Values list;

 private:
  std::unordered_set<const Value*> known_;
};

/// A control step with its bodies put in order.
struct Call {
  Captures captures;
  std::vector<std::vector<Step*>> orders;
  std::vector<SubgraphId> subgraphs;
};

class DraftWriter {
 public:
  DraftWriter(Draft& draft, const Format* format) : draft_(draft) {
    model_.format = format;
    model_.description = "Converted from a GraphDef by flatlens";
    model_.buffers.add({});
  }

  Model write(Body graph, const std::vector<std::string>& outputNames) {
    separateResults(graph, false);
    for (size_t i = 0; i < outputNames.size(); ++i) graph.results[i]->name = outputNames[i];
    for (const Values* ends : {&graph.parameters, &graph.results})
      for (const Value* end : *ends) endNames_[end] = uniqueName(end->name);
    Captures captures;
    const std::vector<Step*> order = schedule(graph, captures);
    if (!captures.list.empty())
      fail("'{}' exists only inside a branch or a loop", printable(captures.list.front()->name));
    writeBody(graph, order, {}, false);
    return std::move(model_);
  }

 private:
  /// Runtimes expect each output of a subgraph to be written by one of its operators, and to be no other output.
  void separateResults(Body& body, bool isLoopBody) {
    std::unordered_set<const Value*> taken;
    for (size_t i = 0; i < body.results.size(); ++i) {
      Value*& result = body.results[i];
      if (isLoopBody && result == body.parameters[i]) continue;
      if (result->step && result->region == body.region && taken.insert(result).second) continue;
      draft_.moveTo(body.region, body.name);
      result = draft_.copy(result);
    }
  }

  /// The steps of the body's own region, each after those it depends on.
  std::vector<Step*> schedule(const Body& body, Captures& captures) {
    struct Visit {
      Step* step;
      Values reads;
      size_t next = 0;
    };
    std::vector<Step*> order;
    std::unordered_set<const Step*> seen;
    for (std::vector<Visit> path{{nullptr, body.results}}; !path.empty();) {
      Visit& visit = path.back();
      if (visit.next == visit.reads.size()) {
        if (visit.step) order.push_back(visit.step);
        path.pop_back();
        continue;
      }
      Value* value = visit.reads[visit.next++];
      if (value->constant) continue;
      if (value->region != body.region)
        captures.add(value);
      else if (value->step && seen.insert(value->step).second)
        path.push_back({value->step, operandsOf(*value->step)});
    }
    return order;
  }

  Values operandsOf(Step& step) {
    Values operands = step.inputs;
    if (!step.bodies.empty()) std::ranges::copy(callOf(step).captures.list, std::back_inserter(operands));
    return operands;
  }

  Call& callOf(Step& step) {
    const auto [entry, isNew] = calls_.try_emplace(&step);
    Call& call = entry->second;
    for (size_t i = 0; isNew && i < step.bodies.size(); ++i) {
      separateResults(step.bodies[i], step.type == "WHILE" && i == 1);
      call.orders.push_back(schedule(step.bodies[i], call.captures));
    }
    return call;
  }

  Record callOptions(Step& step) {
    const bool isLoop = step.type == "WHILE";
    Call& call = callOf(step);
    for (size_t i = call.subgraphs.size(); i < step.bodies.size(); ++i)
      call.subgraphs.push_back(writeBody(step.bodies[i], call.orders[i], call.captures.list, isLoop && i == 1));
    return Record(isLoop ? "WhileOptions" : "IfOptions")
        .setInteger(isLoop ? "cond_subgraph_index" : "then_subgraph_index", call.subgraphs[0].value)
        .setInteger(isLoop ? "body_subgraph_index" : "else_subgraph_index", call.subgraphs[1].value);
  }

  /// A loop carries its captures from round to round, so its body returns them too.
  SubgraphId writeBody(const Body& body, const std::vector<Step*>& order, const Values& captures, bool isLoopBody) {
    const SubgraphId id = model_.subgraphs.add({});
    Subgraph graph{.name = body.name};
    std::unordered_map<const Value*, TensorId> tensors;
    const auto tensorFor = [&](const Value* value) {
      const auto [entry, isNew] = tensors.try_emplace(value);
      const bool captured = !value->constant && value->region != body.region;
      if (isNew) entry->second = addTensor(graph, *value, captured ? body.name + "/" : "");
      return entry->second;
    };
    for (const Values* inputs : {&body.parameters, &captures})
      for (const Value* input : *inputs) graph.inputs.push_back(tensorFor(input));
    for (Step* step : order) {
      Operator op{.code = makeOperatorCode(step->type),
                  .options = step->bodies.empty() ? step->options : callOptions(*step)};
      op.customOptions = step->customOptions;
      for (const Value* input : operandsOf(*step)) op.inputs.push_back(tensorFor(input));
      for (const Value* output : step->outputs) op.outputs.push_back(tensorFor(output));
      if (step->type == "WHILE")
        for (const Value* carried : callOf(*step).captures.list)
          op.outputs.push_back(addTensor(graph, *carried, step->bodies[1].name + "/unchanged/"));
      op.code = makeOperatorCode(step->type, neededVersion({model_, graph, op}));
      graph.order.push_back(graph.operators.add(std::move(op)));
    }
    for (const Value* result : body.results) graph.outputs.push_back(tensorFor(result));
    if (isLoopBody)
      for (const Value* carried : captures) graph.outputs.push_back(tensorFor(carried));
    model_.subgraphs.edit(id) = std::move(graph);
    return id;
  }

  TensorId addTensor(Subgraph& graph, const Value& value, const std::string& prefix) {
    const auto end = prefix.empty() ? endNames_.find(&value) : endNames_.end();
    Tensor tensor{.name = end != endNames_.end() ? end->second : uniqueName(prefix + value.name),
                  .type = value.element(),
                  .buffer = value.constant ? bufferFor(encodeConstant(*value.constant)) : BufferId(0)};
    declarePartialShape(tensor, value.form.shape());
    return graph.tensors.add(std::move(tensor));
  }

  /// Equal constants share a buffer.
  BufferId bufferFor(const Bytes& data) {
    if (data.empty()) return BufferId(0);
    if (const auto known = buffers_.find(data.text()); known != buffers_.end()) return known->second;
    return buffers_[data.text()] = model_.buffers.add({data});
  }

  std::string uniqueName(const std::string& wanted) {
    std::string name = wanted;
    while (!names_.try_emplace(name, 0).second) name = fmt::format("{}#{}", wanted, ++names_[wanted] + 1);
    return name;
  }

  Draft& draft_;
  Model model_;
  std::unordered_map<const Step*, Call> calls_;
  std::unordered_map<const Value*, std::string> endNames_;
  std::unordered_map<std::string, int> names_;
  std::unordered_map<std::string_view, BufferId> buffers_;
};

}  // namespace

Model writeDraft(Draft& draft, Body graph, const std::vector<std::string>& outputNames, const Format* format) {
  return DraftWriter(draft, format).write(std::move(graph), outputNames);
}

}  // namespace flatlens::lowering
