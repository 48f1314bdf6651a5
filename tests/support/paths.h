#pragma once

#include <string>

namespace flatlens::test {

/// A file of the checkout, such as "resources/samples/digits_int8.tflite".
std::string sourcePath(const std::string& relative);
/// A file of the build folder, such as "flatlens".
std::string buildPath(const std::string& relative);

}  // namespace flatlens::test
