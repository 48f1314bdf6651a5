#include "core/samples/input_set.h"

#include <filesystem>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "core/samples/npy.h"
#include "core/samples/random_values.h"
#include "core/samples/text_inputs.h"
#include "core/text/language.h"

namespace flatlens {
namespace {

std::string portLabel(std::span<const Port> ports, size_t index) {
  return ports[index].name().empty() ? fmt::format("input_{}", index) : printable(ports[index].name());
}

std::optional<size_t> findPort(std::span<const Port> ports, std::string_view name) {
  for (const auto member : {&Port::tensorName, &Port::signatureName})
    if (std::ranges::count(ports, name, member) == 1) return std::ranges::find(ports, name, member) - ports.begin();
  for (size_t i = 0; i < ports.size(); ++i) {
    const TensorRef tensor = ports[i].tensor;
    if (name == fmt::format("input_{}", i) || name == referenceText(tensor) ||
        (tensor.subgraph.value == 0 && name == fmt::format("t:{}", tensor.id.value)))
      return i;
  }
  return std::nullopt;
}

class InputGatherer {
 public:
  InputGatherer(const Model& model, const EntryPoint& entry, const InputRequest& request)
      : model_(model),
        ports_(entry.inputs),
        request_(request),
        set_{std::vector<ArrayPtr>(ports_.size()), std::vector<ArrayPtr>(ports_.size()),
             std::vector<bool>(ports_.size())} {}

  InputSet gather() {
    std::vector<std::string> unnamed;
    for (const std::string& argument : request_.files) {
      if (const auto [name, path] = splitInputArgument(argument); name)
        addNamedFile(*name, path);
      else
        unnamed.push_back(path);
    }
    for (const NamedArray& given : request_.arrays)
      assign(given.name.empty() ? firstOpenPort() : inputNamed(ports_, given.name),
             [&](TensorRef tensor) { return valueFromArray(given.array, model_[tensor]); });
    for (const std::string& path : unnamed) addFile(path);
    if (request_.text) addText(*request_.text);
    fillTheRest();
    return std::move(set_);
  }

 private:
  size_t firstOpenPort() const {
    const auto open = std::ranges::find(set_.values, nullptr);
    if (open == set_.values.end()) fail("it is one file too many: the model has {}", counted(ports_.size(), "input"));
    return open - set_.values.begin();
  }

  void assign(size_t index, const std::function<ConvertedValue(TensorRef)>& load) {
    within("input " + portLabel(ports_, index), [&] {
      require(!set_.values[index], "it is given twice");
      ConvertedValue converted = load(ports_[index].tensor);
      set_.values[index] = share(std::move(converted.value));
      set_.reals[index] = converted.reals;
      if (!converted.notes.empty())
        set_.notes.push_back(fmt::format("{}: {}", portLabel(ports_, index), fmt::join(converted.notes, "; ")));
    });
  }

  void addNamedFile(const std::string& name, const std::string& path) {
    assign(inputNamed(ports_, name),
           [&](TensorRef tensor) { return loadValueFile(path, model_, tensor, request_.options); });
  }

  void addFile(const std::string& path) {
    const Bytes content = readFile(path);
    within(path, [&] {
      if (isNpz(content)) return addArrays(parseNpz(content));
      assign(firstOpenPort(),
             [&](TensorRef tensor) { return valueFromFile(path, content, model_, tensor, request_.options); });
    });
  }

  void addArrays(const std::vector<NamedArray>& arrays) {
    // Keras names its first input "input_1"; keys that count from input_0 mean positions all the same.
    std::vector<std::string> names, positions;
    for (const NamedArray& named : arrays) {
      positions.push_back(fmt::format("input_{}", names.size()));
      names.push_back(named.name);
    }
    const bool byPosition = arrays.size() <= ports_.size() && std::ranges::is_permutation(names, positions);
    for (const NamedArray& named : arrays) {
      const bool unnamed = named.name.starts_with("arr_") && !findPort(ports_, named.name);  // numpy.savez(file, a, b)
      const size_t index = byPosition ? std::ranges::find(positions, named.name) - positions.begin()
                           : unnamed  ? firstOpenPort()
                                      : inputNamed(ports_, named.name);
      assign(index, [&](TensorRef tensor) { return valueFromArray(named.array, model_[tensor]); });
    }
  }

  void addText(const std::string& text) {
    const EntryPoint entry{ports_.empty() ? SubgraphId() : ports_[0].tensor.subgraph, {}, ports_};
    std::vector<TextRole> roles = textRoles(model_, entry);
    for (size_t i = 0; i < roles.size(); ++i)
      if (set_.values[i] && roles[i] != TextRole::Ids) roles[i] = TextRole::Cache;
    const Tokens tokens = request_.options.language->tokenizer->encode(text, true);
    const std::vector<ArrayPtr> values = textInputs(model_, entry, roles, tokens);
    for (size_t i = 0; i < values.size(); ++i)
      if (!set_.values[i])
        set_.values[i] = values[i] ? values[i] : share(Array::zeros(model_[ports_[i].tensor].arrayType()));
    set_.notes.push_back("the text is " + counted(tokens.size(), "token"));
  }

  void fillTheRest() {
    std::mt19937_64 random(request_.randomSeed.value_or(0));
    for (size_t i = 0; i < ports_.size(); ++i) {
      if (set_.values[i]) continue;
      const Tensor& tensor = model_[ports_[i].tensor];
      if (!request_.randomSeed)
        fail("the input {} ({}) has no value; give one with --input FILE, or use --random SEED", portLabel(ports_, i),
             expectedTypeText(tensor));
      set_.random[i] = true;
      assign(i, [&](TensorRef input) {
        return ConvertedValue{randomInput(model_, input, random, request_.options.sampleRate)};
      });
    }
  }

  const Model& model_;
  const std::vector<Port>& ports_;
  const InputRequest& request_;
  InputSet set_;
};

}  // namespace

std::pair<std::optional<std::string>, std::string> splitInputArgument(const std::string& argument) {
  const size_t equals = argument.find('=');
  std::error_code absent;
  if (equals == std::string::npos || std::filesystem::exists(argument, absent)) return {std::nullopt, argument};
  return {argument.substr(0, equals), argument.substr(equals + 1)};
}

size_t inputNamed(std::span<const Port> inputs, std::string_view name) {
  if (const std::optional<size_t> index = findPort(inputs, name)) return *index;
  std::vector<std::string> names;
  for (size_t i = 0; i < inputs.size(); ++i) names.push_back(portLabel(inputs, i));
  fail("there is no input named '{}'; the inputs are {}", printable(name), fmt::join(names, ", "));
}

InputSet gatherInputs(const Model& model, const EntryPoint& entry, const InputRequest& request) {
  return InputGatherer(model, entry, request).gather();
}

}  // namespace flatlens
