#include "core/formats/executorch/xnnpack_reader.h"

#include "core/base/text.h"

namespace flatlens::et {
namespace {

constexpr int64_t isInput = 1, isOutput = 2, noValue = UINT32_MAX;

/// Values that a run quantizes with scales of its choice are held as floats.
ElementType elementTypeOfXnn(int64_t type) {
  using enum ElementType;
  constexpr std::array types{Float32, Float16, Int8,  UInt8,   Int32, Int8,    Int32,
                             UInt4,   Float32, UInt4, Float32, Int32, Float32, BFloat16};
  return itemAt(types, type - 1, "XNNPACK's type");
}

class XnnpackReader {
 public:
  XnnpackReader(ProgramBuilder& builder, const Bytes& data, const std::string& name)
      : builder_(builder), id_(builder.model.subgraphs.add({.name = name})), graph_(builder.model.subgraphs.edit(id_)) {
    Bytes tables = data;
    if (data.size() >= 8 && data.text().substr(4, 4) == "XH00") {
      tables = data.slice(data.load<uint32_t>(10), data.load<uint32_t>(14));
      constants_ = data.slice(data.load<uint32_t>(18), data.load<uint64_t>(22));
    }
    builder.spend(tables.size() / 16);
    ParsedFlatbuffer parsed = parseFlatbuffer(tables, tableType("xnn.Graph"));
    root_ = std::move(parsed.root);
    std::ranges::move(parsed.unknownContent, std::back_inserter(builder.model.unknownContent));
  }

  DelegatedGraph read() {
    for (const Record& value : root_.tables("values")) readValue(value.table("content"));
    for (const Record& node : root_.tables("nodes")) readNode(node);
    DelegatedGraph result{id_};
    for (const auto& [position, tensor] : inputs_) {
      result.inputs.push_back(position);
      graph_.inputs.push_back(tensor);
    }
    for (const auto& [position, tensor] : outputs_) {
      result.outputs.push_back(position);
      graph_.outputs.push_back(tensor);
    }
    return result;
  }

 private:
  void loadConstant(Tensor& tensor, int64_t index) {
    if (!root_.has("constants"))
      return builder_.setData(tensor, {itemAt(root_.tables("blobs"), index, "constant").bytes("data")});
    const Record& constant = itemAt(root_.tables("constants"), index, "constant");
    if (!constant.text("key").empty()) return builder_.setNamedData(tensor, constant.text("key"));
    builder_.setData(tensor, {constants_.slice(constant.integer("offset"), constant.integer("size"))});
  }

  void readScales(Tensor& tensor, const Record& scales) {
    Quantization& quantization = tensor.quantization;
    if (scales.is("xnn.TensorScale")) quantization = {{scales.real("scale")}, {scales.integer("zero_point")}};
    if (!scales.is("xnn.ChannelScales")) return;
    quantization.scales = scales.reals("scales");
    if (scales.integer("constant") != 0) {
      Tensor list{.shape = {toDimension(scales.integer("count"))}};
      loadConstant(list, scales.integer("constant"));
      quantization.scales = builder_.model.storedData(list).toVector<float>();
    }
    builder_.spend(quantization.scales.size() / 16);
    quantization.zeroPoints.assign(quantization.scales.size(), tensor.type == ElementType::UInt4 ? 8 : 0);
    quantization.axis = static_cast<int32_t>(scales.integer("axis"));
  }

  void readValue(const Record& content) {
    const bool isQuantized = content.is("xnn.QuantizedTensor");
    const Record& value = isQuantized ? content.table("tensor") : content;
    require(static_cast<bool>(value), "a value is of a kind newer than flatlens, or damaged");
    Tensor tensor{.name = fmt::format("{}/{}", graph_.name, value.integer("id")),
                  .type = elementTypeOfXnn(value.integer("type")),
                  .shape = value.bytes("sizes").toVector<int32_t>(),
                  .hasRank = true};
    if (isQuantized) readScales(tensor, content.table("scales"));
    if (value.integer("constant") != 0) loadConstant(tensor, value.integer("constant"));
    const TensorId id = tensors_[value.integer("id")] = graph_.tensors.add(std::move(tensor));
    if ((value.integer("flags") & isInput) != 0) inputs_[value.integer("external")] = id;
    if ((value.integer("flags") & isOutput) != 0) outputs_[value.integer("external")] = id;
  }

  TensorId tensorOf(int64_t value) const {
    require(value == noValue || tensors_.contains(value), "value {} does not exist", value);
    return value == noValue ? TensorId() : tensors_.at(value);
  }

  void readNode(const Record& node) {
    const Record& content = node.table("content");
    require(static_cast<bool>(content), "a node is of a kind newer than flatlens, or damaged");
    const std::string& table = content.type()->name;
    Operator op{.code = builder_.code("xnn::" + table.substr(table.find('.') + 1))};
    op.customOptions = argumentMap([&](flexbuffers::Builder& map) {
      for (const Field& field : content.type()->fields) {
        const char* name = field.name.c_str();
        if (field.referent == Referent::Tensor)
          (field.name.starts_with("output") ? op.outputs : op.inputs).push_back(tensorOf(content.integer(name)));
        else if (field.kind == FieldKind::ScalarList)
          map.Vector(name,
                     [&] { std::ranges::for_each(content.integers(name), [&](int64_t number) { map.Int(number); }); });
        else if (field.scalar == ScalarType::Float32)
          map.Float(name, content.real(name));
        else if (!field.obsolete)
          map.Int(name, content.integer(name));
      }
      for (const char* limit : {"min", "max"})
        if (node.has("limits")) map.Float(limit, node.table("limits").real(limit));
    });
    builder_.append(id_, std::move(op));
  }

  ProgramBuilder& builder_;
  SubgraphId id_;
  Subgraph& graph_;
  Record root_;
  Bytes constants_;
  std::map<int64_t, TensorId> tensors_;           ///< by the number that nodes use
  std::map<int64_t, TensorId> inputs_, outputs_;  ///< by position
};

}  // namespace

DelegatedGraph readXnnpackGraph(ProgramBuilder& builder, const Bytes& data, const std::string& name) {
  return within("the delegate " + printable(name), [&] { return XnnpackReader(builder, data, name).read(); });
}

}  // namespace flatlens::et
