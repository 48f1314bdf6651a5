#include <chrono>

#include "core/api/handles.h"
#include "core/base/text.h"
#include "core/formats/model_file.h"
#include "core/model/references.h"
#include "core/runtime/entry_point.h"
#include "core/runtime/machine.h"
#include "core/samples/value_file.h"
#include "core/tools/convert/conversion.h"

namespace flatlens::api {
namespace {

std::vector<TensorInfo> describePorts(const flatlens::Model& model, const std::vector<Port>& ports) {
  std::vector<TensorInfo> infos;
  infos.reserve(ports.size());
  for (const Port& port : ports) infos.push_back(describeTensor(model, port.tensor));
  return infos;
}

}  // namespace

ModelPtr Access::runnable(const Model& model) {
  return withCalledModels(runnableModel(model.data_->model), model.data_->path);
}

ValueFileOptions valueOptions(const InputFormat& format) {
  ValueFileOptions options;
  if (!format.mean.empty() || !format.deviation.empty())
    options.picture.normalization = {format.mean, format.deviation};
  if (format.sampleRate != 0) options.sampleRate = format.sampleRate;
  return options;
}

struct Interpreter::State {
  State(const ProgramPtr& program, std::string_view signature, int threads)
      : model(program->model()), entry(findEntryPoint(*model, signature)), machine(program, {.threads = threads}) {}

  void start(const EntryPoint& at, const std::vector<Value>& values) {
    require(values.size() == at.inputs.size(), "the model takes {}, not {}", counted(at.inputs.size(), "input"),
            values.size());
    std::vector<ArrayPtr> arrays;
    for (const Port& port : at.inputs) {
      const Array& given = values[arrays.size()].data_->array;
      arrays.push_back(within(describe(*model, port.tensor),
                              [&] { return share(valueFromArray(given, (*model)[port.tensor]).value); }));
    }
    machine.start(at.subgraph, arrays);
    started = at.subgraph;
    atStart = machine.state();
    replay.reset();
  }

  ArrayPtr replayed(TensorRef tensor) {
    if (!replay) {
      replay.emplace(machine.program(), RunOptions{.keepAllValues = true});
      replay->restore(atStart);
    }
    while (!replay->finished() && replay->state().steps < machine.state().steps) replay->step();
    return replay->value(tensor);
  }

  ModelPtr model;
  EntryPoint entry;
  Machine machine;
  SubgraphId started;
  MachineState atStart;
  std::optional<Machine> replay;  ///< follows `machine` from the start, and keeps all values
};

Interpreter::Interpreter(const Model& model, std::string_view signature, int threads)
    : Interpreter(model, signature, threads, referenceTarget.name) {}

Interpreter::Interpreter(const Model& model, std::string_view signature, int threads, std::string_view targetName) {
  const Target& target = findTarget(targetName);
  require(threads >= 1, "an interpreter needs 1 thread or more, not {}", threads);
  static std::mutex sharing;
  const std::scoped_lock lock(sharing);
  ProgramPtr program = model.data_->programs[&target].lock();
  if (!program) program = std::make_shared<const Program>(Access::runnable(model), target);
  model.data_->programs[&target] = program;
  state_ = std::make_unique<State>(program, signature, threads);
  requireUnchanged(model.data_->origin);
}

Interpreter::Interpreter(Interpreter&&) noexcept = default;
Interpreter& Interpreter::operator=(Interpreter&&) noexcept = default;
Interpreter::~Interpreter() = default;

std::vector<TensorInfo> Interpreter::inputs() const { return describePorts(*state_->model, state_->entry.inputs); }

std::vector<TensorInfo> Interpreter::outputs() const { return describePorts(*state_->model, state_->entry.outputs); }

Value Interpreter::readInput(size_t position, const std::string& path) const { return readInput(position, path, {}); }

Value Interpreter::readInput(size_t position, const std::string& path, const InputFormat& format) const {
  const std::vector<Port>& ports = state_->entry.inputs;
  require(position < ports.size(), "there is no input {}: the model has {}", position, counted(ports.size(), "input"));
  const TensorRef tensor = ports[position].tensor;

  return Value({loadValueFile(path, *state_->model, tensor, valueOptions(format)).value, state_->model, tensor});
}

std::vector<Value> Interpreter::invoke(const std::vector<Value>& inputs) {
  state_->start(state_->entry, inputs);
  state_->machine.run();
  std::vector<Value> outputs;
  for (const ArrayPtr& output : state_->machine.state().outputs)
    outputs.push_back(Value({*output, state_->model, state_->entry.outputs[outputs.size()].tensor}));
  return outputs;
}

void Interpreter::start(std::string_view signature, const std::vector<Value>& inputs) {
  state_->start(findEntryPoint(*state_->model, signature), inputs);
}

std::string Interpreter::nextOperator() const {
  const Machine& machine = state_->machine;
  return machine.finished() ? "" : referenceText(machine.operatorAt(machine.state().frames.back()));
}

void Interpreter::step() { state_->machine.step(); }

bool Interpreter::runFor(double seconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (!state_->machine.finished() && std::chrono::steady_clock::now() < end) step();
  return state_->machine.finished();
}

Value Interpreter::value(std::string_view tensor) {
  const TensorRef ref = resolveTensor(*state_->model, tensor);
  const std::vector<TensorId>& ports = state_->model->subgraphs[ref.subgraph].outputs;
  const std::vector<ArrayPtr>& outputs = state_->machine.state().outputs;
  const size_t position = std::ranges::find(ports, ref.id) - ports.begin();
  ArrayPtr found =
      ref.subgraph == state_->started && position < outputs.size() ? outputs[position] : state_->machine.value(ref);
  if (!found) found = state_->replayed(ref);
  require(found != nullptr, "{} has no value yet", describe(*state_->model, ref));
  return Value({*found, state_->model, ref});
}

void Interpreter::resetState() {
  state_->machine.restore(state_->atStart = {});
  state_->replay.reset();
}

}  // namespace flatlens::api
