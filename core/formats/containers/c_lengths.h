#pragma once

#include <span>

#include "core/formats/containers/c_arrays.h"

namespace flatlens {

/// The tokens in `texts`, a source and its header, that must become `size` when the array does. Fails when its
/// length is an expression.
std::vector<std::string_view> findLengths(std::span<const std::string_view> texts, const FoundArray& array,
                                          bool hasTwinOfItsSize, size_t size);

}  // namespace flatlens
