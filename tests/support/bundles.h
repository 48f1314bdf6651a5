#pragma once

#include <tuple>

#include "core/formats/model_file.h"

namespace flatlens::test {

/// y = x + w, where w is (10, 20, 30, 40).
Model additionModel();
/// The same with w as the 16 bytes at offset 4 of that file, which should hold `additionWeights`.
Model additionWithWeightsIn(const std::string& name);
Bytes additionWeights();

/// Each section is a type, a `model_type` and the content.
Bytes litertlmFile(const std::vector<std::tuple<int, std::string, Bytes>>& sections);

/// The name of the first tensor.
std::string firstNameIn(const std::string& path);

}  // namespace flatlens::test
