#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/bytes.h"

namespace flatlens {

using Tokens = std::vector<int32_t>;

/// Turns text into a model's tokens and back. Threads can share one.
class Tokenizer {
 public:
  virtual ~Tokenizer() = default;

  /// With `framed`, also the tokens that the tokenizer puts around any text, such as [CLS] and [SEP].
  virtual Tokens encode(std::string_view text, bool framed) const = 0;
  /// The bytes may end within a character. An unknown id gives nothing.
  virtual std::string decode(std::span<const int32_t> tokens) const = 0;
  virtual std::optional<int32_t> find(std::string_view token) const = 0;
  /// As the vocabulary spells it.
  virtual std::string spelling(int32_t token) const = 0;
  virtual int32_t size() const = 0;
};

using TokenizerPtr = std::shared_ptr<const Tokenizer>;

/// Hugging Face's tokenizer.json, with WordPiece or BPE. Fails on a step that flatlens does not know.
TokenizerPtr parseTokenizerJson(std::string_view text);
TokenizerPtr parseSentencePiece(const Bytes& content);
/// BERT's vocab.txt, which does not say whether case matters; it does if the list has words with capitals.
TokenizerPtr parseWordList(std::string_view text);

}  // namespace flatlens
