#include "core/base/text.h"

#include <array>
#include <charconv>

#include "core/base/error.h"

namespace flatlens {
namespace {

template <typename Number>
Number parseNumber(std::string_view text, std::string_view expected) {
  const std::string_view digits = text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
  Number value{};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error == std::errc::result_out_of_range) fail("'{}' is out of range", printable(text));
  if (error != std::errc() || end != digits.data() + digits.size()) fail("'{}' is not {}", printable(text), expected);
  return value;
}

}  // namespace

int64_t parseInteger(std::string_view text) { return parseNumber<int64_t>(text, "a whole number"); }

double parseReal(std::string_view text) { return parseNumber<double>(text, "a number"); }

double parseShare(std::string_view text) {
  const bool isPercent = text.ends_with('%');
  const double share = parseReal(text.substr(0, text.size() - isPercent)) / (isPercent ? 100 : 1);
  require(share >= 0 && share <= 1, "'{}' is not a share; write 0.8 or 80%", printable(text));
  return share;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  if (text.empty()) return pieces;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  return lower;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string groupedDigits(int64_t number) {
  // fmt 9 groups the digits of unsigned numbers only.
  const auto bits = static_cast<uint64_t>(number);
  return fmt::format("{}{}", number < 0 ? "-" : "", fmt::group_digits(number < 0 ? -bits : bits));
}

std::string byteSizeText(uint64_t bytes) {
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) size /= 1024;
  return fmt::format("{:.1f} {}", size, units[unit]);
}

}  // namespace flatlens
