#include "core/tools/generate/text_comparison.h"

#include "core/base/text.h"
#include "core/tools/generate/generation.h"

namespace flatlens {
namespace {

/// Caches are numbered by their block, and hold what that block was given.
void addCacheErrors(std::map<int, OutputDistance>& errors, const Decoder& a, const Decoder& b) {
  for (size_t count = 0; const auto& [name, cache] : a.caches()) {
    const std::string number = name.substr(name.find_last_not_of("0123456789") + 1);
    if (!number.empty() && number.size() < 6 && b.caches().contains(name) && isFloat(cache->type()) &&
        b.caches().at(name)->shape() == cache->shape())
      errors[static_cast<int>(parseInteger(number))].add(count++ >= a.caches().size() / 2, *cache,
                                                         *b.caches().at(name));
  }
}

}  // namespace

TextComparison compareOnText(Decoder& a, Decoder& b, std::span<const int32_t> tokens, size_t unscored,
                             const Progress& progress) {
  require(tokens.size() > unscored + 1, "the text has too few tokens");
  TextComparison result;
  std::map<int, OutputDistance> errors;
  const std::array decoders{&a, &b};
  for (Decoder* decoder : decoders) {
    decoder->reset();
    decoder->prefill(tokens.first(unscored), progress);
  }
  for (size_t i = unscored; i + 1 < tokens.size(); ++i) {
    progress.report(static_cast<double>(i) / tokens.size());
    if (a.position() == std::min(a.room(), b.room())) {
      addCacheErrors(errors, a, b);
      std::ranges::for_each(decoders, &Decoder::reset);
    }
    const std::array scores{a.step(tokens[i]), b.step(tokens[i])};
    require(scores[0].size() == scores[1].size() && tokens[i + 1] < scores[0].size(),
            "the two models and the tokenizer have not one vocabulary");
    result.logits.add(0, scores[0], scores[1]);
    const std::array logarithms{logProbabilities(scores[0].values<float>()),
                                logProbabilities(scores[1].values<float>())};
    std::array<int32_t, 2> choices{};
    for (const size_t side : {0, 1}) {
      result.perplexities[side] -= logarithms[side][tokens[i + 1]];
      choices[side] = static_cast<int32_t>(std::ranges::max_element(logarithms[side]) - logarithms[side].begin());
    }
    for (size_t token = 0; token < logarithms[0].size(); ++token)
      if (const double share = std::exp(logarithms[0][token]); share > 0)
        result.divergence += share * (logarithms[0][token] - logarithms[1][token]);
    result.agreement += choices[0] == choices[1];
    if (choices[0] != choices[1] && !result.parting) result.parting = {result.positions, choices};
    ++result.positions;
  }
  for (double& perplexity : result.perplexities) perplexity = std::exp(perplexity / result.positions);
  result.divergence /= result.positions;
  result.agreement /= result.positions;
  addCacheErrors(errors, a, b);
  for (const auto& [number, error] : errors)
    if (errors.contains(number - 1) && !error.isExact())
      result.blocks.push_back({number - 1, error.sqnr(), error.noise() - errors.at(number - 1).noise()});
  std::ranges::stable_sort(result.blocks, std::greater(), &TextComparison::Block::addedNoise);
  return result;
}

}  // namespace flatlens
