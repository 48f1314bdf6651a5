#include "core/base/error.h"
#include "core/base/text.h"
#include "core/text/pair_merging.h"
#include "core/text/pattern.h"
#include "core/text/tokenizer.h"
#include "core/text/tokenizer_steps.h"

namespace flatlens {
namespace {

using nlohmann::json;

struct AddedToken {
  std::string text;
  int32_t id;
  bool takesSpaceBefore, takesSpaceAfter, isNormalized;
};

class JsonTokenizer : public Tokenizer {
 public:
  explicit JsonTokenizer(const json& file)
      : normalize_(normalizerFrom(file.value("normalizer", json()))),
        split_(splitterFrom(file.value("pre_tokenizer", json()))),
        join_(decoderFrom(file.value("decoder", json()))) {
    const json& model = file.at("model");
    require(model.at("vocab").is_object() && (model.contains("merges") || model.contains("max_input_chars_per_word")),
            "its model is neither WordPiece nor BPE; for a Unigram one, give its SentencePiece file");
    entries_.reserve(model["vocab"].size() + file.value("added_tokens", json()).size());
    for (const auto& [token, id] : model["vocab"].items()) add(token, id);  // in the order of their texts
    readModel(model);
    for (const json& token : file.value("added_tokens", json())) {
      require(!token.value("single_word", false) && !token.at("content").get<std::string>().empty(),
              "flatlens knows no added token that must be a whole word");
      const bool isNormalized = token.value("normalized", false);
      added_.push_back({isNormalized ? normalize_(token["content"]) : token["content"].get<std::string>(),
                        token.at("id"), token.value("lstrip", false), token.value("rstrip", false), isNormalized});
      add(token["content"], token["id"]);
    }
    // Of two entries with one text, the later holds.
    std::ranges::sort(entries_, {},
                      [this](const Entry& entry) { return std::pair(textOf(entry.text), ~entry.text.first); });
    std::ranges::stable_sort(added_, std::greater(), [](const AddedToken& token) { return token.text.size(); });
    readFrame(file.value("post_processor", json()));
  }

  Tokens encode(std::string_view text, bool framed) const override {
    Tokens tokens = framed ? before_ : Tokens();
    const size_t start = tokens.size();
    aroundAddedTokens(validUtf8(text), false, tokens, [&](const std::string& raw) {
      aroundAddedTokens(normalize_(raw), true, tokens, [&](const std::string& normal) {
        for (const std::string& word :
             split_(tokens.size() == start ? std::vector{normal} : std::vector{std::string(), normal}))
          if (!word.empty()) (isBpe_ ? mergePairs(word, tokens) : takeLongestPieces(word, tokens));
      });
    });
    if (framed) tokens.insert(tokens.end(), after_.begin(), after_.end());
    return tokens;
  }

  std::string decode(std::span<const int32_t> tokens) const override {
    std::vector<std::string> pieces;
    for (const int32_t token : tokens) pieces.push_back(spelling(token));
    return fmt::to_string(fmt::join(join_(pieces), ""));
  }

  std::optional<int32_t> find(std::string_view token) const override {
    const auto found =
        std::ranges::lower_bound(entries_, token, {}, [this](const Entry& entry) { return textOf(entry.text); });
    return found == entries_.end() || textOf(found->text) != token ? std::nullopt : std::optional(found->id);
  }

  std::string spelling(int32_t token) const override {
    return token >= 0 && token < size() ? std::string(textOf(spellings_[token])) : "";
  }
  int32_t size() const override { return static_cast<int32_t>(spellings_.size()); }

 private:
  // Sorted lists take a quarter of the memory of hash tables, which would be a tenth of a small model's.
  struct Stretch {
    uint32_t first = 0, length = 0;
  };
  struct Entry {
    Stretch text;
    int32_t id;
  };
  struct Merge {
    int64_t pair;
    int32_t rank, result;
  };

  std::string_view textOf(Stretch text) const { return std::string_view(texts_).substr(text.first, text.length); }
  static int64_t pairOf(int32_t left, int32_t right) { return int64_t{left} << 32 | right; }
  static std::string textOr(const json& model, const char* key) {
    return model.value(key, json()).is_string() ? model[key].get<std::string>() : "";
  }

  void add(const std::string& token, int64_t id) {
    require(id >= 0 && id < 1 << 22, "it has the id {}", id);
    require(texts_.size() + token.size() <= UINT32_MAX, "its vocabulary is too large");
    const Stretch text{static_cast<uint32_t>(texts_.size()), static_cast<uint32_t>(token.size())};
    texts_ += token;
    entries_.push_back({text, static_cast<int32_t>(id)});
    spellings_.resize(std::max<size_t>(spellings_.size(), id + 1));
    spellings_[id] = text;
  }

  void readModel(const json& model) {
    isBpe_ = model.contains("merges");
    unknown_ = find(textOr(model, "unk_token"));
    innerPrefix_ = textOr(model, "continuing_subword_prefix");
    endSuffix_ = textOr(model, "end_of_word_suffix");
    longestWord_ = model.value("max_input_chars_per_word", 100);
    hasBytes_ = model.value("byte_fallback", false);
    fusesUnknown_ = model.value("fuse_unk", false);
    takesWholeWords_ = model.value("ignore_merges", false);
    if (!isBpe_) return;
    merges_.reserve(model["merges"].size());
    for (const json& merge : model["merges"]) {
      const std::string first = merge.is_string() ? merge : merge.at(0);
      const std::string left = merge.is_string() ? first.substr(0, first.find(' ')) : first;
      const std::string right =
          merge.is_string() ? first.substr(std::min(left.size() + 1, first.size())) : merge.at(1).get<std::string>();
      const std::optional<int32_t> a = find(left), b = find(right),
                                   both = find(left + right.substr(std::min(innerPrefix_.size(), right.size())));
      require(a && b && both, "it merges '{}' and '{}', which its vocabulary lacks", printable(left), printable(right));
      merges_.push_back({pairOf(*a, *b), static_cast<int32_t>(merges_.size()), *both});
    }
    // Of two merges of one pair, the later holds.
    std::ranges::sort(merges_, {}, [](const Merge& merge) { return std::pair(merge.pair, -merge.rank); });
  }

  void readFrame(const json& step) {
    const std::string type = step.is_null() ? "ByteLevel" : step.at("type").get<std::string>();
    if (type == "Sequence") {
      for (const json& each : step.at("processors")) readFrame(each);
    } else if (type == "BertProcessing" || type == "RobertaProcessing") {
      before_ = {step.at("cls").at(1)};
      after_ = {step.at("sep").at(1)};
    } else if (type == "TemplateProcessing") {
      for (Tokens* side = &before_; const json& part : step.at("single"))
        if (part.contains("Sequence"))
          side = &after_;
        else
          for (const json& id :
               step.at("special_tokens").at(part.at("SpecialToken").at("id").get<std::string>()).at("ids"))
            side->push_back(id);
    } else {
      require(type == "ByteLevel", "its post-processor {} is not one that flatlens knows", printable(type));
    }
  }

  /// The longest added token at each place is taken whole, and `other` gets what lies between.
  void aroundAddedTokens(const std::string& text, bool isNormalized, Tokens& tokens,
                         const std::function<void(const std::string&)>& other) const {
    static const Pattern trailingSpace(R"(\s+\z)"), leadingSpace(R"(\A\s+)");
    bool stripsStart = false;
    const auto flush = [&](size_t first, size_t end, bool stripsEnd) {
      std::string between = text.substr(first, end - first);
      if (stripsStart) between = leadingSpace.replaced(between, "");
      if (stripsEnd) between = trailingSpace.replaced(between, "");
      if (!between.empty()) other(between);
    };
    size_t done = 0;
    for (size_t at = 0; at < text.size(); ++at) {
      const auto found = std::ranges::find_if(added_, [&](const AddedToken& token) {
        return token.isNormalized == isNormalized && !token.text.empty() &&
               std::string_view(text).substr(at).starts_with(token.text);
      });
      if (found == added_.end()) continue;
      flush(done, at, found->takesSpaceBefore);
      tokens.push_back(found->id);
      stripsStart = found->takesSpaceAfter;
      done = at + found->text.size();
      at = done - 1;
    }
    flush(done, text.size(), false);
  }

  void takeLongestPieces(std::string_view word, Tokens& tokens) const {
    const size_t before = tokens.size();
    bool isKnown = charactersOf(word).size() <= longestWord_;
    for (size_t start = 0, end = word.size(); isKnown && start < word.size();)
      if (const std::optional<int32_t> id =
              find((start > 0 ? innerPrefix_ : "") + std::string(word.substr(start, end - start)))) {
        tokens.push_back(*id);
        start = std::exchange(end, word.size());
      } else {
        isKnown = --end > start;
      }
    if (isKnown) return;
    require(unknown_.has_value(), "the tokenizer has no token for '{}'", printable(word));
    tokens.resize(before);
    tokens.push_back(*unknown_);
  }

  Tokens firstSymbols(std::string_view word) const {
    Tokens symbols;
    const std::vector<std::string_view> characters = charactersOf(word);
    for (size_t i = 0; i < characters.size(); ++i) {
      const std::string symbol =
          (i > 0 ? innerPrefix_ : "") + std::string(characters[i]) + (i + 1 == characters.size() ? endSuffix_ : "");
      Tokens ids{find(symbol).value_or(-1)};
      if (ids[0] < 0 && hasBytes_) {
        ids.clear();
        for (const char byte : symbol)
          ids.push_back(find(fmt::format("<0x{:02X}>", static_cast<uint8_t>(byte))).value_or(-1));
      }
      if (std::ranges::min(ids) >= 0)
        symbols.insert(symbols.end(), ids.begin(), ids.end());
      else if (unknown_ && !(fusesUnknown_ && !symbols.empty() && symbols.back() == *unknown_))
        symbols.push_back(*unknown_);
    }
    return symbols;
  }

  void mergePairs(std::string_view word, Tokens& tokens) const {
    if (const std::optional<int32_t> whole = takesWholeWords_ ? find(word) : std::nullopt)
      return tokens.push_back(*whole);
    const auto merged = [&](int32_t left, int32_t right) {
      const auto found = std::ranges::lower_bound(merges_, pairOf(left, right), {}, &Merge::pair);
      const bool merges = found != merges_.end() && found->pair == pairOf(left, right);
      return merges ? std::optional(std::pair(found->rank, found->result)) : std::nullopt;
    };
    std::ranges::copy(mergeNeighbours(firstSymbols(word), merged), std::back_inserter(tokens));
  }

  TextStep normalize_;
  WordStep split_, join_;
  std::string texts_;
  std::vector<Entry> entries_;      ///< by text
  std::vector<Stretch> spellings_;  ///< by id
  std::vector<Merge> merges_;       ///< by pair
  std::vector<AddedToken> added_;
  Tokens before_, after_;
  std::optional<int32_t> unknown_;
  std::string innerPrefix_, endSuffix_;
  size_t longestWord_ = 0;
  bool isBpe_ = false, hasBytes_ = false, fusesUnknown_ = false, takesWholeWords_ = false;
};

}  // namespace

TokenizerPtr parseTokenizerJson(std::string_view text) {
  constexpr int deepest = 32;
  try {
    const json file = json::parse(text);
    const auto depthOf = [](const json& part, const auto& self, int depth) -> void {
      require(depth < deepest, "it is nested too deeply");
      if (part.is_structured())
        for (const json& each : part) self(each, self, depth + 1);
    };
    depthOf(file, depthOf, 0);
    return std::make_shared<JsonTokenizer>(file);
  } catch (const json::exception& error) {
    fail("it is no tokenizer.json: {}", printable(error.what()));
  }
}

TokenizerPtr parseWordList(std::string_view text) {
  json vocabulary = json::object();
  bool isCased = false;
  for (int id = 0; const std::string_view line : split(text, '\n')) {
    isCased |= !line.starts_with('[') && !line.starts_with('<') && lowerCase(line) != line;
    if (!trimmed(line).empty()) vocabulary[std::string(trimmed(line))] = id;
    ++id;
  }
  for (const char* token : {"[CLS]", "[SEP]", "[UNK]"})
    require(vocabulary.contains(token), "it is neither a tokenizer nor a list of words with {}", token);
  return std::make_shared<JsonTokenizer>(
      json{{"normalizer",
            {{"type", "BertNormalizer"},
             {"clean_text", true},
             {"handle_chinese_chars", true},
             {"strip_accents", nullptr},
             {"lowercase", !isCased}}},
           {"pre_tokenizer", {{"type", "BertPreTokenizer"}}},
           {"post_processor",
            {{"type", "BertProcessing"}, {"cls", {0, vocabulary["[CLS]"]}}, {"sep", {0, vocabulary["[SEP]"]}}}},
           {"model",
            {{"vocab", vocabulary},
             {"unk_token", "[UNK]"},
             {"continuing_subword_prefix", "##"},
             {"max_input_chars_per_word", 100}}}});
}

}  // namespace flatlens
