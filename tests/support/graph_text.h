#pragma once

#include "core/formats/model_file.h"

// Small TensorFlow graphs in text form.
namespace flatlens::test {

/// `inputs` are between spaces; `attributes` are made by `attr`.
std::string node(std::string_view name, std::string_view type, std::string_view inputs = {},
                 std::string_view attributes = {});
std::string attr(std::string_view name, std::string_view value);
std::string placeholder(std::string_view name, const Shape& shape, std::string_view type = "DT_FLOAT");
/// `values` is a field of a tensor, such as "float_val: [1, 2]".
std::string constant(std::string_view name, const Shape& shape, std::string_view values,
                     std::string_view type = "DT_FLOAT");

ModelPtr readGraph(const std::string& text);

}  // namespace flatlens::test
