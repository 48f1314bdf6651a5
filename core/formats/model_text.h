#pragma once

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"

namespace flatlens {

/// Of a model as JSON or as a .pbtxt. Fails where a string has bytes that are not UTF-8, since it would change.
inline std::string decodeModelText(const Bytes& bytes) {
  constexpr std::string_view replacement = "\uFFFD";
  std::string text = decodeText(bytes);
  if (text.find(replacement) == std::string::npos || validUtf8(bytes.text()) == bytes.text()) return text;
  for (int number = 1; const std::string_view line : split(text, '\n')) {
    const size_t at = line.find(replacement);
    require(at == std::string_view::npos || line.find_first_of("\"'") > std::min(at, line.find_first_of("#/")),
            "line {}: a string is not UTF-8; save the file as UTF-8", number++);
  }
  return text;
}

}  // namespace flatlens
