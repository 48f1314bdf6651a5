#include "tests/support/bundles.h"

#include <tuple>

#include "core/formats/flatbuffer/records.h"
#include "tests/support/model_builder.h"

namespace flatlens::test {

Model additionModel() {
  const ArrayType type{ElementType::Float32, {4}};
  ModelBuilder b;
  const TensorId x = b.input("x", type), w = b.constant("w", Array::of<float>({4}, {10, 20, 30, 40})),
                 y = b.tensor("y", type);
  b.op("ADD", {x, w}, {y});
  b.outputs({y});
  return b.model();
}

Model additionWithWeightsIn(const std::string& name) {
  Model model = *parseModelFile(fileBytes(additionModel())).model;
  Tensor& weights = model.edit(TensorRef{SubgraphId(0), TensorId(1)});
  model.buffers.edit(weights.buffer).data = {};
  weights.rest.setInteger("external_buffer", 0x80000000);
  model.rest.setTables("external_buffer_groups",
                       {Record(*model.rest.type()->field("external_buffer_groups").table).setText("name", name)});
  Record range(*model.rest.type()->field("external_buffers").table);
  model.rest.setTables("external_buffers",
                       {range.setInteger("id", 0x80000000).setInteger("offset", 4).setInteger("length", 16)});
  return model;
}

Bytes additionWeights() { return Bytes::copyOf(std::vector<float>{-1, 10, 20, 30, 40}); }

Bytes litertlmFile(const std::vector<std::tuple<int, std::string, Bytes>>& sections) {
  constexpr size_t firstSection = 4096;
  std::string body;
  std::vector<Record> entries;
  for (const auto& [type, name, content] : sections) {
    Record property("litertlm.Property");
    property.setText("key", "model_type").setTable("value", Record("litertlm.Text").setText("text", name));
    Record& entry = entries.emplace_back("litertlm.Section");
    entry.setTables("properties", {property}).setInteger("type", type).setInteger("begin", firstSection + body.size());
    body += content.text();
    entry.setInteger("end", firstSection + body.size());
  }
  const Record header =
      Record("litertlm.Header").setTable("contents", Record("litertlm.Contents").setTables("sections", entries));
  std::string file = "LITERTLM\1";
  file.resize(32);
  file += buildFlatbuffer(header, "NONE").text();
  file.resize(firstSection);
  return Bytes::copyOf(file + body);
}

std::string firstNameIn(const std::string& path) {
  return (*openModelFile(path).model)[TensorRef{SubgraphId(0), TensorId(0)}].name;
}

}  // namespace flatlens::test
