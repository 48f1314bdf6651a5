#include "app/cli/text_diff.h"

#include "app/cli/status_line.h"
#include "core/base/text.h"
#include "core/tools/generate/generation.h"
#include "core/tools/generate/text_comparison.h"

namespace flatlens::cli {

TextDiff diffOnText(const Comparison& comparison, const RunArguments& arguments, const ErrorLimits& limits) {
  constexpr int64_t answerTokens = 64;
  const SampleRequest request = arguments.sampleRequest(Splitting::Samples);
  const Language& language = *request.inputs.options.language;
  const auto decoderOf = [&](Side side) {
    return Decoder(std::make_shared<const Program>(comparison.sides[side].model, *arguments.runOptions(side).target),
                   arguments.optionsForOneRun(side));
  };
  Decoder a = decoderOf(SideA), b = decoderOf(SideB);
  const bool isPrompt = request.inputs.files.empty();
  const Generation answer =
      isPrompt ? generate(a, language, {request.inputs.text.value_or(""), false, answerTokens}) : Generation();
  const Tokens tokens = isPrompt ? answer.before(answer.tokens.size()) : tokensOfSamples(request);
  const TextComparison result =
      compareOnText(a, b, tokens, isPrompt ? answer.prompt.size() - 1 : 0, StatusLine().progress("comparing"));

  const auto finite = [](double sqnr) { return std::clamp(sqnr, -999.0, 999.0); };
  TextDiff diff{{{"tokens", result.positions},
                 {"perplexity", result.perplexities},
                 {"kl_divergence", result.divergence},
                 {"agreement", result.agreement},
                 {"logits_sqnr_db", finite(result.logits.sqnr())},
                 {"first_parting", nullptr},
                 {"blocks", Json::array()}}};
  diff.isWithinLimits = result.logits.sqnr() >= limits.leastSqnr.value_or(-INFINITY) &&
                        result.logits.largest <= limits.largestError.value_or(INFINITY);
  diff.text = fmt::format(
      "\nOn {} of {}:\n  Perplexity       {:.3f} and {:.3f}\n  KL divergence    {:.4f}\n  Same next token  {:.1f}%\n  "
      "Logits           {}\n",
      counted(result.positions, "token"), isPrompt ? "A's answer" : "the text", result.perplexities[0],
      result.perplexities[1], result.divergence, 100 * result.agreement, result.logits.text());
  if (const auto& parting = result.parting) {
    diff.json["first_parting"] = {
        {"position", parting->position}, {"a", parting->tokens[0]}, {"b", parting->tokens[1]}};
    diff.text +=
        fmt::format("  They first part at token {}: A says '{}' and B '{}'\n", parting->position,
                    printable(language.label(parting->tokens[0])), printable(language.label(parting->tokens[1])));
  }
  for (const TextComparison::Block& block : result.blocks)
    diff.json["blocks"].push_back(
        {{"block", block.number}, {"sqnr_db", finite(block.sqnr)}, {"added_noise", block.addedNoise}});
  if (!result.blocks.empty())
    diff.text += fmt::format("  The error grows most in block {}, to {:.1f} dB\n", result.blocks[0].number,
                             result.blocks[0].sqnr);
  return diff;
}

}  // namespace flatlens::cli
