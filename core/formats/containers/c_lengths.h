#pragma once

#include <span>

#include "core/formats/containers/c_arrays.h"

namespace flatlens {

/// "len" for m_len or M_LEN and the array m; empty unless that is a word for a length.
std::string lengthWordOf(std::string_view name, std::string_view array);

/// The tokens in `texts`, a source and its header, that must become `size` when the array does. Fails when its
/// length is an expression.
std::vector<std::string_view> findLengths(std::span<const std::string_view> texts, const FoundArray& array,
                                          bool hasTwinOfItsSize, size_t size);

}  // namespace flatlens
