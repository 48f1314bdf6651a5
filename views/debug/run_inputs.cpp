#include "views/debug/run_inputs.h"

#include "core/base/files.h"
#include "core/model/references.h"
#include "core/samples/input_set.h"
#include "core/samples/npy.h"
#include "core/samples/random_values.h"

namespace flatlens {

EntryPoint RunInputs::entryPoint(const Model& model) const {
  return findEntryPoint(model, std::ranges::count(model.signatures, signature, &Signature::key) > 0 ? signature : "");
}

RunInputs::Source RunInputs::sourceOf(TensorRef input) const {
  const auto chosen = sources.find(input);
  return chosen != sources.end() ? chosen->second : Source();
}

ConvertedValue RunInputs::valueOf(const Model& model, TensorRef input) const {
  return within(describe(model, input), [&]() -> ConvertedValue {
    const Source source = sourceOf(input);
    if (source.kind == Source::Kind::File || source.kind == Source::Kind::Typed)
      return valueFromFile(source.path, source.content, model, input, options);
    if (source.kind == Source::Kind::Random) {
      std::mt19937_64 random(source.seed << 32 | static_cast<uint32_t>(input.id.value));
      return {randomInput(model, input, random, options.sampleRate)};
    }
    if (!model[input].quantization.isAffine()) return {Array::zeros(model[input].arrayType())};
    return fromRealNumbers(Array::zeros({ElementType::Float32, model[input].shape}), model[input]);
  });
}

Invocation RunInputs::invocation(const Model& model) const {
  const EntryPoint entry = entryPoint(model);
  Invocation result{entry.subgraph};
  for (const Port& port : entry.inputs) result.inputs.push_back(share(valueOf(model, port.tensor).value));
  return result;
}

void RunInputs::assign(const Model& model, const std::string& path, std::optional<TensorRef> input) {
  const EntryPoint entry = entryPoint(model);
  require(!entry.inputs.empty(), "the model has no inputs");
  const Bytes content = readFile(path);
  if (isNpz(content) && parseNpz(content).size() > 1) {
    const InputSet set = gatherInputs(model, entry, {.files = {path}, .randomSeed = 0});
    for (size_t i = 0; i < set.values.size(); ++i)
      if (!set.random[i]) sources[entry.inputs[i].tensor] = {Source::Kind::File, 0, path, writeNpy(*set.values[i])};
    return;
  }

  std::vector<TensorRef> candidates;
  for (const Port& port : entry.inputs)
    if (!input || port.tensor == *input) candidates.push_back(port.tensor);
  std::ranges::stable_partition(candidates, [&](TensorRef port) { return sourceOf(port).kind != Source::Kind::File; });
  std::string firstRefusal;
  for (const TensorRef candidate : candidates) {
    try {
      valueFromFile(path, content, model, candidate, options);
      sources[candidate] = {Source::Kind::File, 0, path, content};
      return;
    } catch (const Error& error) {
      if (firstRefusal.empty()) firstRefusal = fmt::format("{}: {}", describe(model, candidate), error.what());
    }
  }
  fail("{}", firstRefusal);
}

}  // namespace flatlens
