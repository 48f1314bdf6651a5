#include "tests/support/paths.h"

namespace flatlens::test {

std::string sourcePath(const std::string& relative) { return SOURCE_DIR "/" + relative; }

std::string buildPath(const std::string& relative) { return BINARY_DIR "/" + relative; }

}  // namespace flatlens::test
