#pragma once

#include "core/formats/container.h"

// What a .litertlm file holds beside its model, and writing one.
namespace flatlens {

/// A token by its text, or else by its ids.
struct NamedTokens {
  std::string text;
  std::vector<int32_t> ids;
};

/// What the metadata section of a .litertlm file says.
struct LanguageMetadata {
  std::optional<NamedTokens> start;
  std::vector<NamedTokens> stops;
  std::string chatTemplate;               ///< in Jinja
  std::string beforePrompt, afterPrompt;  ///< in its place, in older files
};

LanguageMetadata parseLanguageMetadata(const Bytes& section);
/// All other fields keep their bytes.
Bytes withChatTemplate(const Bytes& section, std::string_view chatTemplate);

/// A tokenizer.json is stored as its length and a zlib stream.
Bytes unpackTokenizerJson(const Bytes& section);
Bytes packTokenizerJson(const Bytes& json);

/// The file as consecutive pieces, with new content for the section of that name, and with `type` as its kind.
std::vector<Bytes> withSectionReplaced(const Bytes& file, std::string_view name, const std::vector<Bytes>& content,
                                       std::optional<uint8_t> type = {});
/// These two do so for the one such section.
Bytes withTokenizer(const Bytes& file, const Bytes& tokenizer);
Bytes withTemplate(const Bytes& file, std::string_view chatTemplate);
/// Null when the bundle has no member with that ending.
const Member* memberEndingIn(const Container& bundle, std::string_view ending);

}  // namespace flatlens
