#include "core/api/handles.h"
#include "core/base/files.h"
#include "core/formats/model_file.h"
#include "core/model/constants.h"
#include "core/model/references.h"
#include "core/schema/field_text.h"
#include "core/tools/check/validator.h"
#include "core/tools/edit/edit.h"
#include "core/tools/fit/arena_plan.h"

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
  return info;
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

TensorInfo Model::tensor(std::string_view tensor) const {
  return describeTensor(*data_->model, resolveTensor(*data_->model, tensor));
}

Value Model::constant(std::string_view tensor) const {
  const flatlens::Model& model = *data_->model;
  const TensorRef ref = resolveTensor(model, tensor);
  require(model.isConstant(model[ref]), "{} is not a constant", describe(model, ref));
  const Array decoded = decodeConstant(model, model[ref]);
  const Array copy(decoded.arrayType(), Bytes::copyOf(decoded.bytes().text()));
  requireUnchanged(data_->origin);
  return Value({copy, data_->model, ref});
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

Model Model::edited(std::string_view script) const {
  const std::vector<EditResult> results =
      performEdits(*data_->model, parseEditScript(decodeText(Bytes::copyOf(script))));
  requireUnchanged(data_->origin);
  if (results.empty()) return *this;
  const ModelPtr& model = results.back().model;
  for (const flatlens::Problem& caused : problemsCaused(*data_->model, *model))
    require(caused.severity != Severity::Error, "the edits cause an error: {} [{}]", caused.message, caused.code);
  return Model({model, data_->origin, data_->path});
}

void Model::save(const std::string& path) const { saveModel(path, *data_->model, data_->origin); }

}  // namespace flatlens::api
