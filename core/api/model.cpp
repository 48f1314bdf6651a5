#include "core/analysis/propagation.h"
#include "core/api/handles.h"
#include "core/base/files.h"
#include "core/formats/model_file.h"
#include "core/model/constants.h"
#include "core/model/references.h"
#include "core/rewrite/graph_surgery.h"
#include "core/schema/field_text.h"
#include "core/tools/check/validator.h"
#include "core/tools/edit/custom_options.h"
#include "core/tools/edit/edit.h"
#include "core/tools/fit/arena_plan.h"
#include "core/tools/quantize/quantize.h"

namespace flatlens::api {
namespace {

std::vector<std::string> referencesOf(SubgraphId subgraph, const std::vector<TensorId>& tensors) {
  std::vector<std::string> references;
  references.reserve(tensors.size());
  for (const TensorId id : tensors) references.push_back(id ? referenceText(TensorRef{subgraph, id}) : "");
  return references;
}

OperatorInfo describeOperator(const flatlens::Model& model, OperatorRef ref) {
  const Operator& op = model[ref];
  OperatorInfo info{referenceText(ref), op.type(), referencesOf(ref.subgraph, op.inputs),
                    referencesOf(ref.subgraph, op.outputs)};
  if (op.options)
    for (const Field& field : op.options.type()->fields) info.options[field.name] = fieldText(op.options, field);
  for (const CustomOption& option : editableCustomOptions(op.customOptions)) info.options[option.name] = option.text;
  return info;
}

Report reportOf(const std::vector<EditResult>& results, const flatlens::Model& before) {
  Report report;
  for (const EditResult& result : results) {
    for (const EditNote& note : result.notes) report.sentences.push_back(note.text);
    if (result.report.type() != typeid(QuantizeReport)) continue;
    QuantizeReport measured = std::any_cast<QuantizeReport>(result.report);
    measured.before.bytes = savedBytes(before);
    measured.after.bytes = savedBytes(*result.model);
    report.tables = {{"result", trialRows(measured)}};
    report.json = quantizeJson(measured);
  }
  return report;
}

}  // namespace

TensorInfo describeTensor(const flatlens::Model& model, TensorRef ref) {
  const Tensor& tensor = model[ref];
  return {.reference = referenceText(ref),
          .name = tensor.name,
          .type = typeName(tensor.type),
          .shape = tensor.shape,
          .shapeSignature = tensor.shapeSignature,
          .scales = tensor.quantization.scales,
          .zeroPoints = tensor.quantization.zeroPoints,
          .quantizedAxis = tensor.quantization.axis,
          .isConstant = model.isConstant(tensor)};
}

Model::Model(Data data) : data_(std::make_shared<const Data>(std::move(data))) {}

Model Model::open(const std::string& path) {
  const ModelFile file = openModelFile(path);
  return Model({file.model, file, path});
}

Model Model::ofBytes(std::span<const std::byte> content) {
  const ModelFile file = parseModelFile(Bytes::copyOf(content.data(), content.size()));
  return Model({file.model, file});
}

std::string Model::format() const { return std::string(data_->model->format->name); }

std::vector<SubgraphInfo> Model::subgraphs() const {
  const flatlens::Model& model = *data_->model;
  std::vector<SubgraphInfo> infos;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    SubgraphInfo info{subgraph.name, referencesOf(id, subgraph.inputs), referencesOf(id, subgraph.outputs)};
    for (const TensorId tensor : subgraph.tensors.ids()) info.tensors.push_back(describeTensor(model, {id, tensor}));
    for (const OperatorId op : subgraph.order) info.operators.push_back(describeOperator(model, {id, op}));
    infos.push_back(std::move(info));
  }
  return infos;
}

std::vector<std::string> Model::signatureKeys() const {
  std::vector<std::string> keys;
  for (const Signature& signature : data_->model->signatures) keys.push_back(signature.key);
  return keys;
}

std::vector<SignatureInfo> Model::signatures() const {
  std::vector<SignatureInfo> infos;
  for (const Signature& signature : data_->model->signatures) {
    SignatureInfo& info = infos.emplace_back(SignatureInfo{signature.key, signature.subgraph.value});
    for (const auto& [name, id] : signature.inputs)
      info.inputs[name] = referenceText(TensorRef{signature.subgraph, id});
    for (const auto& [name, id] : signature.outputs)
      info.outputs[name] = referenceText(TensorRef{signature.subgraph, id});
  }
  return infos;
}

std::vector<TensorInfo> Model::tensorsFor(int32_t subgraph,
                                          const std::vector<std::vector<int32_t>>& inputShapes) const {
  flatlens::Model sized = *data_->model;
  const SubgraphId id(subgraph);
  const std::vector<TensorId> inputs = sized.subgraphs[id].inputs;
  require(inputs.size() == inputShapes.size(), "the subgraph takes {} inputs, not {}", inputs.size(),
          inputShapes.size());
  for (size_t i = 0; i < inputs.size(); ++i) sized.edit(TensorRef{id, inputs[i]}).shape = inputShapes[i];
  propagateShapes(sized, *data_->model, {.everything = true});
  std::vector<TensorInfo> infos;
  for (const TensorId tensor : sized.subgraphs[id].tensors.ids()) {
    infos.push_back(describeTensor(*data_->model, {id, tensor}));
    infos.back().shape = sized[TensorRef{id, tensor}].shape;
  }
  return infos;
}

TensorInfo Model::tensor(std::string_view tensor) const {
  return describeTensor(*data_->model, resolveTensor(*data_->model, tensor));
}

Value Model::constantInPlace(std::string_view tensor) const {
  const flatlens::Model& model = *data_->model;
  const TensorRef ref = resolveTensor(model, tensor);
  require(model.isConstant(model[ref]), "{} is not a constant", describe(model, ref));
  return Value({decodeConstant(model, model[ref]), data_->model, ref});
}

Value Model::constant(std::string_view tensor) const {
  Value::Data copy = *constantInPlace(tensor).data_;
  copy.array = Array(copy.array.arrayType(), Bytes::copyOf(copy.array.bytes().text()));
  requireUnchanged(data_->origin);
  return Value(std::move(copy));
}

int64_t Model::arenaBytes(std::string_view targetName) const {
  const Target& target = findTarget(targetName);
  require(target.runtime == Runtime::Micro, "{} is not a target of TFLite Micro", target.name);
  const ArenaPlan plan = planArena(*data_->model, target);
  require(plan.isExact(), "flatlens cannot know {}", fmt::join(plan.missing, ", or "));
  return plan.requiredBytes;
}

std::vector<Problem> Model::check() const { return check(referenceTarget.name); }

std::vector<Problem> Model::check(std::string_view target) const {
  std::vector<Problem> problems;
  for (const flatlens::Problem& found : checkModel(*data_->model, data_->origin, findTarget(target)))
    problems.push_back(
        {found.severity == Severity::Error, std::string(found.code), locationText(found.where), found.message});
  requireUnchanged(data_->origin);
  return problems;
}

Model Model::edited(std::string_view script) const { return edited(script, {}); }

Model Model::edited(std::string_view script, const std::stop_token& stop) const {
  const std::vector<EditResult> results =
      performEdits(*data_->model, parseEditScript(decodeText(Bytes::copyOf(script))), {stop});
  requireUnchanged(data_->origin);
  if (results.empty()) return *this;
  const ModelPtr& model = results.back().model;
  for (const flatlens::Problem& caused : problemsCaused(*data_->model, *model))
    require(caused.severity != Severity::Error, "the edits cause an error: {} [{}]", caused.message, caused.code);
  return Model({model, data_->origin, data_->path, reportOf(results, *data_->model)});
}

Report Model::editReport() const { return data_->editReport; }

std::vector<std::byte> Model::bytes() const {
  return joinedBytes(serializeModel(*data_->model, data_->origin)).toVector<std::byte>();
}

void Model::save(const std::string& path) const { saveModel(path, *data_->model, data_->origin); }

}  // namespace flatlens::api
