#include "core/tools/generate/generation.h"

#include <chrono>
#include <numeric>

#include "core/base/text.h"
#include "core/ops/kernel_call.h"
#include "core/rewrite/array_parts.h"

namespace flatlens {
namespace {

double millisecondsOf(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// How many of the last tokens are one of those that end an answer.
size_t stopLength(const Language& language, const Tokens& tokens) {
  for (const Tokens& stop : language.stops)
    if (stop.size() <= tokens.size() && std::equal(stop.rbegin(), stop.rend(), tokens.rbegin()))
      // Bundles also list their stop behind each mark that might merge with it, which belongs to the answer.
      return stop.size() > 1 && std::ranges::count(language.stops, Tokens{stop.back()}) > 0 ? 1 : stop.size();
  return 0;
}

}  // namespace

std::string Generation::text() const {
  std::string all;
  for (const GeneratedToken& token : tokens) all += token.text;
  return all;
}

Tokens Generation::before(size_t token) const {
  Tokens all = prompt;
  std::ranges::transform(std::span(tokens).first(token), std::back_inserter(all), &GeneratedToken::token);
  return all;
}

std::vector<double> logProbabilities(std::span<const float> scores) {
  const double highest = std::ranges::max(scores);
  double sum = 0;
  for (const float score : scores) sum += std::exp(score - highest);
  std::vector<double> logarithms;
  std::ranges::transform(scores, std::back_inserter(logarithms),
                         [offset = highest + std::log(sum)](float score) { return score - offset; });
  return logarithms;
}

std::vector<Rival> likeliestTokens(std::span<const float> scores, size_t count) {
  const std::vector<double> logarithms = logProbabilities(scores);
  Tokens order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  const auto end = order.begin() + std::min(count, order.size());
  std::ranges::partial_sort(order, end, {}, [&](int32_t token) {
    return std::pair(std::isnan(scores[token]) ? INFINITY : -scores[token], token);
  });
  std::vector<Rival> rivals;
  std::transform(order.begin(), end, std::back_inserter(rivals), [&](int32_t token) {
    return Rival{token, std::exp(logarithms[token])};
  });
  return rivals;
}

Generation generate(Decoder& decoder, const Language& language, const GenerationRequest& request,
                    const std::function<void(const GeneratedToken&)>& onToken, const Progress& progress) {
  Generation result{.prompt = language.promptTokens(request.prompt, request.isRaw), .end = "length"};
  require(!result.prompt.empty(), "the prompt is empty");
  decoder.reset();
  result.prefillMilliseconds =
      millisecondsOf([&] { decoder.prefill(std::span(result.prompt).first(result.prompt.size() - 1), progress); });
  Tokens answer;
  // The last token of the prompt is decoded too, so that the answer keeps its first space.
  const size_t skipped = language.tokenizer->decode(std::array{result.prompt.back()}).size();
  for (size_t shown = skipped; result.end == "length" && std::ssize(answer) < request.mostTokens;) {
    progress.report(static_cast<double>(answer.size()) / request.mostTokens);
    GeneratedToken& next = result.tokens.emplace_back();
    next.milliseconds = millisecondsOf([&] {
      const Array scores = decoder.step(answer.empty() ? result.prompt.back() : answer.back());
      next.token =
          static_cast<int32_t>(std::ranges::max_element(scores.values<float>()) - scores.values<float>().begin());
      require(!std::isnan(scores.values<float>()[next.token]), "the model's scores are NaN");
      if (request.rivals > 0) next.rivals = likeliestTokens(scores.values<float>(), request.rivals);
    });
    answer.push_back(next.token);
    const size_t stop = stopLength(language, answer);
    if (stop > 0 || decoder.position() == decoder.room()) result.end = stop > 0 ? "stop" : "cache";
    Tokens spoken{result.prompt.back()};
    spoken.insert(spoken.end(), answer.begin(), answer.end() - stop);
    const std::string text = validUtf8(language.tokenizer->decode(spoken));
    const bool isLast = result.end != "length" || std::ssize(answer) == request.mostTokens;
    if (text.size() > shown && (isLast || !text.ends_with("\uFFFD")))
      next.text = text.substr(std::exchange(shown, text.size()));
    if (onToken) onToken(next);
  }
  return result;
}

DecodingStep replayStep(Decoder& decoder, const Generation& generation, size_t token, const Progress& progress) {
  const Tokens tokens = generation.before(token);
  decoder.reset();
  // In the same portions as before, since a prefill may round otherwise.
  decoder.prefill(std::span(tokens).first(generation.prompt.size() - 1), progress);
  for (size_t i = generation.prompt.size() - 1; i + 1 < tokens.size(); ++i) {
    progress.throwIfCancelled();
    decoder.step(tokens[i]);
  }
  DecodingStep step;
  decoder.onInvoke = [&](SubgraphId, const std::vector<ArrayPtr>& inputs) { step.inputs = inputs; };
  decoder.machine().setObserver([&](const KernelSetup& op, std::span<const ArrayPtr> outputs) {
    if (!op.options().is("SoftmaxOptions") || outputs[0]->type() != ElementType::Float32 ||
        outputs[0]->shape().back() != decoder.room())
      return;
    std::vector<int32_t> seen(tokens.size());
    std::iota(seen.begin(), seen.end(), 0);
    step.attention.push_back(
        takenAlong(outputs[0]->reshaped({toDimension(outputs[0]->size() / decoder.room()), decoder.room()}), 1, seen));
  });
  decoder.step(tokens.back());
  decoder.onInvoke = nullptr;
  decoder.machine().setObserver(nullptr);
  return step;
}

}  // namespace flatlens
