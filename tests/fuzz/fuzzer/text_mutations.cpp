#include "tests/fuzz/fuzzer/mutations.h"

namespace flatlens::fuzz {
namespace {

/// Runs of letters and digits, and every other byte by itself.
std::vector<std::string_view> tokensOf(std::string_view text) {
  const auto inWord = [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_'; };
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    const size_t length = std::max<size_t>(std::ranges::find_if_not(text, inWord) - text.begin(), 1);
    if (text.front() != ' ') tokens.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return tokens;
}

std::string replacementFor(std::string_view token, const std::vector<std::string_view>& tokens, Dice& dice) {
  if (std::isdigit(static_cast<unsigned char>(token.front())) && !dice.oneIn(4))
    return dice.oneIn(4) ? fmt::to_string(dice.real()) : fmt::to_string(dice.integer());
  if (dice.oneIn(2)) return std::string(dice.pick(tokens));
  return std::string(dice.oneIn(2) ? token : "") + dice.pick({"",          "/*",
                                                              "*/",        "//",
                                                              "\\\n",      "\\x",
                                                              "\\u",       "\\777",
                                                              "\"",        "'",
                                                              "R\"(",      "{}",
                                                              "[]",        "()",
                                                              "null",      "true",
                                                              "-",         "0x",
                                                              "\n#if 0\n", "\n#endif\n",
                                                              "\r",        "\xef\xbb\xbf",
                                                              ";",         "1e999",
                                                              ",",         "\t",
                                                              "U",         "S",
                                                              "True",      "99999999999999999999"});
}

}  // namespace

Bytes mutateText(const Bytes& bytes, Dice& dice) {
  const std::vector<std::string_view> tokens = tokensOf(bytes.text());
  const std::string_view token = dice.pick(tokens);
  std::string text(bytes.text());
  const std::string replacement = replacementFor(token, tokens, dice);
  text.replace(token.data() - bytes.text().data(), token.size(), replacement);
  // A .npy file states its header's length, and pads the header with spaces.
  if (const size_t padding = text.find(" \n"); text.starts_with("\x93NUMPY") && padding != std::string::npos) {
    const size_t excess = std::min(text.size() - std::min(text.size(), bytes.size()), padding);
    text.erase(padding - excess, excess);
    text.insert(padding - excess, bytes.size() - std::min(text.size(), bytes.size()), ' ');
  }
  return Bytes::copyOf(text);
}

}  // namespace flatlens::fuzz
