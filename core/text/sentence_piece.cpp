// SentencePiece's models. Its own library cannot be linked, since it brings a second copy of protobuf.

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/schema/wire_message.h"
#include "core/text/pair_merging.h"
#include "core/text/pattern.h"
#include "core/text/tokenizer.h"
#include "core/text/tokenizer_steps.h"

namespace flatlens {
namespace {

constexpr std::string_view spaceMark = "\u2581";

enum class PieceKind : uint8_t { Normal = 1, Unknown, Control, UserDefined, Unused, Byte };

struct Piece {
  std::string text;
  float score;
  PieceKind kind;
};

/// The normalizer's replacements: a double-array trie of what to replace, then the texts that it points at.
class CharacterMap {
 public:
  explicit CharacterMap(const Bytes& bytes) {
    if (bytes.empty()) return;
    units_ = bytes.slice(4, bytes.load<uint32_t>(0));
    texts_ = bytes.from(4 + units_.size());
  }

  /// The length of the longest start that it replaces, and by what.
  std::pair<size_t, std::string_view> longestAt(std::string_view text) const {
    const auto unitAt = [&](uint64_t index) { return units_.load<uint32_t>(4 * index); };
    const auto offsetOf = [](uint32_t unit) { return unit >> 10 << ((unit & 0x200) != 0 ? 8 : 0); };
    std::pair<size_t, std::string_view> longest;
    for (uint32_t length = 0, node = units_.empty() ? 0 : offsetOf(unitAt(0));
         length < text.size() && !units_.empty();) {
      const auto byte = static_cast<uint8_t>(text[length++]);
      const uint32_t unit = unitAt(node ^= byte);
      if ((unit & 0x800000FF) != byte) break;
      node ^= offsetOf(unit);
      if ((unit & 0x100) == 0) continue;
      const std::string_view rest = texts_.from(unitAt(node) & 0x7FFFFFFF).text();
      longest = {length, rest.substr(0, rest.find('\0'))};
    }
    return longest;
  }

 private:
  Bytes units_, texts_;
};

class SentencePiece : public Tokenizer {
 public:
  explicit SentencePiece(const WireMessage& file) : map_(Bytes::copyOf(file.message(3).text(2))) {
    const WireMessage training = file.message(2), normalizing = file.message(3);
    require(training.number(3, 1) <= 2 && training.number(24) == 0 && normalizing.number(5, 1) == 1,
            "flatlens knows SentencePiece's Unigram and BPE, with spaces marked before words");
    isBpe_ = training.number(3, 1) == 2;
    hasBytes_ = training.number(35) != 0;
    start_ = static_cast<int32_t>(training.number(41, 1));
    startsWithSpace_ = normalizing.number(3, 1) != 0;
    squeezesSpaces_ = normalizing.number(4, 1) != 0;
    for (const std::string& bytes : file.texts(1)) {
      const WireMessage piece(bytes);
      pieces_.push_back({piece.text(1), std::bit_cast<float>(static_cast<uint32_t>(piece.number(2))),
                         static_cast<PieceKind>(piece.number(3, 1))});
      require(!pieces_.back().text.empty() && std::isfinite(pieces_.back().score), "its piece {} is damaged",
              pieces_.size() - 1);
    }
    for (int32_t id = 0; const Piece& piece : pieces_) {
      if (piece.kind == PieceKind::Unknown) unknown_ = id;
      if (piece.kind == PieceKind::Normal)
        lowest_ = std::min(lowest_, piece.score), highest_ = std::max(highest_, piece.score);
      longest_ = std::max(longest_, piece.text.size());
      ids_.emplace(piece.text, id++);
    }
  }

  /// SentencePiece itself never finds a control token in a text, but chat templates spell them out.
  Tokens encode(std::string_view given, bool framed) const override {
    Tokens tokens;
    if (framed && start_ >= 0 && start_ < size()) tokens.push_back(start_);
    const std::string text = validUtf8(given);
    for (size_t done = 0, at = 0; at <= text.size(); ++at) {
      const std::string_view control = longestOfKind(std::string_view(text).substr(at), PieceKind::Control);
      if (control.empty() && at < text.size()) continue;
      addPieces(normalized(std::string_view(text).substr(done, at - done)), tokens);
      if (control.empty()) break;
      tokens.push_back(ids_.at(control));
      done = at + control.size();
      at = done - 1;
    }
    return tokens;
  }

  std::string decode(std::span<const int32_t> tokens) const override {
    static const WordStep asBytes = decoderFrom({{"type", "ByteFallback"}});
    static const Pattern mark(spaceMark, true);
    std::string text;
    for (const int32_t token : tokens)
      if (token >= 0 && token < size() && pieces_[token].kind != PieceKind::Control)
        text += asBytes({mark.replaced(validUtf8(spelling(token)), " ")})[0];
    return startsWithSpace_ && text.starts_with(' ') ? text.substr(1) : text;
  }

  std::optional<int32_t> find(std::string_view token) const override {
    const auto found = ids_.find(token);
    return found == ids_.end() ? std::nullopt : std::optional(found->second);
  }

  std::string spelling(int32_t token) const override { return token >= 0 && token < size() ? pieces_[token].text : ""; }
  int32_t size() const override { return static_cast<int32_t>(pieces_.size()); }

 private:
  /// Null unless a text can be cut into it.
  const Piece* usable(std::string_view text) const {
    const std::optional<int32_t> id = find(text);
    return id && (pieces_[*id].kind == PieceKind::Normal || pieces_[*id].kind == PieceKind::UserDefined) ? &pieces_[*id]
                                                                                                         : nullptr;
  }

  std::string_view longestOfKind(std::string_view text, PieceKind kind) const {
    for (text = text.substr(0, longest_); !text.empty(); text.remove_suffix(1))
      if (const std::optional<int32_t> id = find(text); id && pieces_[*id].kind == kind) break;
    return text;
  }

  /// A user's symbol, or else one character.
  std::string_view firstSymbol(std::string_view text) const {
    const std::string_view own = longestOfKind(text, PieceKind::UserDefined);
    return own.empty() ? charactersOf(text.substr(0, 4))[0] : own;
  }

  std::string normalized(std::string_view text) const {
    std::string result(startsWithSpace_ && !text.empty() ? spaceMark : "");
    for (bool followsSpace = squeezesSpaces_; !text.empty();) {
      auto [length, by] = longestOfKind(text, PieceKind::UserDefined).empty() ? map_.longestAt(text)
                                                                              : std::pair<size_t, std::string_view>();
      if (length == 0) length = (by = firstSymbol(text)).size();
      text.remove_prefix(length);
      if (followsSpace) by.remove_prefix(std::min(by.find_first_not_of(' '), by.size()));
      for (const char& byte : by) result += byte == ' ' ? spaceMark : std::string_view(&byte, 1);
      if (!by.empty()) followsSpace = squeezesSpaces_ && by.ends_with(' ');
    }
    while (squeezesSpaces_ && result.ends_with(spaceMark)) result.resize(result.size() - spaceMark.size());
    return result;
  }

  std::vector<std::string_view> mergedPieces(std::string_view text) const {
    std::vector<std::string_view> symbols;
    while (!text.empty()) text.remove_prefix(symbols.emplace_back(firstSymbol(text)).size());
    return mergeNeighbours(symbols, [&](std::string_view left, std::string_view right) {
      const auto isFixed = [&](std::string_view symbol) {
        return usable(symbol) && usable(symbol)->kind == PieceKind::UserDefined;
      };
      const std::string_view both(left.data(), left.size() + right.size());
      return usable(both) && !isFixed(left) && !isFixed(right) ? std::optional(std::pair(-usable(both)->score, both))
                                                               : std::nullopt;
    });
  }

  /// The cut with the highest sum of scores. A character that is no piece scores 10 below the lowest.
  std::vector<std::string_view> likeliestPieces(std::string_view text) const {
    std::vector<float> scores(text.size() + 1);
    std::vector<size_t> lengths(text.size() + 1);
    for (size_t start = 0, first = 0; start < text.size(); start += first) {
      first = charactersOf(text.substr(start, 4))[0].size();
      for (size_t length = first; length <= std::min(std::max(longest_, first), text.size() - start); ++length) {
        const Piece* piece = usable(text.substr(start, length));
        if (!piece && length > first) continue;
        const double score = double{scores[start]} + (!piece                             ? lowest_ - 10
                                                      : piece->kind == PieceKind::Normal ? piece->score
                                                                                         : length * highest_ - 0.1);
        if (lengths[start + length] == 0 || score > scores[start + length])
          scores[start + length] = static_cast<float>(score), lengths[start + length] = length;
      }
    }
    std::vector<std::string_view> pieces;
    for (size_t end = text.size(); end > 0; end -= lengths[end])
      pieces.push_back(text.substr(end - lengths[end], lengths[end]));
    std::ranges::reverse(pieces);
    return pieces;
  }

  void addPieces(const std::string& text, Tokens& tokens) const {
    for (bool followsUnknown = false;
         const std::string_view piece : isBpe_ ? mergedPieces(text) : likeliestPieces(text)) {
      if (usable(piece))
        tokens.push_back(ids_.at(piece));
      else if (hasBytes_)
        for (const char byte : piece)
          tokens.push_back(find(fmt::format("<0x{:02X}>", static_cast<uint8_t>(byte))).value_or(unknown_));
      else if (!followsUnknown)
        tokens.push_back(unknown_);
      followsUnknown = !usable(piece);
    }
  }

  CharacterMap map_;
  std::vector<Piece> pieces_;
  std::unordered_map<std::string_view, int32_t> ids_;
  size_t longest_ = 0;
  float lowest_ = 0, highest_ = 0;
  int32_t unknown_ = 0, start_ = -1;
  bool isBpe_ = false, hasBytes_ = false, startsWithSpace_ = true, squeezesSpaces_ = true;
};

}  // namespace

TokenizerPtr parseSentencePiece(const Bytes& content) {
  return std::make_shared<SentencePiece>(WireMessage(content.text()));
}

}  // namespace flatlens
