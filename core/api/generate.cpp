#include "core/api/handles.h"
#include "core/tools/generate/generation.h"

namespace flatlens::api {

Answer generate(const Model& model, std::string_view prompt, int64_t mostTokens, const std::string& tokenizer,
                bool isRaw) {
  Decoder decoder(std::make_shared<const Program>(Access::runnable(model)), {.threads = usableCores()});
  const Generation result = flatlens::generate(decoder, *openLanguage(Access::origin(model), tokenizer),
                                               {std::string(prompt), isRaw, mostTokens});
  const Tokens all = result.before(result.tokens.size());
  return {result.prompt, {all.begin() + std::ssize(result.prompt), all.end()}, result.text()};
}

}  // namespace flatlens::api
