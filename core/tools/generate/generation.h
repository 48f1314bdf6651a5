#pragma once

#include "core/samples/decoder.h"

namespace flatlens {

struct Rival {
  int32_t token;
  double probability;
};

struct GeneratedToken {
  int32_t token = 0;
  std::string text;           ///< what it adds; empty within a character, and for what ends the answer
  std::vector<Rival> rivals;  ///< the likeliest, itself first
  double milliseconds = 0;
};

struct Generation {
  Tokens prompt;
  std::vector<GeneratedToken> tokens;
  double prefillMilliseconds = 0;
  std::string_view end;  ///< "stop", "length" or "cache"

  std::string text() const;
  /// The prompt and the tokens before that one.
  Tokens before(size_t token) const;
};

struct GenerationRequest {
  std::string prompt;
  bool isRaw = false;
  int64_t mostTokens = 128;
  size_t rivals = 0;
};

/// Greedy. Each token goes to `onToken` as soon as it is there.
Generation generate(Decoder& decoder, const Language& language, const GenerationRequest& request,
                    const std::function<void(const GeneratedToken&)>& onToken = {}, const Progress& progress = {});

/// The natural logarithms of the probabilities that the scores stand for.
std::vector<double> logProbabilities(std::span<const float> scores);
std::vector<Rival> likeliestTokens(std::span<const float> scores, size_t count);

/// The decoding step that follows those tokens.
struct DecodingStep {
  std::vector<ArrayPtr> inputs;
  /// For each softmax in order, the weights that each head gives each of those tokens, as [heads, tokens].
  std::vector<Array> attention;
};
DecodingStep replayStep(Decoder& decoder, const Generation& generation, size_t token, const Progress& progress = {});

}  // namespace flatlens
