#include "core/samples/model_metadata.h"

#include "core/base/files.h"
#include "core/base/zip.h"
#include "core/formats/flatbuffer/records.h"

namespace flatlens {
namespace {

/// The entries match the main subgraph's inputs or outputs by position.
Record tensorMetadata(const Model& model, TensorRef tensor, std::vector<TensorId> Subgraph::*side,
                      std::string_view list) {
  const std::optional<Bytes> blob = model.findMetadata("TFLITE_METADATA");
  if (!blob || tensor.subgraph != model.mainSubgraph()) return {};
  const Record root =
      within("TFLITE_METADATA", [&] { return parseFlatbuffer(*blob, tableType("metadata.ModelMetadata")).root; });
  const std::vector<TensorId>& ports = model.subgraphs[tensor.subgraph].*side;
  const std::vector<Record>& entries = root.table("subgraph_metadata").tables(list);
  const auto position = static_cast<size_t>(std::ranges::find(ports, tensor.id) - ports.begin());
  return position < std::min(ports.size(), entries.size()) ? entries[position] : Record();
}

Record inputMetadata(const Model& model, TensorRef input) {
  return tensorMetadata(model, input, &Subgraph::inputs, "input_tensor_metadata");
}

Record outputMetadata(const Model& model, TensorRef output) {
  return tensorMetadata(model, output, &Subgraph::outputs, "output_tensor_metadata");
}

Labels labelsIn(const Model& model, std::string_view name) {
  for (const ZipEntry& member : listZip(model.appendix.archive))
    if (member.name == name) return labelLines(decodeText(member.content()));
  return {};
}

}  // namespace

std::optional<Normalization> normalizationOf(const Model& model, TensorRef input) {
  const Record entry = inputMetadata(model, input);
  for (const Record& unit : entry.tables("process_units"))
    if (const Record& options = unit.table("options"); options.is("metadata.NormalizationOptions"))
      return Normalization{options.reals("mean"), options.reals("std")};
  return std::nullopt;
}

SoundFormat soundFormatOf(const Model& model, TensorRef input) {
  const Record entry = inputMetadata(model, input);
  const Record& properties = entry.table("content").table("content_properties");
  if (!properties.is("metadata.AudioProperties")) return {};
  return {toDimension(properties.integer("sample_rate")), std::max(toDimension(properties.integer("channels")), 1)};
}

Labels valueLabelsOf(const Model& model, TensorRef output) {
  const Record entry = outputMetadata(model, output);
  for (const Record& file : entry.tables("associated_files"))
    if (file.enumName("type").ends_with("_LABELS") && !model.appendix.archive.empty())
      return labelsIn(model, file.text("name"));
  return {};
}

bool isStatedPicture(const Model& model, TensorRef output) {
  const Record entry = outputMetadata(model, output);
  return entry.table("content").table("content_properties").is("metadata.ImageProperties");
}

Labels packedLabelsOf(const Model& model, TensorRef output) {
  if (model.appendix.archive.empty()) return {};
  const Record entry = outputMetadata(model, output);
  for (const Record& file : entry.tables("associated_files"))
    if (file.enumName("type") == "TENSOR_AXIS_LABELS") return labelsIn(model, file.text("name"));
  // Without metadata, labels.txt can only be meant for a sole output that has a class for each line.
  const Shape& shape = model[output].shape;
  if (output.subgraph == model.mainSubgraph() && model.subgraphs[output.subgraph].outputs == std::vector{output.id})
    if (Labels labels = labelsIn(model, "labels.txt"); !shape.empty() && std::ssize(labels.lines) == shape.back())
      return labels;
  return {};
}

}  // namespace flatlens
