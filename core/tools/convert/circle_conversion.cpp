#include "core/tools/convert/circle_conversion.h"

#include "core/formats/flatbuffer/model_schema.h"
#include "core/model/connections.h"
#include "core/model/references.h"

namespace flatlens {
namespace {

/// The fields of `record` that `type` has too. A null record stays null.
Record retyped(const Record& record, const TableType& type) {
  if (!record) return {};
  Record result(type);
  for (const Record::Entry& entry : record.entries())
    if (const Field* field = type.find(entry.field->name)) result.store(*field, entry.value);
  return result;
}

class SiblingConverter {
 public:
  SiblingConverter(Model& model, const Format* format, Obstacles& obstacles)
      : model_(model), target_(schemaOf(format)), toCircle_(format == Format::Circle), obstacles_(obstacles) {}

  void convert() {
    for (const SubgraphId id : model_.subgraphs.ids()) {
      Subgraph& subgraph = model_.subgraphs.edit(id);
      attempt(id, [&] { convertSubgraph(subgraph); });
      if (!toCircle_) detachEmptyData(subgraph);
      for (const TensorId tensor : subgraph.tensors.ids())
        attempt(TensorRef{id, tensor}, [&] { convertTensor(subgraph.tensors.edit(tensor)); });
      for (const OperatorId op : subgraph.order)
        attempt(OperatorRef{id, op}, [&] { convertOperator(subgraph.operators.edit(op)); });
    }
    if (model_.buffers.size() == 0) model_.buffers.add({});
    for (const BufferId id : model_.buffers.ids())
      if (model_.buffers[id].external) model_.buffers.edit(id) = {.data = model_.buffers[id].data, .outside = true};
    // LiteRT refuses a file that lists a code it lacks, even if no operator has that code.
    if (!toCircle_) std::erase_if(model_.operatorCodes, [](const OperatorCodePtr& code) { return code->builtin < 0; });
    model_.rest = retyped(model_.rest, target_.model);
    if (model_.rest) model_.rest.setInteger("version", target_.version);
  }

 private:
  template <typename Ref, typename Action>
  void attempt(Ref ref, Action action) {
    try {
      action();
    } catch (const Error& error) {
      obstacles_[error.what()].push_back(describe(model_, ref));
    }
  }

  void requireKnownType(ElementType type) const {
    const bool lacking = toCircle_ ? type >= ElementType::Int2 : type < ElementType::Float32;
    require(!lacking || type == ElementType::UInt4, "there is no type {}", type);
  }

  /// The two number UINT4 differently, also where an option names a type.
  void convertTypeFields(Record& record) const {
    if (!record) return;
    for (const Field& field : record.type()->fields) {
      if (field.enumType != &tensorTypes_) continue;
      constexpr int tfLiteUInt4 = static_cast<int>(ElementType::UInt4);
      const int64_t type = record.integer(field.name);
      if (type == (toCircle_ ? tfLiteUInt4 : circleUInt4))
        record.setInteger(field.name, toCircle_ ? circleUInt4 : tfLiteUInt4);
      else
        requireKnownType(ElementType(type));
    }
  }

  void convertSubgraph(Subgraph& subgraph) const {
    require(toCircle_ || subgraph.rest.integer("deprecated_data_format") == 0,
            "there is no data format CHANNELS_FIRST");
    subgraph.rest = retyped(subgraph.rest, target_.subgraph);
  }

  void convertTensor(Tensor& tensor) const {
    requireKnownType(tensor.type);
    if (toCircle_) {
      require(tensor.rest.integer("external_buffer") == 0 || model_.isConstant(tensor),
              "there are no external buffers, and the file with the data was not read");
      // To ONE a missing shape is unknown, and only an empty one is a scalar's.
      if (tensor.hasRank || model_.isConstant(tensor)) tensor.omitsShape = false;
    } else {
      require(tensor.rest.integer("compression_type") == 0, "there is no Huffman compression");
    }
    if (const Record& details = tensor.quantization.details();
        details && !target_.quantization.field("details").enumType->find(*details.type()))
      fail("there is no {}", details.type()->name);
    tensor.quantization.rest = retyped(tensor.quantization.rest, target_.quantization);
    tensor.rest = retyped(tensor.rest, target_.tensor);
    if (std::vector<Record> variants = tensor.rest.tables("variant_tensors"); !variants.empty()) {
      for (Record& variant : variants) convertTypeFields(variant);
      tensor.rest.setTables("variant_tensors", std::move(variants));
    }
  }

  void convertOperator(Operator& op) const {
    constexpr int shuffled16x1 = 127;
    require(!op.options.is("FullyConnectedOptions") || op.options.integer("weights_format") != shuffled16x1,
            "there is no weights format SHUFFLED16x1FLOAT32");
    convertTypeFields(op.options);
  }

  /// LiteRT takes a tensor with an empty vector of data for a constant, which is right only for one without elements.
  void detachEmptyData(Subgraph& subgraph) const {
    const Connections connections(subgraph);
    for (const TensorId id : subgraph.tensors.ids()) {
      Tensor& tensor = subgraph.tensors.edit(id);
      const Buffer* buffer = model_.buffers.find(tensor.buffer);
      if (!buffer || !buffer->data.empty() || !buffer->rest.has("data")) continue;
      if (std::ranges::count(tensor.shape, 0) == 0 || connections.producer(id) ||
          std::ranges::count(subgraph.inputs, id) > 0)
        tensor.buffer = {};
    }
  }

  Model& model_;
  const ModelSchema& target_;
  bool toCircle_;
  Obstacles& obstacles_;
  const EnumType& tensorTypes_ = enumType("TensorType");
};

std::string obstacleLines(const Obstacles& obstacles) {
  constexpr size_t mostListed = 5;
  std::string lines;
  for (const auto& [cause, places] : obstacles) {
    lines +=
        fmt::format("\n  {}: {}", cause, fmt::join(std::span(places).first(std::min(places.size(), mostListed)), ", "));
    if (places.size() > mostListed) lines += fmt::format(" and {} more", places.size() - mostListed);
  }
  return lines;
}

}  // namespace

ModelPtr convertSibling(const Model& model, const Format* format) {
  const auto converted = std::make_shared<Model>(model);
  if (model.format == format) return converted;
  Obstacles obstacles;
  if (format == Format::TfLite) *converted = decomposeForTfLite(model, obstacles);
  SiblingConverter(*converted, format, obstacles).convert();
  converted->format = format;
  require(obstacles.empty(), "{} cannot express this model:{}", format->title, obstacleLines(obstacles));
  return converted;
}

}  // namespace flatlens
