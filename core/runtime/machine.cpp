#include "core/runtime/machine.h"

#include <ranges>

#include "core/base/mapped_files.h"
#include "core/model/references.h"
#include "core/tensor/ggml_blocks.h"

namespace flatlens {
namespace {

/// Zero in real terms for INT8, zero bytes for every other type, as in LiteRT.
Array initialVariableValue(const Tensor& tensor) {
  Array value = Array::zeros(tensor.arrayType());
  if (tensor.type == ElementType::Int8)
    std::ranges::fill(value.writable<int8_t>(), static_cast<int8_t>(tensor.quantization.zeroPoint()));
  return value;
}

void requireTypeOf(const Model& model, TensorRef ref, const ArrayPtr& value) {
  require(value != nullptr, "no value is given for {}", referenceText(ref));
  if (memoryType(value->type()) != memoryType(valueType(model[ref].type)))
    fail("{} is {} but is given {}", describe(model, ref), model[ref].type, value->type());
}

void requireMicroEntry(const Model& model, SubgraphId entry, const std::vector<ArrayPtr>& inputs) {
  require(entry == model.mainSubgraph(), "TFLite Micro runs only the first subgraph");
  const std::vector<TensorId>& ports = model.subgraphs[entry].inputs;
  for (size_t i = 0; i < std::min(ports.size(), inputs.size()); ++i)
    if (const TensorRef port{entry, ports[i]}; inputs[i] && inputs[i]->size() != elementCount(model[port].shape))
      fail("TFLite Micro resizes nothing: {} is {} but is given {}", describe(model, port),
           shapeText(model[port].shape), shapeText(inputs[i]->shape()));
}

void requireWeightsUnchanged(const Model& model) {
  if (anyMappedFileChanged())
    for (const BufferId id : model.buffers.ids()) requireUnchanged(model.buffers[id].data.text());
}

}  // namespace

Machine::Machine(ProgramPtr program, RunOptions options)
    : program_(std::move(program)),
      model_(program_->model().get()),
      options_(std::move(options)),
      threads_(options_.threads) {}

Machine::Machine(ModelPtr model, const RunOptions& options)
    : Machine(std::make_shared<Program>(std::move(model), *options.target), options) {}

OperatorRef Machine::operatorAt(const Frame& frame) const {
  const std::vector<OperatorId>& order = model_->subgraphs[frame.subgraph].order;
  return {frame.subgraph, frame.position < order.size() ? order[frame.position] : OperatorId()};
}

template <typename Action>
void Machine::advance(Action action) {
  try {
    requireWeightsUnchanged(*model_);
    action();
    requireWeightsUnchanged(*model_);
    while (!finished() && !operatorAt(state_.frames.back()).id) leaveFrame();
  } catch (const Error& error) {
    // A frame that cannot be left is its caller's failure.
    for (const Frame& frame : std::views::reverse(state_.frames))
      if (const OperatorRef op = operatorAt(frame); op.id)
        throw RunError(op, fmt::format("{}: {}", describe(*model_, op), error.what()));
    throw RunError({}, error.what());
  }
}

void Machine::start(SubgraphId entry, const std::vector<ArrayPtr>& inputs) {
  require(model_->dialect().runs, "a {} must be converted to run; use File > Convert", model_->format->noun);
  if (program_->target().runtime == Runtime::Micro) requireMicroEntry(*model_, entry, inputs);
  state_.frames = {makeFrame(entry, inputs)};
  state_.lastCalls.clear();
  state_.outputs.clear();
  state_.steps = 0;
  state_.loopRounds = 0;
  state_.callsInARow = 0;
  advance([] {});
}

void Machine::step() {
  require(!finished(), "the run has finished");
  takeNext(false);
}

void Machine::takeNext(bool mayChain) {
  advance([&] {
    Frame& frame = state_.frames.back();
    if (!operatorAt(frame).id) return;
    if (planOf(frame.subgraph).operators[frame.position].spec->call != Call::None)
      enterCall(frame);
    else if (!mayChain || !(computeChain(frame) || computeLinePipeline(frame)))
      compute(frame);
    ++state_.steps;
  });
}

void Machine::run(const std::stop_token& stop) {
  while (!finished() && !stop.stop_requested()) takeNext(options_.kernels == KernelSet::Fast && !observer_);
}

const std::vector<ArrayPtr>& Machine::invoke(SubgraphId entry, const std::vector<ArrayPtr>& inputs) {
  start(entry, inputs);
  run();
  return state_.outputs;
}

void Machine::supplyOutputs(const std::vector<ArrayPtr>& outputs) {
  require(!finished(), "the run has finished");
  advance([&] {
    finishOperator(state_.frames.back(), outputs);
    ++state_.steps;
  });
}

void Machine::requireOutputs(OperatorRef op, std::span<const ArrayPtr> outputs) const {
  const std::vector<TensorId>& targets = (*model_)[op].outputs;
  require(outputs.size() == targets.size(), "it has {} outputs but gets {} values", targets.size(), outputs.size());
  for (size_t i = 0; i < targets.size(); ++i)
    if (targets[i]) requireTypeOf(*model_, {op.subgraph, targets[i]}, outputs[i]);
}

void Machine::finishOperator(Frame& frame, std::span<const ArrayPtr> outputs) {
  requireOutputs(operatorAt(frame), outputs);
  keepOutputs(frame, outputs);
}

void Machine::keepOutputs(Frame& frame, std::span<const ArrayPtr> outputs) {
  const SubgraphPlan& plan = planOf(frame.subgraph);
  const OperatorPlan& step = plan.operators[frame.position];
  for (size_t i = 0; i < outputs.size(); ++i)
    if (const TensorId target = step.op->outputs[i])
      (plan.origins[target.value] == Origin::Variable ? state_.resources.variableTensors[{frame.subgraph, target}]
                                                      : frame.values[target.value]) = outputs[i];
  for (const TensorId tensor : step.lastReads) frame.values[tensor.value].reset();
  ++frame.position;
}

Frame Machine::makeFrame(SubgraphId id, const std::vector<ArrayPtr>& arguments) const {
  const Subgraph& subgraph = model_->subgraphs[id];
  if (arguments.size() != subgraph.inputs.size())
    fail("{} takes {} inputs but is given {}", describe(*model_, id), subgraph.inputs.size(), arguments.size());
  Frame frame{.subgraph = id, .values = std::vector<ArrayPtr>(subgraph.tensors.idLimit())};
  for (size_t i = 0; i < arguments.size(); ++i) {
    requireTypeOf(*model_, {id, subgraph.inputs[i]}, arguments[i]);
    frame.values[subgraph.inputs[i].value] = arguments[i];
  }
  return frame;
}

ArrayPtr Machine::lookUp(SubgraphId subgraph, const std::vector<ArrayPtr>* values, TensorId id) const {
  const TensorRef ref{subgraph, id};
  const Tensor& tensor = (*model_)[ref];
  if (tensor.isVariable)
    if (const auto written = state_.resources.variableTensors.find(ref);
        written != state_.resources.variableTensors.end())
      return written->second;
  if (values && (*values)[id.value]) return (*values)[id.value];
  if (const auto replaced = state_.replacedConstants.find(ref); replaced != state_.replacedConstants.end())
    return replaced->second;
  if (model_->isConstant(tensor)) {
    ArrayPtr& constant = planOf(subgraph).constants[id.value];
    return constant ? constant : constant = program_->constant(ref);
  }
  return tensor.isVariable ? share(initialVariableValue(tensor)) : nullptr;
}

ArrayPtr Machine::read(const Frame& frame, TensorId id) const {
  if (const SubgraphPlan& plan = planOf(frame.subgraph); static_cast<size_t>(id.value) < plan.origins.size()) {
    const Origin origin = plan.origins[id.value];
    if (origin != Origin::Variable && frame.values[id.value]) return frame.values[id.value];
    if (origin == Origin::Constant && plan.constants[id.value] && state_.replacedConstants.empty())
      return plan.constants[id.value];
  }
  if (ArrayPtr value = lookUp(frame.subgraph, &frame.values, id)) return value;
  const TensorRef ref{frame.subgraph, id};
  const Tensor& tensor = (*model_)[ref];
  // A constant without elements has no bytes to be recognised by.
  if (elementCount(tensor.shape) == 0) return share(Array::zeros(tensor.arrayType()));
  fail("{} is read before anything gives it a value", describe(*model_, ref));
}

std::vector<ArrayPtr> Machine::read(const Frame& frame, std::span<const TensorId> tensors) const {
  std::vector<ArrayPtr> values;
  values.reserve(tensors.size());
  for (const TensorId tensor : tensors) values.push_back(tensor ? read(frame, tensor) : nullptr);
  return values;
}

ArrayPtr Machine::value(TensorRef tensor) const {
  const auto frame = std::ranges::find(state_.frames.rbegin(), state_.frames.rend(), tensor.subgraph, &Frame::subgraph);
  if (frame != state_.frames.rend()) return lookUp(tensor.subgraph, &frame->values, tensor.id);
  const auto last = state_.lastCalls.find(tensor.subgraph);
  return lookUp(tensor.subgraph, last != state_.lastCalls.end() ? last->second.get() : nullptr, tensor.id);
}

void Machine::setValue(TensorRef ref, ArrayPtr value) {
  requireTypeOf(*model_, ref, value);
  const Tensor& tensor = (*model_)[ref];
  if (tensor.isVariable) {
    state_.resources.variableTensors[ref] = std::move(value);
  } else if (model_->isConstant(tensor)) {
    state_.replacedConstants[ref] = std::move(value);
  } else {
    const auto frame = std::ranges::find(state_.frames.rbegin(), state_.frames.rend(), ref.subgraph, &Frame::subgraph);
    if (frame == state_.frames.rend()) fail("{} is not being run", describe(*model_, ref.subgraph));
    frame->values[ref.id.value] = std::move(value);
  }
}

}  // namespace flatlens
