// All of text.h and files.h that has to know Unicode.

#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/utf8.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"

namespace flatlens {
namespace {

/// What a terminal obeys, and what turns the text around it or breaks its line.
bool isControl(UChar32 point) {
  if (point < 0xa0) return point < 0x20 || point >= 0x7f;
  return point == 0x2028 || point == 0x2029 || u_hasBinaryProperty(point, UCHAR_BIDI_CONTROL) != 0;
}

/// A control character stays if `keeps` says so. `firstLong` is the first that is written as \u and four digits.
std::string withEscapes(std::string_view text, bool (*keeps)(UChar32), UChar32 firstLong = 0x80) {
  std::string result;
  result.reserve(text.size());
  for (size_t at = 0; at < text.size();) {
    const size_t begin = at;
    UChar32 point = 0;
    U8_NEXT(text.data(), at, text.size(), point);  // NOLINT
    if (point < 0)
      result += "\uFFFD";
    else if (!isControl(point) || keeps(point))
      result += text.substr(begin, at - begin);
    else
      result += point < firstLong ? fmt::format("\\x{:02x}", point) : fmt::format("\\u{:04x}", point);
  }
  return result;
}

bool isLayout(UChar32 point) { return point == '\n' || point == '\t'; }

}  // namespace

std::string validUtf8(std::string_view text) {
  return withEscapes(text, [](UChar32) { return true; });
}

std::string printable(std::string_view text) {
  return withEscapes(text, [](UChar32) { return false; });
}

std::string printableLines(std::string_view text) { return withEscapes(text, isLayout); }

std::string printableJson(std::string_view json) { return withEscapes(json, isLayout, 0); }

std::string decodeText(const Bytes& bytes) {
  constexpr size_t step = 1 << 20;  // ICU counts in 32 bits
  UErrorCode status = U_ZERO_ERROR;
  int32_t markSize = 0;
  const std::string_view head = bytes.text().substr(0, 4);
  const char* named =
      head.empty() ? nullptr : ucnv_detectUnicodeSignature(head.data(), head.size(), &markSize, &status);
  const icu::LocalUConverterPointer from(ucnv_open(named ? named : "UTF-8", &status)), to(ucnv_open("UTF-8", &status));
  std::array<UChar, 1024> pivot{};
  UChar *pivotRead = pivot.data(), *pivotWritten = pivot.data();
  std::string text, chunk(4 * std::min(step, bytes.size()) + 16, '\0');
  bool afterReturn = false;
  for (const char *at = bytes.text().data() + markSize, *end = bytes.text().data() + bytes.size(); at != end;) {
    const char* limit = at + std::min<size_t>(step, end - at);
    char* written = chunk.data();
    ucnv_convertEx(to.getAlias(), from.getAlias(), &written, chunk.data() + chunk.size(), &at, limit, pivot.data(),
                   &pivotRead, &pivotWritten, pivot.data() + pivot.size(), false, limit == end, &status);
    require(U_SUCCESS(status) != 0, "cannot decode the text: {}", u_errorName(status));
    for (const char letter : std::string_view(chunk.data(), written))
      if (!std::exchange(afterReturn, letter == '\r') || letter != '\n') text += afterReturn ? '\n' : letter;
  }
  return text;
}

}  // namespace flatlens
