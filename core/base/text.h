#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace flatlens {

/// These take the whole text and ignore the locale. They fail with a message that quotes it.
int64_t parseInteger(std::string_view text);
double parseReal(std::string_view text);
/// "0.8" or "80%".
double parseShare(std::string_view text);

/// Empty pieces are kept, but an empty text has no pieces.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);
/// Of ASCII letters only.
std::string lowerCase(std::string_view text);

/// Bytes that are not UTF-8 become U+FFFD.
std::string validUtf8(std::string_view text);
/// A model's own text made safe for a terminal or a one-line label: valid UTF-8, in which control characters and those
/// that turn the direction of writing are escapes such as \x1b and \u202e.
std::string printable(std::string_view text);
/// The same, but line feeds and tabs stay.
std::string printableLines(std::string_view text);
/// The same with JSON's escapes, so that it parses to what it did before.
std::string printableJson(std::string_view json);

/// "1 operator", "2 operators".
std::string counted(uint64_t count, std::string_view noun);
/// "1,234,567".
std::string groupedDigits(int64_t number);
/// "512 B", "1.5 KiB", "3.2 MiB".
std::string byteSizeText(uint64_t bytes);

}  // namespace flatlens
