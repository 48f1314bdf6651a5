#include "core/formats/graphdef/graph_reader.h"

#include <map>
#include <unordered_map>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/graphdef/node_linker.h"
#include "core/formats/graphdef/node_outputs.h"
#include "core/formats/graphdef/values.h"

namespace flatlens::tf {
namespace {

const TensorValue* constantOf(const Node& node) {
  const AttrValue& value = attribute(node.attr(), "value");
  return node.op() == "Const" && value.has_tensor() ? &value.tensor() : nullptr;
}

std::string placeOf(const Node& node) { return fmt::format("node '{}'", printable(node.name())); }

class GraphReader {
 public:
  explicit GraphReader(std::shared_ptr<const SavedModel> saved)
      : saved_(std::move(saved)), meta_(saved_->meta_graphs(0)), graph_(meta_.graph_def()), outputs_(meta_) {}

  Model read() {
    const auto& functions = graph_.library().function();
    require(!graph_.node().empty() || !functions.empty(), "not a model, or a GraphDef without any nodes");
    limitRepetition(graph_.node());
    for (int i = 0; i < functions.size(); ++i) {
      limitRepetition(functions[i].node_def());
      functionIndices_.try_emplace(functions[i].signature().name(), i + 1);
    }
    model_.format = &graphDefFormat;
    model_.description = description();
    model_.buffers.add({});
    model_.subgraphs.add(readMain());
    for (const Function& function : functions)
      model_.subgraphs.add(within(fmt::format("function '{}'", printable(function.signature().name())),
                                  [&] { return readFunction(function); }));
    markUnstatedShapes();
    return std::move(model_);
  }

 private:
  /// So that they are not shown as those of scalars.
  void markUnstatedShapes() {
    for (const SubgraphId subgraph : model_.subgraphs.ids())
      for (const TensorId id : model_.subgraphs[subgraph].tensors.ids())
        model_.edit(TensorRef{subgraph, id}).omitsShape = !model_[TensorRef{subgraph, id}].hasRank;
  }

  /// Runs before any constant is made, so that a refusal is quick.
  void limitRepetition(const Nodes& nodes) {
    for (const Node& node : nodes) {
      const TensorValue* value = constantOf(node);
      if (!value) continue;
      within(placeOf(node), [&] {
        repeatedBytes_ += repeatedBytes(*value);
        require(repeatedBytes_ <= limits::repeatedConstantBytes,
                "with it, the constants that repeat one value are past the limit of {}",
                byteSizeText(limits::repeatedConstantBytes));
      });
    }
  }

  std::string description() const {
    if (!meta_.has_meta_info_def()) return {};
    const MetaGraph::Info& info = meta_.meta_info_def();
    std::string text = fmt::format("SavedModel of TensorFlow {}, tagged {}", info.tensorflow_version(),
                                   fmt::join(info.tags().begin(), info.tags().end(), ", "));
    if (saved_->meta_graphs_size() > 1) text += fmt::format("; the first of its {} graphs", saved_->meta_graphs_size());
    return text;
  }

  Subgraph readMain() {
    Subgraph subgraph{.name = "main"};
    NodeLinker linker(subgraph, graph_.node(), outputs_, outputBudget_);
    for (const MetaGraph::NamedSignature& signature : meta_.signature_def())
      for (const auto* ports : {&signature.value().inputs(), &signature.value().outputs()})
        for (const GraphSignature::Port& port : *ports)
          linker.expect(namesNoValue(signature) ? "" : port.value().name());
    linker.link();
    describeNodes(subgraph, graph_.node());
    for (const MetaGraph::NamedSignature& signature : meta_.signature_def())
      if (!namesNoValue(signature))
        model_.signatures.push_back({signature.key(), SubgraphId(0),
                                     signatureEntries(signature.value().inputs(), linker, subgraph),
                                     signatureEntries(signature.value().outputs(), linker, subgraph)});
    // The default signature comes first, and gives the graph its inputs and outputs.
    std::ranges::sort(model_.signatures, {}, [](const Signature& signature) {
      return std::pair(signature.key != "serving_default", std::string_view(signature.key));
    });
    if (model_.signatures.empty()) {
      suggestEnds(subgraph);
    } else {
      for (const SignatureEntry& entry : model_.signatures[0].inputs) subgraph.inputs.push_back(entry.tensor);
      for (const SignatureEntry& entry : model_.signatures[0].outputs) subgraph.outputs.push_back(entry.tensor);
    }
    return subgraph;
  }

  /// Such as "__saved_model_init_op", which names a node to run.
  static bool namesNoValue(const MetaGraph::NamedSignature& signature) {
    return signature.key().starts_with("__saved_model_");
  }

  static std::vector<SignatureEntry> signatureEntries(
      const google::protobuf::RepeatedPtrField<GraphSignature::Port>& ports, NodeLinker& linker, Subgraph& subgraph) {
    std::vector<SignatureEntry> entries;
    for (const GraphSignature::Port& port : ports) {
      if (port.value().name().empty()) continue;
      entries.push_back({port.key(), linker.tensor(port.value().name())});
      Tensor& tensor = subgraph.tensors.edit(entries.back().tensor);
      if (!tensor.hasRank && port.value().has_tensor_shape())
        declarePartialShape(tensor, shapeFor(port.value().tensor_shape()));
    }
    std::ranges::sort(entries, {}, &SignatureEntry::name);
    return entries;
  }

  Subgraph readFunction(const Function& function) {
    Subgraph subgraph{.name = function.signature().name()};
    for (const Interface::Arg& argument : function.signature().input_arg())
      subgraph.inputs.push_back(
          subgraph.tensors.add({.name = argument.name(), .type = elementTypeFor(argument.type())}));
    for (const Function::IndexedArgAttrs& entry : function.arg_attr())
      if (entry.key() < subgraph.inputs.size())
        declareStatedShapes(subgraph, {subgraph.inputs[entry.key()]}, entry.value().attr());
    NodeLinker linker(subgraph, function.node_def(), outputs_, outputBudget_);
    std::unordered_map<std::string_view, std::string_view> results;
    for (const Function::Result& result : function.ret()) {
      linker.expect(result.value());
      results[result.key()] = result.value();
    }
    linker.link();
    describeNodes(subgraph, function.node_def());
    for (const Interface::Arg& output : function.signature().output_arg()) {
      require(results.contains(output.name()), "it does not say what its result '{}' is", printable(output.name()));
      subgraph.outputs.push_back(linker.tensor(results[output.name()]));
    }
    return subgraph;
  }

  void describeNodes(Subgraph& subgraph, const Nodes& nodes) {
    for (int i = 0; i < nodes.size(); ++i) {
      const Node& node = nodes[i];
      Operator& op = subgraph.operators.edit(OperatorId(i));
      op.code = codeFor(node.op());
      op.customOptions = attributeBytes(node);
      op.options = callOptions(node);
      declareStatedShapes(subgraph, op.outputs, node.attr());
      Tensor& first = subgraph.tensors.edit(op.outputs.front());
      if (const TensorValue* value = constantOf(node)) {
        first.type = elementTypeFor(value->dtype());
        declarePartialShape(first, shapeFor(value->tensor_shape()));
        first.buffer = model_.buffers.add({within(placeOf(node), [&] { return constantBytes(*value, saved_); })});
      } else if (const PartialShape shape = placeholderShape(node)) {
        declarePartialShape(first, shape);
      } else if (node.op() == "DecodeWav") {
        declareSoundShapes(subgraph, op.outputs, node.attr());
      }
    }
  }

  static void declareStatedShapes(Subgraph& subgraph, const std::vector<TensorId>& tensors, const Attrs& attributes) {
    const auto& shapes = attribute(attributes, "_output_shapes").list().shape();
    for (int i = 0; i < shapes.size() && i < std::ssize(tensors); ++i)
      declarePartialShape(subgraph.tensors.edit(tensors[i]), shapeFor(shapes[i]));
  }

  /// No rule converts DecodeWav, so nothing else would tell the shapes of a graph that starts from its outputs.
  static void declareSoundShapes(Subgraph& subgraph, const std::vector<TensorId>& outputs, const Attrs& attributes) {
    const auto desired = [&](const char* name) {
      const int64_t size = attribute(attributes, name).i();
      return size > 0 && size <= INT32_MAX ? static_cast<int32_t>(size) : -1;
    };
    declarePartialShape(subgraph.tensors.edit(outputs[0]),
                        Shape{desired("desired_samples"), desired("desired_channels")});
    if (outputs.size() > 1) declarePartialShape(subgraph.tensors.edit(outputs[1]), Shape());
  }

  PartialShape placeholderShape(const Node& node) const {
    const AttrValue& shape = attribute(node.attr(), "shape");
    if (!shape.has_shape() || !(node.op().starts_with("Placeholder") || node.op().starts_with("Variable"))) return {};
    // Early versions of TensorFlow wrote an unknown shape like that of a scalar.
    constexpr int lastAmbiguousProducer = 21;
    if (shape.shape().dim().empty() && graph_.versions().producer() <= lastAmbiguousProducer) return {};
    return shapeFor(shape.shape());
  }

  OperatorCodePtr codeFor(const std::string& type) {
    OperatorCodePtr& code = codes_[type];
    if (!code) {
      OperatorCode custom = *makeOperatorCode("CUSTOM:" + type);
      custom.type = type;
      code = model_.operatorCodes.emplace_back(std::make_shared<const OperatorCode>(std::move(custom)));
    }
    return code;
  }

  /// The functions that a node calls, in the options of the TFLite operator that is most like it.
  Record callOptions(const Node& node) const {
    std::map<std::string_view, std::vector<int64_t>> called;
    const auto add = [&](std::string_view role, const std::string& function) {
      if (const auto found = functionIndices_.find(function); found != functionIndices_.end())
        called[role].push_back(found->second);
    };
    add("", node.op());
    for (const Attr& entry : node.attr()) {
      // Attributes with an underscore are notes, such as the name of the gradient function.
      if (entry.key().starts_with('_')) continue;
      if (entry.value().has_func()) add(entry.key(), entry.value().func().name());
      for (const FunctionUse& use : entry.value().list().func()) add(entry.key(), use.name());
    }
    if (called.empty()) return {};
    if (called.contains("then_branch") && called.contains("else_branch"))
      return Record("IfOptions")
          .setInteger("then_subgraph_index", called["then_branch"].back())
          .setInteger("else_subgraph_index", called["else_branch"].back());
    if (called.contains("cond") && called.contains("body"))
      return Record("WhileOptions")
          .setInteger("cond_subgraph_index", called["cond"].back())
          .setInteger("body_subgraph_index", called["body"].back());
    std::vector<int64_t> all;
    for (const auto& [role, indices] : called) all.insert(all.end(), indices.begin(), indices.end());
    if (all.size() == 1) return Record("CallOptions").setInteger("subgraph", all[0]);
    return Record("StablehloCaseOptions").setIntegers("branch_subgraph_indices", all);
  }

  std::shared_ptr<const SavedModel> saved_;
  const MetaGraph& meta_;
  const Graph& graph_;
  NodeOutputs outputs_;
  Model model_;
  std::unordered_map<std::string_view, int64_t> functionIndices_;
  std::unordered_map<std::string, OperatorCodePtr> codes_;
  uint64_t repeatedBytes_ = 0;
  int64_t outputBudget_ = limits::furtherNodeOutputs;
};

std::optional<Model> readGraphDef(const Bytes& bytes) {
  std::shared_ptr<const SavedModel> saved = parseMessages(bytes);
  if (!saved) return std::nullopt;
  return GraphReader(std::move(saved)).read();
}

constexpr Dialect graphDefDialect{.canBeEdited = false,
                                  .canBeChecked = false,
                                  .runs = false,
                                  .hasTargets = false,
                                  .declaresShapes = false,
                                  .declaresEnds = false,
                                  .isOrdered = false,
                                  .hasSourceNodes = true,
                                  .hasLibrary = true,
                                  .hasTrainedLayout = true,
                                  .customOptionsTitle = "Attributes"};

}  // namespace
}  // namespace flatlens::tf

const flatlens::Format flatlens::graphDefFormat{.name = "graphdef",
                                                .title = "GraphDef",
                                                .noun = "TensorFlow graph",
                                                .extensions = {".pb", ".pbtxt"},
                                                .read = tf::readGraphDef,
                                                .dialect = tf::graphDefDialect};
