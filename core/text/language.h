#pragma once

#include "core/formats/model_file.h"
#include "core/text/tokenizer.h"

namespace flatlens {

/// What goes with a model of text.
struct Language {
  TokenizerPtr tokenizer;
  std::string path;  ///< that opens it again
  std::string chatTemplate;
  std::string beforePrompt, afterPrompt;  ///< in place of a template
  std::string startText, endText;
  Tokens start;               ///< that every prompt begins with
  std::vector<Tokens> stops;  ///< any of which ends an answer

  bool hasTemplate() const { return !chatTemplate.empty() || !beforePrompt.empty() || !afterPrompt.empty(); }
  /// As the user's first turn of a chat, or with `isRaw` or without a template as it is.
  Tokens promptTokens(std::string_view prompt, bool isRaw) const;
  /// A token as people should see it, with its spaces.
  std::string label(int32_t token) const;
};

using LanguagePtr = std::shared_ptr<const Language>;

/// `path` is a tokenizer, a folder with one or a bundle. Without it, the model's bundle or packed files must have one.
/// A chat template and special tokens come from the bundle, or from Hugging Face's files beside the tokenizer.
LanguagePtr openLanguage(const ModelFile& model, const std::string& path);
/// Whether that works without a path.
bool bringsTokenizer(const ModelFile& model);
/// Told by the content.
TokenizerPtr parseTokenizer(const Bytes& content);
bool isSentencePiece(const Bytes& content);

}  // namespace flatlens
