// Each parser, and what flatlens does at once with what it gives. Nothing here has a path, so no file is touched.

#include "core/analysis/tensor_statistics.h"
#include "core/base/files.h"
#include "core/formats/bundle/bundle.h"
#include "core/formats/c_array/c_source.h"
#include "core/formats/container.h"
#include "core/formats/flatbuffer/metadata_content.h"
#include "core/formats/flatbuffer/records.h"
#include "core/formats/json/json.h"
#include "core/model/constants.h"
#include "core/samples/labels.h"
#include "core/samples/model_metadata.h"
#include "core/samples/npy.h"
#include "core/samples/number_table.h"
#include "core/tools/check/validator.h"
#include "core/tools/convert/conversion.h"
#include "core/tools/diff/report.h"
#include "core/tools/edit/custom_options.h"
#include "core/tools/fit/fit_report.h"
#include "tests/fuzz/targets/targets.h"

namespace flatlens::fuzz {
namespace {

void inspectTensor(const Model& model, TensorRef ref) {
  attempt([&] { normalizationOf(model, ref); });
  attempt([&] { soundFormatOf(model, ref); });
  attempt([&] { packedLabelsOf(model, ref); });
  quantizationFormula(model[ref].quantization);
  if (!model.isConstant(model[ref])) return;
  const Array value = decodeConstant(model, model[ref]);
  if (value.size() > 0) value.elementText(value.size() - 1);
  const RealValues real(model, ref, value);
  const TensorStatistics statistics = tensorStatistics(real);
  histogram(real, statistics.min, statistics.max, 16);
}

void inspectEntities(const Model& model) {
  for (const Metadata& entry : model.metadata) outlineMetadata(model, entry);
  attempt([&] {
    for (const Member& member : packedFilesOf(model).members) member.read();
  });
  for (const SubgraphId id : model.subgraphs.ids()) {
    for (const TensorId tensor : model.subgraphs[id].tensors.ids())
      attempt([&] { inspectTensor(model, {id, tensor}); });
    for (const OperatorId op : model.subgraphs[id].order)
      editableCustomOptions(model[OperatorRef{id, op}].customOptions);
  }
}

void compare(const ModelPtr& first, const ModelPtr& second) {
  const Comparison comparison({ComparedModel{first, "a"}, ComparedModel{second, "b"}});
  textReport({comparison}, 5);
  jsonReport({comparison});
  const SubgraphId main = first->mainSubgraph();
  for (const OperatorId id : first->subgraphs[main].order)
    pairedProperties(comparison, {OperatorRef{main, id}, OperatorRef{main, id}});
}

/// The same operators with each weight and name moved one tensor on, so that a comparison has to match by structure.
ModelPtr disguised(const Model& model) {
  auto copy = std::make_shared<Model>(model);
  for (const SubgraphId id : model.subgraphs.ids()) {
    const std::vector<TensorId> tensors = model.subgraphs[id].tensors.ids();
    for (size_t i = 1; i < tensors.size(); i += 2) {
      const Tensor& former = model[TensorRef{id, tensors[i - 1]}];
      copy->edit(TensorRef{id, tensors[i]}).name = former.name;
      if (model.isConstant(former)) copy->edit(TensorRef{id, tensors[i]}).buffer = former.buffer;
    }
  }
  return copy;
}

void fitToSomeTensors(const std::function<void(const Tensor&)>& fit) {
  const Quantization halves{{0.5F}, {3}};
  for (const Tensor& tensor :
       {Tensor{.type = ElementType::Float32, .shape = {1, 4}, .shapeSignature = {-1, 4}},
        Tensor{.type = ElementType::Int8, .shape = {2, 2}, .quantization = halves}, Tensor{.type = ElementType::Int64},
        Tensor{.type = ElementType::UInt64}, Tensor{.type = ElementType::Bool}, Tensor{.type = ElementType::String}})
    attempt([&] { fit(tensor); });
}

void useArray(const Array& array) {
  const Array again = parseNpy(writeNpy(array));
  expect(again == array, "an array that was read is written as it was");
  fitToSomeTensors([&](const Tensor& tensor) { valueFromArray(array, tensor); });
}

}  // namespace

void feedModel(const Bytes& input) {
  const ModelFile file = parseModelFile(input);
  const Model& model = *file.model;
  if (!model.format->write) return;
  saveAndReopen(model);
  recordJson(parseFlatbuffer(file.bytes, schemaOf(model.format).model).root);
  if (!isSmall(model)) return;
  checkModel(model, file);
  inspectEntities(model);
  summarizeFit(model, reportFit(model, file));
  attempt([&] { compare(file.model, disguised(model)); });
  saveAndReopen(*convertModel(file.model, {}, siblingOf(model.format)));
}

void feedProgram(const Bytes& input) {
  const ModelFile file = parseModelFile(input);
  const Model& model = *file.model;
  if (!model.format->patch) return;
  expect(joined(serializeModel(model)) == input, "a program is saved as it was read");
  if (!isSmall(model)) return;
  checkModel(model, file);
  inspectEntities(model);
  summarizeFit(model, reportFit(model, file));
  attempt([&] { compare(file.model, disguised(model)); });
  runWithBothKernels(file.model);
}

void feedCArray(const Bytes& input) {
  for (const ModelArray& array : modelArraysIn(input)) {
    const Bytes longer = Bytes::copyOf(std::string(array.content.text()) + "more");
    const CSourceFiles files = withArrayReplaced("model.cc", input, input, array.name, longer);
    std::vector<ModelArray> arrays;
    attempt([&] { arrays = modelArraysIn(Bytes::copyOf(files.source)); });
    expect(std::ranges::count(arrays, longer, &ModelArray::content) > 0, "a replaced array is read back");
  }
}

void feedBundle(const Bytes& input) {
  attempt([&] { parseModelFile(input); });
  const Container container = readContainer(input);
  for (const Member& member : container.members) attempt([&] { member.read(); });
  if (container.packaging != Packaging::Zip || container.members.empty()) return;
  readContainer(joined(withMemberReplaced(input, container.members.back().name, {Bytes::copyOf("new")})));
}

void feedJson(const Bytes& input) {
  const ModelFile file = parseModelFile(flatbufferFromJson(decodeText(input), {}));
  const std::string json = recordJson(parseFlatbuffer(file.bytes, schemaOf(file.model->format).model).root);
  Bytes again;
  attempt([&] { again = flatbufferFromJson(json, {}); });
  expect(!again.empty(), "JSON that was written is read back");
}

void feedGraphDef(const Bytes& input) {
  const ModelPtr graph = parseModelFile(input).model;
  if (graph->format->name != "graphdef") return;
  if (input.size() % 8 == 0) {  // these take most of the time
    layOutEverySubgraph(graph);
    attempt([&] { compare(graph, disguised(*graph)); });
  }
  const ModelPtr converted = convertGraphDef(*graph);
  if (!isSmall(*converted)) return;
  saveAndReopen(*converted);
  runWithBothKernels(converted);
}

void feedNpy(const Bytes& input) {
  if (isNpy(input)) return useArray(parseNpy(input));
  if (isNpz(input)) {
    for (const NamedArray& named : parseNpz(input)) useArray(named.array);
    return;
  }
  const std::string text = decodeText(input);
  fitToSomeTensors([&](const Tensor& tensor) { valueFromText(text, tensor, text.size() % 2 == 0); });
  parseLabels(text).forClasses(text.size() % 8);
}

}  // namespace flatlens::fuzz
