// Adding, removing and connecting operators.

#include "core/analysis/data_flow.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "core/ops/op_spec.h"
#include "core/schema/field_text.h"
#include "core/tools/edit/custom_options.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {
namespace {

/// Where an edge goes in; SPLIT and the transposed convolutions take something else first.
size_t dataPosition(const OpSpec& spec) { return std::max(spec.inputs.find("input"), 0); }

/// Fields for which the schema's zero makes no sense start at the value that people mostly want.
Record startingOptions(const OpSpec& spec) {
  static const std::map<std::string_view, std::string_view> starts{{"stride_w", "1"},
                                                                   {"stride_h", "1"},
                                                                   {"stride_d", "1"},
                                                                   {"filter_width", "2"},
                                                                   {"filter_height", "2"},
                                                                   {"block_size", "2"},
                                                                   {"depth_multiplier", "1"},
                                                                   {"beta", "1"},
                                                                   {"alpha", "0.2"},
                                                                   {"num_bits", "8"},
                                                                   {"rank", "1"},
                                                                   {"output_type", "INT32"},
                                                                   {"out_type", "INT32"},
                                                                   {"pot_scale_int16", "false"}};
  if (spec.options.empty()) return {};
  Record options(spec.options);
  for (const Field& field : options.type()->fields)
    if (const auto start = starts.find(field.name); start != starts.end())
      setFieldFromText(options, field, start->second);
  return options;
}

/// Some options repeat the number of operands.
void countOperands(Operator& op) {
  if (op.options.is("PackOptions")) op.options.setInteger("values_count", std::ssize(op.inputs));
  if (op.options.is("UnpackOptions")) op.options.setInteger("num", std::ssize(op.outputs));
  if (op.options.is("SplitOptions") || op.options.is("SplitVOptions"))
    op.options.setInteger("num_splits", std::ssize(op.outputs));
  if (op.rest && !op.rest.bytes("mutating_variable_inputs").empty()) {
    std::vector<int64_t> flags = op.rest.integers("mutating_variable_inputs");
    flags.resize(op.inputs.size());
    op.rest.setIntegers("mutating_variable_inputs", flags);
  }
}

void applyOptionFlags(Editing& e, OperatorRef ref) {
  for (const size_t argument : e.flagged("--option")) {
    const std::string& text = e.text(argument);
    const size_t equals = text.find('=');
    require(equals != std::string::npos, "'{}' is not FIELD=VALUE", printable(text));
    const std::string name = text.substr(0, equals), value = text.substr(equals + 1);
    if (Operator& op = e.model.edit(ref); !op.code->custom.empty())
      op.customOptions = withCustomOption(op.customOptions, name, value);
    else
      setOptionFromText(e, ref, name, value);
  }
}

/// A new output starts out like `source`; inference corrects that.
TensorId addResult(Editing& e, SubgraphId subgraph, const std::string& type, TensorId source, TensorNames& names) {
  const std::string suffix = lowerCase(type.substr(type.find(':') + 1));
  const Tensor* like = e.model.find(TensorRef{subgraph, source});
  const std::string name = names.unique(like && !like->name.empty() ? like->name + "/" + suffix : suffix);
  Tensor tensor = like ? computedLike(*like, name) : Tensor{.name = name};
  if (tensor.quantization.isPerChannel() || tensor.quantization.details()) tensor.quantization = {};
  const OpSpec& spec = opSpec(type);
  if (spec.has(Trait::NamesState)) tensor.type = ElementType::Resource;
  if (spec.has(Trait::Quantizes) && isFloat(tensor.type)) tensor.type = ElementType::Int8;
  if (e.has("--type")) tensor.type = parseElementType(e.text(e.flagged("--type").back()));
  if (spec.has(Trait::Dequantizes)) tensor.type = ElementType::Float32;
  if (like && tensor.type != like->type) tensor.quantization = {};
  if (const auto fixed = spec.fixedOutput ? spec.fixedOutput(tensor.type) : std::nullopt) tensor.quantization = *fixed;
  return e.model.subgraphs.edit(subgraph).tensors.add(std::move(tensor));
}

OperatorRef createOperator(Editing& e, SubgraphId subgraph, const std::string& type, std::vector<TensorId> inputs,
                           size_t position) {
  const OpSpec& spec = opSpec(type);
  Operator op{.code = makeOperatorCode(type), .inputs = std::move(inputs), .options = startingOptions(spec)};
  op.inputs.resize(std::max(op.inputs.size(), spec.inputs.required()));
  const bool loops = spec.call == Call::Loop;
  size_t outputCount = loops ? op.inputs.size() : std::max<size_t>(spec.outputs.required(), spec.outputs.isOpen());
  if (e.has("--outputs")) outputCount = e.position(e.flagged("--outputs").back(), limits::editedOperands);
  TensorNames names(e.model);
  for (size_t i = 0; i < outputCount; ++i) {
    const size_t source = loops ? i : dataPosition(spec) + spec.firstArgument();
    op.outputs.push_back(
        addResult(e, subgraph, type, source < op.inputs.size() ? op.inputs[source] : TensorId(), names));
  }
  countOperands(op);
  const OperatorRef ref{subgraph, addOperator(e.model.subgraphs.edit(subgraph), std::move(op), position)};
  applyOptionFlags(e, ref);
  return ref;
}

std::vector<TensorId> flaggedInputs(Editing& e, SubgraphId subgraph) {
  std::vector<TensorId> inputs;
  for (const size_t argument : e.flagged("--input")) inputs.push_back(e.operand(argument, subgraph));
  return inputs;
}

void addOp(Editing& e) {
  const std::vector<size_t> given = e.flagged("--input");
  const bool followsInput = !e.has("--in") && !given.empty() && e.text(given[0]) != "none";
  const SubgraphId subgraph = followsInput ? e.tensor(given[0]).subgraph : e.targetSubgraph();
  createOperator(e, subgraph, e.text(0), flaggedInputs(e, subgraph), SIZE_MAX);
}

void insertOp(Editing& e) {
  const TensorRef edge = e.tensor(1);
  const Subgraph& former = e.before.subgraphs[edge.subgraph];
  std::vector<OperatorId> readers;
  for (const size_t argument : e.flagged("--before")) {
    const OperatorRef reader = e.op(argument);
    require(reader.subgraph == edge.subgraph && contains(e.model[reader].inputs, edge.id), "{} does not read {}",
            describe(e.model, reader), describe(e.model, edge));
    readers.push_back(reader.id);
  }
  if (!e.has("--before"))
    std::ranges::copy_if(former.order, std::back_inserter(readers),
                         [&](OperatorId id) { return contains(former.operators[id].inputs, edge.id); });

  std::vector<TensorId> inputs = flaggedInputs(e, edge.subgraph);
  const size_t slot = dataPosition(opSpec(e.text(0)));
  inputs.resize(std::max(inputs.size(), slot));
  inputs.insert(inputs.begin() + slot, edge.id);
  const size_t position = readers.empty() ? SIZE_MAX : positionOf(former, readers.front());
  const OperatorRef ref = createOperator(e, edge.subgraph, e.text(0), std::move(inputs), position);
  require(!e.model[ref].outputs.empty(), "{} has no output to pass on", printable(e.text(0)));
  const TensorId result = e.model[ref].outputs.front();
  for (const OperatorId reader : readers)
    std::ranges::replace(e.model.edit(OperatorRef{edge.subgraph, reader}).inputs, edge.id, result);
  if (!e.has("--before")) replacePort(e, edge, result, PortSide::Outputs);
}

void deleteOps(Editing& e) {
  std::map<SubgraphId, std::set<OperatorId>> doomed;
  for (size_t i = 0; i < e.count(); ++i) {
    const OperatorRef ref = e.op(i);
    doomed[ref.subgraph].insert(ref.id);
  }
  for (const auto& [subgraph, ops] : doomed) removeOperators(e.model.subgraphs.edit(subgraph), ops);
}

void bypass(Editing& e) {
  const OperatorRef ref = e.op(0);
  const Operator op = e.model[ref];
  Subgraph& subgraph = e.model.subgraphs.edit(ref.subgraph);
  require(!op.outputs.empty() && op.outputs[0], "{} has no output; delete-op removes it", describe(e.model, ref));
  std::vector<TensorId> candidates = op.inputs;
  if (const size_t slot = dataPosition(opSpec(op.type())); slot < candidates.size())
    std::swap(candidates[0], candidates[slot]);
  std::erase_if(candidates, [&](TensorId id) { return !subgraph.tensors.find(id); });
  std::ranges::stable_partition(candidates,
                                [&](TensorId id) { return !hasInitialValue(e.model, subgraph.tensors[id]); });
  require(!candidates.empty(), "{} has no input to pass on", describe(e.model, ref));
  const TensorId source =
      e.has("--input") ? op.inputs[e.position(e.flagged("--input").back(), op.inputs.size() - 1)] : candidates[0];
  require(static_cast<bool>(source), "that input is omitted");
  redirectReaders(subgraph, op.outputs[0], source);
  replacePort(e, {ref.subgraph, op.outputs[0]}, source, PortSide::Outputs);
  removeOperators(subgraph, {ref.id});
  for (const TensorId other : std::span(op.outputs).subspan(1))
    require(!subgraph.tensors.find(other), "its other output {} is in use",
            describe(e.model, TensorRef{ref.subgraph, other}));
}

void replaceOp(Editing& e) {
  const OperatorRef ref = e.op(0);
  const Operator former = e.model[ref];
  const OpSpec& spec = opSpec(e.text(1));
  Operator op{.code = makeOperatorCode(e.text(1)),
              .inputs = former.inputs,
              .outputs = former.outputs,
              .options = startingOptions(spec)};
  if (op.options && former.options)
    for (const Field& field : op.options.type()->fields)
      if (const Field* same = former.options.type()->find(field.name);
          same && same->kind == field.kind && same->scalar == field.scalar && same->enumType == field.enumType)
        setFieldFromText(op.options, field, fieldText(former.options, *same));
  if (!spec.inputs.isOpen()) op.inputs.resize(std::clamp(op.inputs.size(), spec.inputs.required(), spec.inputs.size()));
  TensorNames names(e.model);
  while (op.outputs.size() < spec.outputs.required())
    op.outputs.push_back(addResult(e, ref.subgraph, e.text(1), op.inputs.empty() ? TensorId() : op.inputs[0], names));
  countOperands(op);
  if (const TensorRef output{ref.subgraph, op.outputs.empty() ? TensorId() : op.outputs[0]}; e.model.find(output))
    if (const auto fixed = spec.fixedOutput ? spec.fixedOutput(e.model[output].type) : std::nullopt)
      e.model.edit(output).quantization = *fixed;
  e.model.edit(ref) = std::move(op);
  applyOptionFlags(e, ref);
  removeIfUnused(e.model.subgraphs.edit(ref.subgraph), former.inputs);
  removeIfUnused(e.model.subgraphs.edit(ref.subgraph), former.intermediates);
}

void connect(Editing& e, std::vector<TensorId> Operator::*list) {
  const OperatorRef ref = e.op(0);
  const Operator former = e.model[ref];
  const size_t position = e.position(1, limits::editedOperands);
  TensorNames names(e.model);
  const bool isNew = list == &Operator::outputs && e.text(2) == "new";
  const TensorId tensor = isNew ? addResult(e, ref.subgraph, former.type(),
                                            former.inputs.empty() ? TensorId() : former.inputs.back(), names)
                                : e.operand(2, ref.subgraph);
  Operator& op = e.model.edit(ref);
  std::vector<TensorId>& operands = op.*list;
  operands.resize(std::max(operands.size(), position + 1));
  const TensorId replaced = std::exchange(operands[position], tensor);
  // A list of any length has no gaps.
  const OpSpec& spec = opSpec(op.type());
  const Roles& roles = list == &Operator::inputs ? spec.inputs : spec.outputs;
  if (!tensor && position >= roles.size() - roles.isOpen()) operands.erase(operands.begin() + position);
  countOperands(op);
  // A constant stays, since the next edit may connect it elsewhere.
  Subgraph& subgraph = e.model.subgraphs.edit(ref.subgraph);
  if (subgraph.tensors.find(replaced) && !hasInitialValue(e.model, subgraph.tensors[replaced]))
    removeIfUnused(subgraph, {replaced});
}

}  // namespace

std::vector<EditVerb> operatorVerbs() {
  return {
      {"add-op", "TYPE [--input TENSOR]... [--option FIELD=VALUE]... [--outputs COUNT] [--type TYPE] [--in SUBGRAPH]",
       "Adds an operator with new output tensors.", addOp},
      {"insert-op", "TYPE TENSOR [--before OP]... [--input TENSOR]... [--option FIELD=VALUE]... [--type TYPE]",
       "Puts an operator between a tensor and all its readers, or those given.", insertOp},
      {"delete-op", "OP...", "Deletes operators, and the tensors that only they use.", deleteOps},
      {"bypass", "OP [--input POSITION]", "Deletes an operator and passes its input on in place of its output.",
       bypass},
      {"replace-op", "OP TYPE [--option FIELD=VALUE]...",
       "Changes an operator's type, keeping what operands and options fit.", replaceOp},
      {"connect", "OP POSITION TENSOR", "Sets an input of an operator; `none` omits it.",
       [](Editing& e) { connect(e, &Operator::inputs); }},
      {"connect-output", "OP POSITION TENSOR", "Sets an output of an operator; `new` makes a tensor for it.",
       [](Editing& e) { connect(e, &Operator::outputs); }},
  };
}

}  // namespace flatlens
