#include <future>

#include "app/cli/command.h"
#include "app/cli/output.h"
#include "app/cli/target_argument.h"
#include "core/base/text.h"
#include "core/samples/sample_runs.h"
#include "core/tools/generate/generation.h"

namespace flatlens::cli {
namespace {

struct GenerateOptions {
  std::string model, tokenizer, target = "reference";
  GenerationRequest request;
  std::optional<int64_t> threads;
  int64_t rivals = 0;
  bool json = false;
};

Json generationJson(const Generation& result, bool hasRivals) {
  Json json{{"prompt_tokens", result.prompt},           {"tokens", Json::array()},    {"text", result.text()},
            {"prefill_ms", result.prefillMilliseconds}, {"decode_ms", Json::array()}, {"end", result.end}};
  for (const GeneratedToken& token : result.tokens) {
    json["tokens"].push_back(token.token);
    json["decode_ms"].push_back(token.milliseconds);
    if (!hasRivals) continue;
    Json& rivals = json["rivals"].emplace_back(Json::array());
    for (const Rival& rival : token.rivals)
      rivals.push_back({{"token", rival.token}, {"probability", rival.probability}});
  }
  return json;
}

ExitStatus generateText(GenerateOptions options) {
  require(options.request.mostTokens >= 1 && options.rivals >= 0, "--tokens takes 1 or more, and --rivals 0 or more");
  require(options.threads.value_or(1) >= 1 && options.threads.value_or(1) <= 256, "--threads takes 1 to 256");
  options.request.rivals = options.rivals;
  const ModelFile file = openModelFile(options.model);
  // Reading a tokenizer takes as long as checking the model does. Only this thread's heap gives back all it then frees.
  auto checking = std::async([&] { return std::make_shared<const Program>(file.model, targetNamed(options.target)); });
  std::packaged_task<LanguagePtr()> opening([&] { return openLanguage(file, options.tokenizer); });
  opening();
  Decoder decoder(checking.get(), {.threads = static_cast<int>(options.threads.value_or(usableCores()))});
  const LanguagePtr language = opening.get_future().get();
  if (!options.request.isRaw && !language->hasTemplate())
    printMessage("there is no chat template, so the prompt goes in as it is");
  const Generation result = generate(decoder, *language, options.request, [&](const GeneratedToken& token) {
    if (options.json) return;
    std::vector<std::string> rivals;
    rivals.reserve(token.rivals.size());
    for (const Rival& rival : token.rivals)
      rivals.push_back(fmt::format("'{}' {:.1f}%", printable(language->label(rival.token)), 100 * rival.probability));
    fmt::print("{}", rivals.empty() ? printableLines(token.text) : fmt::format("{}\n", fmt::join(rivals, "  ")));
    std::fflush(stdout);
  });
  if (options.json)
    printJson(generationJson(result, options.rivals > 0));
  else
    fmt::print("\n");
  if (result.end == "cache") printMessage(fmt::format("the model's cache is full with {} tokens", decoder.room()));
  return ExitStatus::Fine;
}

}  // namespace

Command generateCommand() {
  const auto options = std::make_shared<GenerateOptions>();
  return {
      "generate",
      "Have a language model answer a prompt, always taking the likeliest token",
      {{"MODEL", &options->model, "FILE", "A .litertlm file, or a model with the signatures prefill and decode", true},
       {"--prompt", &options->request.prompt, "TEXT", "The user's turn of a chat", true},
       {"--tokenizer", &options->tokenizer, "FILE",
        "A tokenizer.json, its folder, or a SentencePiece model; by default the bundle's"},
       {"--tokens", &options->request.mostTokens, "N", "The most to generate; default 128"},
       {"--raw", &options->request.isRaw, "", "Leave out the chat template"},
       {"--rivals", &options->rivals, "N", "Show the N likeliest tokens of each step"},
       {"--target", &options->target, "NAME", targetHelp("Whose arithmetic to follow")},
       {"--threads", &options->threads, "N", "By default all cores"},
       {"--json", &options->json, "", "Print JSON"}},
      [options] { return generateText(*options); }};
}

}  // namespace flatlens::cli
