#include "core/text/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "core/base/error.h"
#include "core/base/text.h"

namespace flatlens {

Pattern::Pattern(std::string_view expression, bool isLiteral) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  code_ = std::shared_ptr<pcre2_code>(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(expression.data()), expression.size(),
                    PCRE2_UTF | (isLiteral ? PCRE2_LITERAL : PCRE2_UCP), &error, &offset, nullptr),
      pcre2_code_free);
  require(code_ != nullptr, "the pattern '{}' cannot be read at byte {}", printable(expression), offset);
}

std::vector<Pattern::Piece> Pattern::cut(std::string_view text) const {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> data(pcre2_match_data_create(1, nullptr),
                                                                            pcre2_match_data_free);
  std::vector<Piece> pieces;
  size_t done = 0;
  while (done < text.size()) {
    const int result =
        pcre2_match(static_cast<const pcre2_code*>(code_.get()), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                    done, PCRE2_NOTEMPTY | (done > 0 ? PCRE2_NO_UTF_CHECK : 0), data.get(), nullptr);
    if (result == PCRE2_ERROR_NOMATCH) break;
    require(result >= 0, "the tokenizer's pattern fails on this text");
    const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(data.get());
    if (ends[0] > done) pieces.push_back({text.substr(done, ends[0] - done), false});
    pieces.push_back({text.substr(ends[0], ends[1] - ends[0]), true});
    done = ends[1];
  }
  if (done < text.size()) pieces.push_back({text.substr(done), false});
  return pieces;
}

std::string Pattern::replaced(std::string_view text, std::string_view by) const {
  std::string result;
  for (const Piece& piece : cut(text)) result += piece.isMatch ? by : piece.text;
  return result;
}

}  // namespace flatlens
