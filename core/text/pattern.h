#pragma once

#include <memory>
#include <string>
#include <vector>

namespace flatlens {

/// A regular expression over UTF-8, with Unicode's classes.
class Pattern {
 public:
  explicit Pattern(std::string_view expression, bool isLiteral = false);

  struct Piece {
    std::string_view text;
    bool isMatch;
  };
  /// The whole text, as the matches and what lies between them. None is empty.
  std::vector<Piece> cut(std::string_view text) const;
  std::string replaced(std::string_view text, std::string_view by) const;

 private:
  std::shared_ptr<void> code_;
};

}  // namespace flatlens
