#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/bytes.h"

// Finds the lists of bytes in a C or C++ source, without running the preprocessor.
namespace flatlens {

/// The views point into the source.
struct FoundArray {
  std::string_view name;
  std::vector<std::string_view> declaration;  ///< the tokens before the opening brace, without directives
  bool declarationIsWhole = true;             ///< no directive interrupts it
  std::string_view elements;
  std::string content;

  bool isModel() const;
  bool declares(std::string_view token) const;
};

/// Only UTF-16 is decoded, so that comments in any other encoding are written back as they were.
Bytes asNarrowText(const Bytes& source);

/// Models or not. Fails when one that starts like a model is broken.
std::vector<FoundArray> findArrays(std::string_view text);

/// "len" for m_len or M_LEN and the array m; empty unless that is a word for a length.
std::string lengthWordOf(std::string_view name, std::string_view array);

/// The tokens in `texts`, a source and its header, that must become `size` when the array does. Fails when its
/// length is an expression.
std::vector<std::string_view> findLengths(std::span<const std::string_view> texts, const FoundArray& array,
                                          bool hasTwinOfItsSize, size_t size);

}  // namespace flatlens
