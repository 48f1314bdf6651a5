#include "core/samples/decoder.h"

#include <filesystem>

#include "core/base/files.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/model/real_values.h"

namespace flatlens {

bool isDecoder(const Model& model) {
  const auto decode = std::ranges::find(model.signatures, "decode", &Signature::key);
  return decode != model.signatures.end() && !carriedInputs(model, decode->subgraph, decode->subgraph).empty();
}

/// Without a mask to tell, it is the cache's longest axis.
int32_t cacheLength(const Model& model) {
  const EntryPoint entry = findEntryPoint(model, "decode");
  const std::vector<TextRole> roles = textRoles(model, entry);
  const size_t mask = std::ranges::find(roles, TextRole::Mask) - roles.begin();
  const Shape& shape =
      model[entry
                .inputs[mask < roles.size() ? mask
                                            : carriedInputs(model, entry.subgraph, entry.subgraph).begin()->first]
                .tensor]
          .shape;
  return shape.empty() ? 0 : std::ranges::max(shape);
}

Tokens tokensOfSamples(const SampleRequest& request) {
  std::string text = request.inputs.text.value_or("");
  for (const std::string& path : request.inputs.files)
    for (const std::string& file : std::filesystem::is_directory(path) ? filesIn(path) : std::vector{path})
      text += decodeText(readFile(file));
  std::erase(text, '\r');
  Tokens tokens = request.inputs.options.language->tokenizer->encode(text, true);
  require(!tokens.empty(), "there is no text; give --prompt, or a file with --input");
  return tokens;
}

Decoder::Decoder(ProgramPtr program, const RunOptions& options) : machine_(std::move(program), options) {
  const Model& model = machine_.model();
  require(isDecoder(model), "it is no language model: it has no signature 'decode' that takes and gives a cache");
  decode_ = stageOf("decode");
  for (const Signature& signature : model.signatures)
    if (signature.key.starts_with("prefill")) prefills_.push_back(stageOf(signature.key));
  std::ranges::sort(prefills_, {}, &Stage::tokens);
  logits_ = std::ranges::find(decode_.entry.outputs, "logits", &Port::signatureName) - decode_.entry.outputs.begin();
  require(logits_ < decode_.entry.outputs.size() && decode_.tokens == 1,
          "its signature 'decode' does not take one token and give 'logits'");
  room_ = cacheLength(model);
  require(room_ > 1, "the file does not say how long its cache is; give the caches and masks a size with resize-input");
  reset();
}

Decoder::Stage Decoder::stageOf(const std::string& key) const {
  const Model& model = machine_.model();
  Stage stage{findEntryPoint(model, key)};
  stage.roles = textRoles(model, stage.entry);
  for (const auto& [input, output] : carriedInputs(model, stage.entry.subgraph, stage.entry.subgraph))
    stage.roles[input] = TextRole::Cache;
  stage.tokens =
      within("the signature " + printable(key), [&] { return tokenRoom(model, stage.entry, stage.roles); }).value_or(1);
  return stage;
}

void Decoder::reset() {
  position_ = 0;
  caches_.clear();
}

void Decoder::invoke(const Stage& stage, std::span<const int32_t> tokens) {
  require(position_ + stage.tokens <= room_, "the model's cache is full with {} tokens", room_);
  std::vector<ArrayPtr> inputs = textInputs(machine_.model(), stage.entry, stage.roles, tokens, position_);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]) continue;
    const Port& port = stage.entry.inputs[i];
    inputs[i] = std::move(caches_[port.name()]);
    if (inputs[i]) continue;
    // Most texts fill a small part of the cache.
    Array empty = Array::zeros(machine_.model()[port.tensor].arrayType());
    os::releaseZeroPages(empty.writableBytes(), empty.bytes().size());
    inputs[i] = share(std::move(empty));
  }
  if (onInvoke) onInvoke(stage.entry.subgraph, inputs);
  machine_.start(stage.entry.subgraph, inputs);
  // With no other holder, the machine can write into the caches.
  inputs.clear();
  machine_.run();
  for (size_t i = 0; i < stage.entry.outputs.size(); ++i)
    if (const auto cache = caches_.find(stage.entry.outputs[i].name()); cache != caches_.end())
      cache->second = machine_.state().outputs[i];
  position_ += static_cast<int32_t>(tokens.size());
}

void Decoder::prefill(std::span<const int32_t> tokens, const Progress& progress) {
  // A prefill costs as much as about an eighth of its tokens do one by one.
  constexpr int32_t speedUp = 8;
  require(position_ + std::ssize(tokens) < room_, "{} do not fit the model's cache of {}",
          counted(position_ + tokens.size() + 1, "token"), room_);
  while (!tokens.empty()) {
    progress.throwIfCancelled();
    const Stage* chosen = &decode_;
    for (const Stage& stage : prefills_)
      if (chosen->tokens < std::ssize(tokens) && position_ + stage.tokens <= room_ &&
          stage.tokens <= speedUp * std::ssize(tokens))
        chosen = &stage;
    const std::span part = tokens.first(std::min<size_t>(chosen->tokens, tokens.size()));
    invoke(*chosen, part);
    tokens = tokens.subspan(part.size());
  }
}

Array Decoder::step(int32_t token) {
  invoke(decode_, std::array{token});
  const ArrayPtr& scores = machine_.state().outputs[logits_];
  return scores->type() == ElementType::Float32
             ? *scores
             : RealValues(machine_.model(), decode_.entry.outputs[logits_].tensor, *scores).toFloat32();
}

}  // namespace flatlens
