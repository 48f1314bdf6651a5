#include "core/text/tokenizer_steps.h"

#include <charconv>

#include <unicode/locid.h>
#include <unicode/normalizer2.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/text/pattern.h"

namespace flatlens {
namespace {

using Words = std::vector<std::string>;
using nlohmann::json;

template <typename Value, typename Step>
Step inTurn(std::vector<Step> steps) {
  return [steps = std::move(steps)](Value value) {
    for (const Step& step : steps) value = step(std::move(value));
    return value;
  };
}

template <typename Value, typename Step>
Step sequenceFrom(const json& list, Step (*from)(const json&)) {
  std::vector<Step> steps;
  for (const json& each : list) steps.push_back(from(each));
  return inTurn<Value>(std::move(steps));
}

Pattern patternFrom(const json& description) {
  const json& pattern = description.at("pattern");
  return Pattern(pattern.begin().value().get<std::string>(), pattern.contains("String"));
}

TextStep replacing(const Pattern& pattern, const std::string& by) {
  return [=](const std::string& text) { return pattern.replaced(text, by); };
}

TextStep normalForm(const std::string& form) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = icu::Normalizer2::getInstance(
      nullptr, form.size() == 4 ? "nfkc" : "nfc", form.back() == 'C' ? UNORM2_COMPOSE : UNORM2_DECOMPOSE, status);
  require(U_SUCCESS(status), "Unicode's {} is not at hand", form);
  return [normalizer](const std::string& text) {
    UErrorCode ignored = U_ZERO_ERROR;
    std::string result;
    return normalizer->normalize(icu::UnicodeString::fromUTF8(text), ignored).toUTF8String(result);
  };
}

/// Each by itself, so that a final sigma is a sigma like any other.
std::string lowerCharacters(const std::string& text) {
  std::string result;
  for (const std::string_view character : charactersOf(text))
    icu::UnicodeString::fromUTF8(character).toLower(icu::Locale::getRoot()).toUTF8String(result);
  return result;
}

TextStep bertNormalizer(const json& description) {
  std::vector<TextStep> steps;
  if (description.at("clean_text"))
    steps = {replacing(Pattern(R"(\x{FFFD}|(?![\t\n\r])[\p{Cc}\p{Cf}\p{Co}])"), ""), replacing(Pattern(R"(\s)"), " ")};
  if (description.at("handle_chinese_chars"))
    steps.emplace_back(
        [ideograph = Pattern(
             R"([\x{4E00}-\x{9FFF}\x{3400}-\x{4DBF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2B81F}\x{2B920}-\x{2CEAF}\x{F900}-\x{FAFF}\x{2F800}-\x{2FA1F}])")](
            const std::string& text) {
          std::string spaced;
          for (const auto& [piece, isMatch] : ideograph.cut(text))
            spaced += isMatch ? fmt::format(" {} ", piece) : std::string(piece);
          return spaced;
        });
  if (description.at("strip_accents").is_null() ? description.at("lowercase") : description.at("strip_accents"))
    steps.insert(steps.end(), {normalForm("NFD"), replacing(Pattern(R"(\p{Mn})"), "")});
  if (description.at("lowercase")) steps.emplace_back(lowerCharacters);
  return inTurn<std::string>(steps);
}

WordStep splitting(const Pattern& pattern, const std::string& behaviour, bool inverts = false) {
  require(std::set<std::string>{"Removed", "Isolated", "Contiguous", "MergedWithPrevious", "MergedWithNext"}.contains(
              behaviour),
          "it splits by '{}', which flatlens does not know", printable(behaviour));
  return [=](const Words& words) {
    Words result;
    for (const std::string& word : words)
      for (std::optional<bool> lastMatched; const auto& [piece, isMatch] : pattern.cut(word)) {
        const bool matches = isMatch != inverts;
        const bool joins =
            behaviour == "Contiguous"
                ? lastMatched == matches
                : behaviour == (matches ? "MergedWithPrevious" : "MergedWithNext") && lastMatched == !matches;
        if (joins)
          result.back() += piece;
        else if (!matches || behaviour != "Removed")
          result.emplace_back(piece);
        lastMatched = matches;
      }
    return result;
  };
}

WordStep eachWord(const TextStep& step) {
  return [step](Words words) {
    std::ranges::transform(words, words.begin(), step);
    return words;
  };
}

/// Byte-level BPE spells each byte as a visible character: itself if it is one, or else the next from U+0100 on.
const std::array<std::string, 256>& byteSpellings() {
  static const auto spellings = [] {
    std::array<std::string, 256> table;
    for (UChar32 byte = 0, next = 256; byte < 256; ++byte)
      icu::UnicodeString(byte > ' ' && (byte < 0x7F || byte > 0xA0) && byte != 0xAD ? byte : next++)
          .toUTF8String(table[byte]);
    return table;
  }();
  return spellings;
}

std::string spelledBytes(const std::string& word) {
  std::string spelled;
  for (const char byte : word) spelled += byteSpellings()[static_cast<uint8_t>(byte)];
  return spelled;
}

/// An added token is plain text.
std::string bytesSpelledBy(const std::string& token) {
  std::string bytes;
  for (const std::string_view character : charactersOf(token)) {
    const auto* found = std::ranges::find(byteSpellings(), character);
    if (found == byteSpellings().end()) return token;
    bytes += static_cast<char>(found - byteSpellings().begin());
  }
  return bytes;
}

TextStep startingWith(const std::string& prefix) {
  return [prefix](const std::string& word) { return word.starts_with(prefix) ? word : prefix + word; };
}

std::string prependScheme(const json& description) {
  return description.value("prepend_scheme", description.value("add_prefix_space", true) ? "always" : "never");
}

/// An empty first word says that the words do not begin the text.
WordStep metaspace(const json& description) {
  const std::string mark = description.at("replacement"), scheme = prependScheme(description);
  std::vector steps{eachWord(replacing(Pattern(" ", true), mark))};
  steps.emplace_back([=](Words words) {
    for (size_t i = 0; i < words.size(); ++i)
      if (!words[i].empty() && (scheme == "always" || (scheme == "first" && i == 0)))
        words[i] = startingWith(mark)(words[i]);
    return words;
  });
  if (description.value("split", true)) steps.push_back(splitting(Pattern(mark, true), "MergedWithNext"));
  return inTurn<Words>(steps);
}

WordStep strippingFirstSpace() {
  return [](Words tokens) {
    if (!tokens.empty() && tokens[0].starts_with(' ')) tokens[0].erase(0, 1);
    return tokens;
  };
}

}  // namespace

std::vector<std::string_view> charactersOf(std::string_view text) {
  std::vector<std::string_view> characters;
  for (size_t start = 0, end = 1; start < text.size(); ++end)
    if (end == text.size() || !U8_IS_TRAIL(text[end]))
      characters.push_back(text.substr(start, end - start)), start = end;
  return characters;
}

TextStep normalizerFrom(const json& description) {
  if (description.is_null()) return std::identity();
  const std::string type = description.at("type");
  if (type == "Sequence") return sequenceFrom<std::string>(description.at("normalizers"), normalizerFrom);
  if (type == "NFC" || type == "NFD" || type == "NFKC" || type == "NFKD") return normalForm(type);
  if (type == "BertNormalizer") return bertNormalizer(description);
  if (type == "Lowercase") return lowerCharacters;
  if (type == "StripAccents") return replacing(Pattern(R"(\p{M})"), "");
  if (type == "Replace") return replacing(patternFrom(description), description.at("content"));
  if (type == "Prepend")
    return [prefix = description.at("prepend").get<std::string>()](const std::string& text) {
      return text.empty() ? text : prefix + text;
    };
  require(type == "Strip", "its normalizer {} is not one that flatlens knows", printable(type));
  return replacing(Pattern(fmt::format("{}|{}", description.at("strip_left") ? R"(\A\s+)" : "",
                                       description.at("strip_right") ? R"(\s+\z)" : "")),
                   "");
}

WordStep splitterFrom(const json& description) {
  if (description.is_null()) return std::identity();
  const std::string type = description.at("type");
  const Pattern space(R"(\s+)"), punctuation(R"([!-/:-@\[-`{-~\p{P}])");
  if (type == "Sequence") return sequenceFrom<Words>(description.at("pretokenizers"), splitterFrom);
  if (type == "Split")
    return splitting(patternFrom(description), description.at("behavior"), description.value("invert", false));
  if (type == "Digits")
    return splitting(Pattern(R"(\p{N})"), description.at("individual_digits") ? "Isolated" : "Contiguous");
  if (type == "Punctuation") return splitting(punctuation, description.value("behavior", "Isolated"));
  if (type == "WhitespaceSplit") return splitting(space, "Removed");
  if (type == "Whitespace") return splitting(Pattern(R"([\w\p{M}]+|[^\w\p{M}\s]+)"), "Removed", true);
  if (type == "BertPreTokenizer")
    return inTurn<Words>(std::vector{splitting(space, "Removed"), splitting(punctuation, "Isolated")});
  if (type == "Metaspace") return metaspace(description);
  require(type == "ByteLevel", "its pre-tokenizer {} is not one that flatlens knows", printable(type));
  std::vector<WordStep> steps;
  if (description.at("add_prefix_space"))
    steps.push_back(eachWord([](const std::string& word) { return word.empty() ? word : startingWith(" ")(word); }));
  if (description.value("use_regex", true))
    steps.push_back(
        splitting(Pattern(R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)"), "Isolated"));
  steps.push_back(eachWord(spelledBytes));
  return inTurn<Words>(steps);
}

WordStep decoderFrom(const json& description) {
  const std::string type = description.is_null() ? "WordPiece" : description.at("type").get<std::string>();
  if (type == "Sequence") return sequenceFrom<Words>(description.at("decoders"), decoderFrom);
  if (type == "ByteLevel") return eachWord(bytesSpelledBy);
  if (type == "Replace") return eachWord(replacing(patternFrom(description), description.at("content")));
  if (type == "Fuse") return std::identity();
  if (type == "Strip") return description.at("start") > 0 ? strippingFirstSpace() : std::identity();
  if (type == "ByteFallback")
    return eachWord([](const std::string& token) {
      uint8_t byte = 0;
      const bool isByte = token.size() == 6 && token.starts_with("<0x") &&
                          std::from_chars(&token[3], &token[5], byte, 16).ptr == &token[5];
      return isByte ? std::string(1, static_cast<char>(byte)) : token;
    });
  if (type == "Metaspace")
    return inTurn<Words>(
        std::vector{eachWord(replacing(Pattern(description.at("replacement").get<std::string>(), true), " ")),
                    prependScheme(description) == "never" ? std::identity() : strippingFirstSpace()});
  require(type == "WordPiece", "its decoder {} is not one that flatlens knows", printable(type));
  const std::string prefix = description.is_null() ? "##" : description.at("prefix").get<std::string>();
  return inTurn<Words>(std::vector{eachWord([prefix](const std::string& token) {
                                     return token.starts_with(prefix) ? token.substr(prefix.size()) : ' ' + token;
                                   }),
                                   strippingFirstSpace()});
}

}  // namespace flatlens
