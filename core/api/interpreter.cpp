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

  ModelPtr model;
  EntryPoint entry;
  Machine machine;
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
  const flatlens::Model& model = *state_->model;
  const EntryPoint& entry = state_->entry;
  require(inputs.size() == entry.inputs.size(), "the model takes {}, not {}", counted(entry.inputs.size(), "input"),
          inputs.size());
  std::vector<ArrayPtr> arrays;
  for (const Port& port : entry.inputs) {
    const Array& given = inputs[arrays.size()].data_->array;
    arrays.push_back(
        within(describe(model, port.tensor), [&] { return share(valueFromArray(given, model[port.tensor]).value); }));
  }
  std::vector<Value> outputs;
  for (const ArrayPtr& output : state_->machine.invoke(entry.subgraph, arrays))
    outputs.push_back(Value({*output, state_->model, entry.outputs[outputs.size()].tensor}));
  return outputs;
}

}  // namespace flatlens::api
