#include "core/base/text.h"
#include "core/tools/edit/edit.h"

namespace flatlens {
namespace {

std::string quoted(const std::string& word) {
  const bool plain = !word.empty() && word.find_first_of(" \t\n\r'\"\\#") == std::string::npos;
  if (plain) return word;
  std::string text = "'";
  for (const char letter : word) text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return text + "'";
}

/// Takes one word off the front of `rest`. As in a shell, quotes may hold line breaks.
std::string takeWord(std::string_view& rest) {
  std::string word;
  char quote = 0;
  for (; !rest.empty(); rest.remove_prefix(1)) {
    const char letter = rest.front();
    const bool escapes =
        letter == '\\' && rest.size() > 1 && (quote == 0 || (quote == '"' && (rest[1] == '"' || rest[1] == '\\')));
    if (escapes) {
      rest.remove_prefix(1);
      word += rest.front();
    } else if (quote != 0 && letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '\'' || letter == '"')) {
      quote = letter;
    } else if (quote == 0 && trimmed({&letter, 1}).empty()) {
      break;
    } else {
      word += letter;
    }
  }
  require(quote == 0, "the quote {} is never closed", quote);
  return word;
}

}  // namespace

std::string Edit::text() const {
  std::vector<std::string> parts(words.size());
  std::ranges::transform(words, parts.begin(), quoted);
  return fmt::format("{}", fmt::join(parts, " "));
}

std::string Edit::summary() const {
  constexpr size_t longestWord = 200;
  constexpr size_t keptOfLongWord = 24;
  Edit shortened;
  for (const std::string& word : words)
    shortened.words.push_back(word.size() > longestWord ? word.substr(0, keptOfLongWord) + "..." : word);
  return printable(shortened.text());
}

std::vector<Edit> parseEditScript(std::string_view script) {
  std::vector<Edit> edits(1);
  for (std::string_view rest = script; !rest.empty();) {
    const char letter = rest.front();
    if (letter == '#') {
      rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
    } else if (trimmed({&letter, 1}).empty()) {
      if (letter == '\n' && !edits.back().words.empty()) edits.emplace_back();
      rest.remove_prefix(1);
    } else {
      const char* wordStart = rest.data();
      try {
        edits.back().words.push_back(takeWord(rest));
      } catch (const Error& error) {
        fail("line {}: {}", 1 + std::count(script.data(), wordStart, '\n'), error.what());
      }
    }
  }
  if (edits.back().words.empty()) edits.pop_back();
  return edits;
}

}  // namespace flatlens
