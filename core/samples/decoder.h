#pragma once

#include "core/base/progress.h"
#include "core/runtime/machine.h"
#include "core/samples/sample_set.h"
#include "core/samples/text_inputs.h"
#include "core/text/language.h"

namespace flatlens {

/// Whether it has a signature "decode" that hands a cache to itself.
bool isDecoder(const Model& model);
/// How many tokens such a model's cache holds.
int32_t cacheLength(const Model& model);

/// All the text of the samples, as one run of tokens.
Tokens tokensOfSamples(const SampleRequest& request);

/// Feeds tokens to a language model through its signatures "prefill…" and "decode", and carries the cache.
class Decoder {
 public:
  Decoder(ProgramPtr program, const RunOptions& options);

  /// Told of each invocation before it runs. A cache that it keeps is no longer updated in place.
  std::function<void(SubgraphId entry, const std::vector<ArrayPtr>& inputs)> onInvoke;

  Machine& machine() { return machine_; }
  int32_t position() const { return position_; }
  /// How many tokens the cache holds.
  int32_t room() const { return room_; }
  void reset();
  /// By the cheapest signatures that fit.
  void prefill(std::span<const int32_t> tokens, const Progress& progress = {});
  /// Takes one token, and gives the scores of the next as FLOAT32.
  Array step(int32_t token);
  /// By name.
  const std::map<std::string, ArrayPtr>& caches() const { return caches_; }

 private:
  struct Stage {
    EntryPoint entry;
    std::vector<TextRole> roles;
    int32_t tokens = 0;
  };

  Stage stageOf(const std::string& key) const;
  void invoke(const Stage& stage, std::span<const int32_t> tokens);

  Machine machine_;
  Stage decode_;
  std::vector<Stage> prefills_;  ///< the shortest first
  size_t logits_ = 0;
  std::map<std::string, ArrayPtr> caches_;
  int32_t position_ = 0;
  int32_t room_ = 0;
};

}  // namespace flatlens
