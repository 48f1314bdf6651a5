#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

// What a C source says about numbers that might be an array's length.
namespace flatlens {

/// `NAME = …`, `#define NAME …` or an array's bound. The views point into the source.
struct CStatement {
  std::string_view source;
  std::string_view name;
  std::vector<std::string_view> value;  ///< without casts and parentheses

  /// Of a literal, or of a plain sum or product of them.
  std::optional<int64_t> number() const;
  /// Literals and operators, but no names.
  bool isArithmetic() const;
};

struct CStatements {
  std::multimap<std::string_view, CStatement> constants;
  std::vector<CStatement> bounds;

  /// Adds the source's constants, and the bounds that it gives the array.
  void read(std::string_view source, std::string_view array);
};

}  // namespace flatlens
