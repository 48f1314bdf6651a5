#include "core/tools/edit/sample_words.h"

#include "core/base/text.h"
#include "core/samples/front_end.h"
#include "core/text/language.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {

std::vector<std::string> sampleWords(const SampleRequest& request) {
  std::vector<std::string> words;
  const auto add = [&](const char* flag, const auto& value) {
    words.insert(words.end(), {flag, fmt::to_string(value)});
  };
  const ValueFileOptions& options = request.inputs.options;
  for (const std::string& file : request.inputs.files) add("--input", file);
  if (request.inputs.randomSeed) add("--random", *request.inputs.randomSeed);
  if (const std::optional<Normalization>& range = options.picture.normalization) {
    add("--mean", fmt::join(range->mean, ","));
    add("--std", fmt::join(range->deviation, ","));
  }
  if (options.picture.channelOrder != ChannelOrder::FromShape)
    add("--layout", options.picture.channelOrder == ChannelOrder::First ? "nchw" : "nhwc");
  if (options.sampleRate) add("--sample-rate", *options.sampleRate);
  if (options.frontEnd) {
    add("--front-end", options.frontEnd->name);
    add("--stride", options.frontEnd->stride);
  }
  if (options.language) add("--tokenizer", options.language->path);
  if (request.inputs.text) add("--text", *request.inputs.text);
  if (request.hop) add("--hop", *request.hop);
  for (const auto& [flag, isSet] : {std::pair("--bgr", options.picture.bgr),
                                    {"--stored", options.textIsStored},
                                    {"--stream", request.splitting == Splitting::Stream}})
    if (isSet) words.emplace_back(flag);
  return words;
}

SampleRequest requestedSamples(const Editing& e) {
  const auto number = [&](std::string_view flag) {
    return e.has(flag) ? std::optional(parseInteger(*e.option(flag))) : std::nullopt;
  };
  SampleRequest request{
      {.randomSeed = number("--random")}, e.has("--stream") ? Splitting::Stream : Splitting::Samples, number("--hop")};
  for (const size_t file : e.flagged("--input")) request.inputs.files.push_back(e.text(file));
  ValueFileOptions& options = request.inputs.options;
  options.picture = {parseNormalization(e.option("--mean").value_or(""), e.option("--std").value_or("")),
                     "--mean and --std", ChannelOrder::FromShape, e.has("--bgr")};
  if (e.has("--layout"))
    options.picture.channelOrder = e.option("--layout") == "nchw" ? ChannelOrder::First : ChannelOrder::Last;
  if (e.has("--sample-rate")) options.sampleRate = toDimension(*number("--sample-rate"));
  if (e.has("--front-end"))
    options.frontEnd = openFrontEnd(*e.option("--front-end"), options.sampleRate, number("--stride"));
  if (e.has("--tokenizer") || e.has("--text"))
    options.language = openLanguage({std::make_shared<const Model>(e.before)}, e.option("--tokenizer").value_or(""));
  request.inputs.text = e.option("--text");
  options.textIsStored = e.has("--stored");
  return request;
}

}  // namespace flatlens
