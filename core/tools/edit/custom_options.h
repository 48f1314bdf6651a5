#pragma once

#include <string>
#include <vector>

#include "core/base/bytes.h"

// The options of a custom operator, where they are a FlexBuffer map.
namespace flatlens {

struct CustomOption {
  std::string name;
  std::string text;  ///< as `withCustomOption` takes it
};

/// Those that can be set: numbers, truth values, strings and lists of numbers. None when the bytes are no map.
std::vector<CustomOption> editableCustomOptions(const Bytes& options);

/// A value keeps the type that it has; a new one gets the type that its text looks like. Fails when the bytes are
/// neither empty nor a map, or the text is not of the type.
Bytes withCustomOption(const Bytes& options, const std::string& name, std::string_view text);

}  // namespace flatlens
