#include "core/text/language.h"

#include <filesystem>

#include "core/base/files.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/formats/bundle/bundle.h"
#include "core/formats/bundle/language_bundle.h"
#include "core/text/jinja/jinja.h"

namespace flatlens {
namespace {

constexpr std::array<std::string_view, 7> tokenizerEndings{
    "tokenizer.json", ".tokenizer.zlib", ".spiece", "TOKENIZER_MODEL", "tokenizer.model", "spiece.model", "vocab.txt"};

std::optional<Member> tokenizerIn(const Container& bundle) {
  for (const std::string_view ending : tokenizerEndings)
    if (const Member* member = memberEndingIn(bundle, ending)) return *member;
  return std::nullopt;
}

std::optional<Member> ownTokenizer(const ModelFile& model) {
  const std::optional<Member> inBundle = tokenizerIn(sourceOf(model).container);
  return inBundle ? inBundle : tokenizerIn(packedFilesOf(*model.model));
}

void takeTokenizer(Language& language, const Member& member) {
  language.tokenizer = within(printable(member.name), [&] {
    return parseTokenizer(member.name.ends_with(".zlib") ? unpackTokenizerJson(member.read()) : member.read());
  });
}

Tokens tokensOf(const Tokenizer& tokenizer, const NamedTokens& named) {
  if (named.text.empty()) return named.ids;
  const std::optional<int32_t> id = tokenizer.find(named.text);
  return id ? Tokens{*id} : tokenizer.encode(named.text, false);
}

void takeMetadata(Language& language, const Container& bundle) {
  const Member* section = bundle.packaging == Packaging::LiteRtLm ? memberEndingIn(bundle, ".metadata") : nullptr;
  if (!section) return;
  const LanguageMetadata metadata = parseLanguageMetadata(section->read());
  language.chatTemplate = metadata.chatTemplate;
  language.beforePrompt = metadata.beforePrompt;
  language.afterPrompt = metadata.afterPrompt;
  if (metadata.start) language.start = tokensOf(*language.tokenizer, *metadata.start);
  for (const NamedTokens& stop : metadata.stops) language.stops.push_back(tokensOf(*language.tokenizer, stop));
}

void takeConfiguration(Language& language, const std::filesystem::path& folder) {
  const auto parsed = [&](const char* name) {
    const std::optional<Bytes> content = readIfPresent((folder / name).generic_string());
    jinja::Value value = content ? jinja::Value::parse(decodeText(*content), nullptr, false) : jinja::Value::object();
    require(value.is_object(), "{} is damaged", (folder / name).string());
    return value;
  };
  jinja::Value config = parsed("tokenizer_config.json"), generation = parsed("generation_config.json");
  const auto textIn = [&](const char* key) {
    const jinja::Value& value = config[key].is_object() ? config[key]["content"] : config[key];
    return value.is_string() ? value.get<std::string>() : "";
  };
  language.startText = textIn("bos_token");
  language.endText = textIn("eos_token");
  if (const std::optional<Bytes> own = readIfPresent((folder / "chat_template.jinja").generic_string());
      own || !textIn("chat_template").empty())
    language.chatTemplate = own ? decodeText(*own) : textIn("chat_template");
  if (const std::optional<int32_t> end = language.tokenizer->find(language.endText)) language.stops.push_back({*end});
  for (const jinja::Value& id : generation["eos_token_id"])
    if (id.is_number_integer()) language.stops.push_back({id.get<int32_t>()});
}

}  // namespace

/// Such a model begins with its first piece, which begins with its text. Both are field 1.
bool isSentencePiece(const Bytes& content) {
  return content.size() > 3 && content.data()[0] == 0x0A && content.data()[2] == 0x0A;
}

TokenizerPtr parseTokenizer(const Bytes& content) {
  if (isSentencePiece(content)) return parseSentencePiece(content);
  const std::string text = decodeText(content);
  if (!trimmed(text).starts_with('{')) return parseWordList(text);
  TokenizerPtr tokenizer = parseTokenizerJson(text);
  // The parsed JSON took several times the memory of what is kept.
  os::releaseFreeMemory();
  return tokenizer;
}

bool bringsTokenizer(const ModelFile& model) { return ownTokenizer(model).has_value(); }

LanguagePtr openLanguage(const ModelFile& model, const std::string& path) {
  const auto language = std::make_shared<Language>();
  std::filesystem::path file = path;
  for (const std::string_view name : tokenizerEndings)
    if (std::filesystem::is_directory(file) && std::filesystem::exists(file / name)) file /= name;
  const Container given = packagingForName(file.generic_string()) == Packaging::LiteRtLm ||
                                  packagingForName(file.generic_string()) == Packaging::Zip
                              ? openContainer(file.generic_string())
                              : Container();
  const std::optional<Member> member =
      path.empty() ? ownTokenizer(model)
      : given.hasMembers()
          ? tokenizerIn(given)
          : Member{.name = file.generic_string(), .read = [&] { return readFile(file.generic_string()); }};
  require(member.has_value(), "there is no tokenizer in {}; give one with --tokenizer",
          path.empty() ? "the model's file" : path);
  language->path = path;
  takeTokenizer(*language, *member);
  takeMetadata(*language, given.hasMembers() ? given : sourceOf(model).container);
  if (!path.empty() && !given.hasMembers()) takeConfiguration(*language, file.parent_path());
  // Without any word on it, these are what ends a text or a turn.
  for (const char* end : {"<|im_end|>", "<|endoftext|>", "<|eot_id|>", "<|end|>", "<end_of_turn>", "<eos>", "</s>"})
    if (const std::optional<int32_t> id = language->tokenizer->find(end);
        id && language->endText.empty() && !sourceOf(model).container.hasMembers() && !given.hasMembers())
      language->stops.push_back({*id});
  std::erase_if(language->stops, std::mem_fn(&Tokens::empty));
  return language;
}

Tokens Language::promptTokens(std::string_view prompt, bool isRaw) const {
  if (isRaw || !hasTemplate()) return tokenizer->encode(prompt, true);
  const jinja::Value variables{{"messages", jinja::Value::array({{{"role", "user"}, {"content", validUtf8(prompt)}}})},
                               {"add_generation_prompt", true},
                               {"bos_token", startText},
                               {"eos_token", endText}};
  Tokens tokens = tokenizer->encode(chatTemplate.empty()
                                        ? beforePrompt + std::string(prompt) + afterPrompt
                                        : within("the chat template, which --raw leaves out",
                                                 [&] { return jinja::render(validUtf8(chatTemplate), variables); }),
                                    false);
  if (!std::ranges::equal(start, tokens | std::views::take(start.size())))
    tokens.insert(tokens.begin(), start.begin(), start.end());
  return tokens;
}

std::string Language::label(int32_t token) const {
  // Decoders drop the space before a first token.
  const std::string first = tokenizer->decode(std::array{token}),
                    text = tokenizer->decode(std::array{token, token}).substr(first.size());
  return text.empty() || validUtf8(text) != text || text.find("\uFFFD") != std::string::npos
             ? tokenizer->spelling(token)
             : text;
}

}  // namespace flatlens
