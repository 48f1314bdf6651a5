#pragma once

#include <string>
#include <string_view>

#include "core/base/text.h"

namespace flatlens {

/// Spreadsheets run a cell that starts like a formula, unless an apostrophe marks it as text.
inline std::string csvText(std::string_view raw) {
  const std::string text = printableLines(raw);
  // In "-e1" the letter is no exponent, but names a cell.
  const bool isNumber = text.find_first_not_of("0123456789.,e-") == std::string_view::npos &&
                        text.find("-e") == std::string_view::npos && text.find(",e") == std::string_view::npos;
  std::string cell = !isNumber && text.find_first_of("=+-@\t") == 0 ? "'" : "";
  if (text.find_first_of(",;\t\"\n") == std::string_view::npos) return cell.append(text);
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return '"' + cell + '"';
}

}  // namespace flatlens
