#pragma once

#include <string>
#include <string_view>

namespace flatlens {

/// The first TensorFlow Lite release that has this version of a builtin operator, such as "2.3.0". Empty when none is
/// known.
std::string firstReleaseWith(std::string_view operatorType, int version);

}  // namespace flatlens
