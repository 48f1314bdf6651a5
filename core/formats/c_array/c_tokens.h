#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace flatlens {

/// Splits C into words, numbers, quoted literals and single marks, leaving out comments.
class CTokens {
 public:
  explicit CTokens(std::string_view text) : text_(text) {}

  /// A view into the text; empty at its end.
  std::string_view next() {
    skipBlanks();
    const size_t begin = at_;
    if (at_ == text_.size()) return text_.substr(at_);
    const char first = text_[at_++];
    if (first == '"' || first == '\'') {
      while (at_ < text_.size() && text_[at_] != first && !isLineEnd(text_[at_])) at_ += text_[at_] == '\\' ? 2 : 1;
      at_ = std::min(at_, text_.size());
      if (at_ < text_.size() && text_[at_] == first) ++at_;
    } else if (isWordLetter(first)) {
      while (at_ < text_.size() && (isWordLetter(text_[at_]) || (isDigit(first) && text_[at_] == '\''))) ++at_;
    }
    return text_.substr(begin, at_ - begin);
  }

  std::string_view peek() const { return CTokens(*this).next(); }
  size_t offsetOf(std::string_view token) const { return token.data() - text_.data(); }
  size_t lineOf(std::string_view token) const { return 1 + std::ranges::count(text_.substr(0, offsetOf(token)), '\n'); }

  /// To the end of the line and of those that continue it.
  void skipDirective() {
    for (CTokens ahead = *this;; *this = ahead) {
      const std::string_view token = ahead.next();
      const std::string_view gap = text_.substr(at_, offsetOf(token) - at_);
      if (token.empty() || (gap.find_first_of("\r\n") != std::string_view::npos && text_[at_ - 1] != '\\')) return;
    }
  }

  /// Passes the directive, and gives its tokens.
  CTokens takeDirective() {
    const size_t begin = at_;
    skipDirective();
    return CTokens(text_.substr(begin, at_ - begin));
  }

  static bool isName(std::string_view token) { return !token.empty() && isWordLetter(token[0]) && !isDigit(token[0]); }
  static bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }
  static bool isWordLetter(char letter) {
    return isDigit(letter) || letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
  }

  /// The value of an integer or character literal.
  static std::optional<int64_t> valueOf(std::string_view token) {
    if (token.size() >= 3 && token.front() == '\'' && token.back() == '\'')
      return characterValue(token.substr(1, token.size() - 2));
    if (token.empty() || !isDigit(token.front())) return std::nullopt;
    std::string digits(token.substr(0, token.find_last_not_of("uUlL") + 1));
    std::erase(digits, '\'');
    const int second = digits.size() > 1 && digits[0] == '0' ? digits[1] | 0x20 : 0;
    if (second == 'x' || second == 'b') return inBase(std::string_view(digits).substr(2), second == 'x' ? 16 : 2);
    return inBase(digits, second != 0 ? 8 : 10);
  }

 private:
  static bool isLineEnd(char letter) { return letter == '\n' || letter == '\r'; }

  static std::optional<int64_t> inBase(std::string_view digits, int base) {
    int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    return error == std::errc() && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
  }

  static std::optional<int64_t> characterValue(std::string_view inside) {
    if (inside.size() == 1) return static_cast<unsigned char>(inside[0]);
    if (inside[0] != '\\') return std::nullopt;
    if (inside[1] == 'x') return inBase(inside.substr(2), 16);
    if (isDigit(inside[1])) return inBase(inside.substr(1), 8);
    const size_t control = std::string_view("abtnvfr").find(inside[1]);
    return control == std::string_view::npos ? inside[1] : '\a' + static_cast<int64_t>(control);
  }

  void skipBlanks() {
    while (at_ < text_.size()) {
      const std::string_view rest = text_.substr(at_);
      if (static_cast<signed char>(rest[0]) <= ' ')
        ++at_;
      else if (rest.starts_with("//"))
        at_ += std::min(rest.find_first_of("\r\n"), rest.size());
      else if (rest.starts_with("/*"))
        at_ += std::min(rest.find("*/", 2), rest.size() - 2) + 2;
      else
        return;
    }
  }

  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace flatlens
