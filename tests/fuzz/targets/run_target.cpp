// Validates, lays out, runs and saves a model.

#include "core/ops/cost.h"
#include "core/ops/kernel.h"
#include "core/runtime/machine.h"
#include "core/samples/random_values.h"
#include "core/tools/check/validator.h"
#include "tests/fuzz/targets/targets.h"
#include "views/graph/scene.h"

namespace flatlens::fuzz {
namespace {

constexpr int64_t mostElements = 1 << 15;
constexpr int64_t mostProducts = 1 << 19;
constexpr uint64_t mostSteps = 100;

/// What is past the limits is not slow, since it must be refused.
bool isSlowToFill(Shape shape) {
  std::ranges::replace(shape, 0, 1);
  int64_t count = 0;
  attempt([&] { count = elementCount(shape); });
  return count > mostElements && count <= limits::tensorBytes;
}

/// Much honest work is no fault, but would look like a hang.
bool isNextStepSlow(const Machine& machine) {
  const Model& model = machine.model();
  const OperatorRef ref = machine.operatorAt(machine.state().frames.back());
  bool slow = false;
  attempt([&] {
    const OpSpec& spec = opSpec(model[ref].type());
    if (!spec.rule) return;
    std::vector<ArrayPtr> values;
    std::vector<Operand> operands;
    for (const TensorId id : model[ref].inputs) {
      const TensorRef tensor{ref.subgraph, id};
      if (id && !machine.value(tensor))
        values.push_back(share(Array::zeros(model[tensor].arrayType())));
      else
        values.push_back(id ? machine.value(tensor) : nullptr);
      operands.push_back(id ? Operand{&model[tensor], &values.back()->arrayType(), values.back().get()} : Operand());
    }
    const OpContext context(model, ref, spec, operands);
    const OutputTypes outputs = inferOutputs(context);
    slow = std::ranges::any_of(outputs, isSlowToFill, &ArrayType::shape) ||
           multiplyAccumulates(context, outputs) > mostProducts;
  });
  return slow;
}

/// The model's description, over and over, is the inputs' bytes. A mutation can thus choose them.
ArrayPtr inputFor(const Model& model, const Tensor& tensor, std::mt19937_64& random) {
  const size_t period = model.description.size();
  if (period == 0 || period > 32 || storedBits(tensor.type) < 8) return share(randomValues(tensor, random));
  Array value = Array::uninitialized(tensor.arrayType());
  for (size_t i = 0; i < value.bytes().size(); ++i) value.writableBytes()[i] = model.description[i % period];
  return share(Array(value.arrayType(), value.bytes()));
}

/// Twice, for the state. Gives the last outputs, or none when the run was left unfinished.
std::vector<ArrayPtr> outputsOf(const ModelPtr& model, KernelSet kernels) {
  Machine machine(model, {.kernels = kernels, .loopRoundLimit = 8});
  if (kernels == KernelSet::Reference)
    machine.setObserver([](const KernelSetup& op, std::span<const ArrayPtr> outputs) {
      if (!outputs.empty() && outputs[0]) attempt([&] { explainElement(op, outputs[0]->size() - 1); });
    });
  const SubgraphId entry = model->mainSubgraph();
  std::mt19937_64 random(0);
  std::vector<ArrayPtr> inputs;
  for (const TensorId id : model->subgraphs[entry].inputs)
    inputs.push_back(inputFor(*model, (*model)[TensorRef{entry, id}], random));
  for (int invocation = 0; invocation < 2; ++invocation) {
    for (machine.start(entry, inputs); !machine.finished(); machine.step())
      if (machine.state().steps > mostSteps || isNextStepSlow(machine)) return {};
    const Resources& state = machine.state().resources;
    if (state.variableTensors.empty() && model->subgraphs.size() == 1) break;
  }
  return machine.state().outputs;
}

bool anyTensor(const Model& model, const std::function<bool(const Tensor&)>& test) {
  for (const SubgraphId id : model.subgraphs.ids())
    for (const TensorId tensor : model.subgraphs[id].tensors.ids())
      if (test(model[TensorRef{id, tensor}])) return true;
  return false;
}

}  // namespace

bool isSmall(const Model& model) {
  return !anyTensor(model, [](const Tensor& tensor) { return isSlowToFill(tensor.shape); });
}

void layOutEverySubgraph(const ModelPtr& model) {
  static const layout::Settings settings;  // its cache spares most calls of the worker
  for (const SubgraphId id : model->subgraphs.ids()) {
    const ScenePtr scene = buildScene(model, id, {}, settings);
    for (int node = 0; node < scene->nodeCount(); ++node)
      if (!scene->nodes[node].isPill()) scene->card(node);
  }
}

void runWithBothKernels(const ModelPtr& model) {
  std::vector<ArrayPtr> reference;
  attempt([&] { reference = outputsOf(model, KernelSet::Reference); });
  const std::vector<ArrayPtr> fast = outputsOf(model, KernelSet::Fast);
  if (fast.size() != reference.size() || anyTensor(*model, [](const Tensor& t) { return isFloat(t.type); })) return;
  for (size_t i = 0; i < fast.size(); ++i)
    if (isInteger(fast[i]->type()) && *fast[i] != *reference[i]) {
      const Subgraph& main = model->subgraphs[model->mainSubgraph()];
      expect(false, "both kernels give the same integers for " + main.operators[main.order.back()].type());
    }
}

void saveAndReopen(const Model& model) {
  Bytes saved;
  attempt([&] { saved = joined(serializeModel(model, {}, UnknownContent::Drop)); });
  if (saved.empty()) return;
  try {
    const ModelPtr reopened = parseModelFile(saved).model;
    // Nothing tells the flatbuffer's last padding from unclaimed bytes behind it, so those may gain zeros in front.
    expect(joined(serializeModel(*reopened)) == saved || !reopened->appendix.unclaimed.empty(),
           "a second save changes nothing");
  } catch (const Error& error) {
    expect(false, std::string("a saved model opens: ") + error.what());
  }
}

void feedRun(const Bytes& input) {
  const ModelFile file = parseModelFile(input);
  if (!file.model->dialect().runs || !isSmall(*file.model)) return;
  checkModel(*file.model, file);
  attempt([&] { runWithBothKernels(file.model); });
  if (input.size() % 32 >= 8) return;  // the rest takes most of the time
  layOutEverySubgraph(file.model);
  saveAndReopen(*file.model);
}

}  // namespace flatlens::fuzz
