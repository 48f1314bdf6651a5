#include "tests/support/graph_text.h"

#include "core/base/text.h"

namespace flatlens::test {
namespace {

std::string dimsText(const Shape& shape) {
  std::string text;
  for (const int32_t size : shape) text += fmt::format("dim {{ size: {} }} ", size);
  return text;
}

}  // namespace

std::string node(std::string_view name, std::string_view type, std::string_view inputs, std::string_view attributes) {
  std::string text = fmt::format("node {{ name: '{}' op: '{}' ", name, type);
  for (const std::string_view input : split(inputs, ' ')) text += fmt::format("input: '{}' ", input);
  return fmt::format("{}{}}}\n", text, attributes);
}

std::string attr(std::string_view name, std::string_view value) {
  return fmt::format("attr {{ key: '{}' value {{ {} }} }} ", name, value);
}

std::string placeholder(std::string_view name, const Shape& shape, std::string_view type) {
  return node(name, "Placeholder", "",
              attr("dtype", fmt::format("type: {}", type)) + attr("shape", "shape { " + dimsText(shape) + "}"));
}

std::string constant(std::string_view name, const Shape& shape, std::string_view values, std::string_view type) {
  return node(
      name, "Const", "",
      attr("value", fmt::format("tensor {{ dtype: {} tensor_shape {{ {}}} {} }}", type, dimsText(shape), values)));
}

ModelPtr readGraph(const std::string& text) {
  return parseModelFile(Bytes::copyOf(text + "versions { producer: 27 }")).model;
}

}  // namespace flatlens::test
