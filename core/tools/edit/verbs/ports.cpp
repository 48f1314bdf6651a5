// Edits that change what a program hands the model, or gets back.

#include "core/analysis/data_flow.h"
#include "core/base/text.h"
#include "core/model/connections.h"
#include "core/model/constants.h"
#include "core/model/real_values.h"
#include "core/model/references.h"
#include "core/ops/declared_op.h"
#include "core/ops/tflite/custom/detection.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/rewrite/array_parts.h"
#include "core/rewrite/copies.h"
#include "core/rewrite/float_twin.h"
#include "core/samples/picture.h"
#include "core/tools/edit/model_info.h"
#include "core/tools/edit/surgery.h"
#include "core/tools/edit/verbs/families.h"
#include "core/tools/quantize/ranges.h"

namespace flatlens {
namespace {

PortSide sideOf(const Model& model, TensorRef port) {
  const Subgraph& subgraph = model.subgraphs[port.subgraph];
  const bool isInput = contains(subgraph.inputs, port.id);
  require(entrySubgraphs(model).contains(port.subgraph) && isInput != contains(subgraph.outputs, port.id),
          "{} is not one input or output of the model", describe(model, port));
  return isInput ? PortSide::Inputs : PortSide::Outputs;
}

TensorRef inputPort(Editing& e) {
  const TensorRef port = e.tensor(0);
  require(sideOf(e.model, port) == PortSide::Inputs, "{} is no input", describe(e.model, port));
  return port;
}

/// Gives the model `outer` in the port's place and under its name. `connect` computes the later of the two from the
/// earlier.
void wrapPort(Editing& e, TensorRef port, Tensor outer,
              const std::function<void(GraphWriter&, TensorId from, TensorId to)>& connect) {
  const PortSide side = sideOf(e.model, port);
  GraphWriter writer(e.model, port.subgraph);
  outer.name = writer[port.id].name;
  writer.graph.tensors.edit(port.id).name =
      TensorNames(e.model).unique(outer.name.empty() ? "" : outer.name + "_inner");
  const TensorId added = writer.graph.tensors.add(std::move(outer));
  if (side == PortSide::Inputs) connect(writer, added, port.id);
  for (const OperatorId op : writer.graph.order) writer.keep(op);
  if (side == PortSide::Outputs) connect(writer, port.id, added);
  replacePort(e, port, added, side);
  writer.finish();
}

Quantization portQuantization(const Editing& e, const Tensor& source, ElementType type) {
  if (isFloat(type)) return {};
  if (const std::optional<std::string> range = e.option("--range")) {
    const std::vector<std::string_view> ends = listItems(*range);
    require(ends.size() == 2 && parseReal(ends[0]) <= 0 && parseReal(ends[1]) > parseReal(ends[0]) &&
                parseReal(ends[1]) >= 0 && std::isfinite(static_cast<float>(parseReal(ends[1]) - parseReal(ends[0]))),
            "--range takes LOW,HIGH, which include 0");
    return quantizationFor({static_cast<float>(parseReal(ends[0])), static_cast<float>(parseReal(ends[1]))}, type);
  }
  require(isQuantizedActivation(source), "the model does not say what range '{}' has; give --range LOW,HIGH",
          printable(source.name));
  if (elementSize(type) != elementSize(source.type)) return quantizationFor(rangeOf(source), type);
  return {source.quantization.scales,
          {source.quantization.zeroPoint() - integerRange(source.type).min + integerRange(type).min}};
}

/// A conversion that the port has gives way to the new one.
void setPortType(Editing& e) {
  TensorRef port = e.tensor(0);
  const PortSide side = sideOf(e.model, port);
  const Tensor former = e.model[port];
  const ElementType type = parsePortType(e.text(1));
  require(former.type == ElementType::Float32 || isQuantizedActivation(former), "{} is neither float nor quantized",
          describe(e.model, port));
  if (former.type == type && !e.has("--range")) return e.note(port, "it has that type already");
  const TensorId formerId = port.id;
  if (const std::map<TensorId, TensorId> moves = stripConversions(e, port.subgraph, side, {port.id}); !moves.empty())
    port.id = moves.begin()->second;
  const Tensor inner = e.model[port];
  Tensor outer = computedLike(inner, {});
  outer.type = type;
  outer.quantization = portQuantization(e, isQuantizedActivation(former) ? former : inner, type);
  if (inner.type == type && inner.quantization.scales == outer.quantization.scales &&
      inner.quantization.zeroPoints == outer.quantization.zeroPoints)
    return;
  wrapPort(e, port, outer, [&](GraphWriter& writer, TensorId from, TensorId to) { writer.converted(from, to); });
  for (auto& [tensor, predecessor] : e.predecessors) predecessor = formerId;
  if (!isFloat(type))
    e.note({}, fmt::format("'{}' is {}", printable(former.name), quantizationFormula(outer.quantization)));
}

void setLayout(Editing& e) {
  const TensorRef port = e.tensor(0);
  const std::string layout = lowerCase(e.text(1));
  require(layout == "nchw" || layout == "nhwc", "the layout is nchw or nhwc");
  const Tensor inner = e.model[port];
  require(inner.shape.size() == 4 && !inner.quantization.isPerChannel(), "{} is no batch of images",
          describe(e.model, port));
  const std::vector<int32_t> toFirst{0, 3, 1, 2}, toLast{0, 2, 3, 1};
  const bool isFirst = layout == "nchw";
  Tensor outer = computedLike(inner, {});
  for (size_t axis = 0; axis < 4; ++axis)
    for (const auto sizes : {&Tensor::shape, &Tensor::shapeSignature})
      if (!(inner.*sizes).empty()) (outer.*sizes).at(axis) = (inner.*sizes).at((isFirst ? toFirst : toLast)[axis]);
  const bool makesFirst = isFirst == (sideOf(e.model, port) == PortSide::Outputs);
  wrapPort(e, port, outer, [&](GraphWriter& writer, TensorId from, TensorId to) {
    writer.add("TRANSPOSE", {from, writer.integers(makesFirst ? toFirst : toLast)}, {}, to);
  });
  removeTransposes(e.model);
  e.note({}, fmt::format("'{}' is now {}", printable(inner.name), shapeText(outer.shape)));
}

/// The convolution that is the input's only reader, behind pads and conversions, if its weights can be changed.
OperatorId firstConvolution(const Model& model, TensorRef input, bool passesOthers) {
  const Subgraph& subgraph = model.subgraphs[input.subgraph];
  const Connections connections(subgraph);
  for (TensorId tensor = input.id; connections.consumers(tensor).size() == 1 && !contains(subgraph.outputs, tensor);) {
    const OperatorId reader = connections.consumers(tensor)[0];
    const DeclaredOp op(model, {input.subgraph, reader});
    const OpSpec& spec = opSpec(op.op);
    if (op.op.inputs[0] != tensor) break;
    if (const auto* form = spec.formAs<LayerForm>()) {
      const bool isPlain = form->convolution && !form->depthwise && op.isConstant(1) && op.rank(1) == 4 &&
                           op.rank(0) == 4 && op.input(1).shape[3] == op.input(0).shape[3];
      return isPlain ? reader : OperatorId();
    }
    if (!passesOthers || !(spec.has(Trait::Pads) || spec.category == Category::Quantization) || op.rank(0) != 4 ||
        std::ssize(op.output().shape) != 4 || op.output().shape[3] != op.input(0).shape[3])
      break;
    tensor = op.op.outputs[0];
  }
  return {};
}

void swapChannels(Editing& e) {
  const TensorRef port = inputPort(e);
  const Tensor input = e.model[port];
  require(input.shape.size() == 4 && (input.shape[3] == 3) != (input.shape[1] == 3),
          "{} has not one axis of 3 channels", describe(e.model, port));
  const int32_t axis = input.shape[3] == 3 ? 3 : 1;
  const OperatorId layer = axis == 3 ? firstConvolution(e.model, port, true) : OperatorId();
  if (!layer)
    return wrapPort(e, port, computedLike(input, {}), [&](GraphWriter& writer, TensorId from, TensorId to) {
      writer.add("REVERSE_V2", {from, writer.integers({axis})}, {}, to);
    });
  const OperatorRef ref{port.subgraph, layer};
  const TensorRef weights{port.subgraph, e.model[ref].inputs[1]};
  ConstantInputs(e).replace(ref, 1, takenAlong(decodeConstant(e.model, e.model[weights]), 3, {2, 1, 0}));
  e.note(ref, "its weights take the channels in the other order");
}

/// A padded window would see raw zeros where it saw normalised ones, so the means then stay an operator.
void foldNormalization(Editing& e) {
  const TensorRef port = inputPort(e);
  const Tensor input = e.model[port];
  require(input.type == ElementType::Float32, "{} is not FLOAT32; make it so with set-io-type first",
          describe(e.model, port));
  const bool hasInfo = e.model.findMetadata(modelInfoName) && port.subgraph == e.model.mainSubgraph();
  const Normalization range = *parseNormalization(e.text(1), e.text(2));
  const size_t count = std::max(range.mean.size(), range.deviation.size());
  require(count == 1 || (!input.shape.empty() && std::cmp_equal(input.shape.back(), count)),
          "its last axis has not {} channels", count);
  if (hasInfo) e.model = *applyEdit(e.model, {{"set-normalization", referenceText(port), "0", "1"}});
  const auto mean = [&](size_t channel) { return range.mean[channel % range.mean.size()]; };
  const auto deviation = [&](size_t channel) { return range.deviation[channel % range.deviation.size()]; };
  bool subtracts = std::ranges::any_of(range.mean, std::identity()), divides = true;
  const OperatorRef ref{port.subgraph, firstConvolution(e.model, port, false)};
  if (ref.id && DeclaredOp(e.model, ref).input(1).type == ElementType::Float32 &&
      DeclaredOp(e.model, ref).isConstant(2)) {
    const DeclaredOp layer(e.model, ref);
    Array weights = decodeConstant(e.model, layer.input(1)).clone(),
          bias = decodeConstant(e.model, layer.input(2)).clone();
    const bool takesMeans =
        layer.op.options.enumName("padding") == "VALID" || weights.shape()[1] * weights.shape()[2] == 1;
    for (int64_t i = 0; float& weight : weights.writable<float>()) {
      weight /= deviation(i % weights.shape()[3]);
      if (takesMeans)
        bias.writable<float>()[i / (weights.size() / bias.size())] -= weight * mean(i % weights.shape()[3]);
      ++i;
    }
    ConstantInputs constants(e);
    constants.replace(ref, 1, weights);
    constants.replace(ref, 2, bias);
    subtracts &= !takesMeans;
    divides = false;
  }
  if (!subtracts && !divides) return;
  wrapPort(e, port, computedLike(input, {}), [&](GraphWriter& writer, TensorId value, TensorId to) {
    const auto list = [&](const std::vector<float>& numbers) {
      return writer.constant(Array::of({toDimension(std::ssize(numbers))}, numbers));
    };
    std::vector<float> factors;
    factors.reserve(range.deviation.size());
    for (const float each : range.deviation) factors.push_back(1 / each);
    if (subtracts) value = writer.add("SUB", {value, list(range.mean)});
    writer.deliver(divides ? writer.add("MUL", {value, list(factors)}) : value, to);
  });
}

void appendToOutput(Editing& e) {
  const TensorRef port = e.tensor(0);
  const Tensor scores = e.model[port];
  const std::string& kind = e.text(1);
  require(sideOf(e.model, port) == PortSide::Outputs && !scores.shape.empty(), "{} is no output with scores",
          describe(e.model, port));
  require((kind == "top-k") == (e.count() == 3) && (kind == "softmax" || kind == "argmax" || kind == "top-k"),
          "it takes softmax, argmax, or top-k and a number");
  Tensor outer = computedLike(scores, {});
  if (kind == "softmax") {
    outer.quantization = knownOpSpec("SOFTMAX").fixedOutput(outer.type).value_or(Quantization());
    return wrapPort(e, port, outer, [](GraphWriter& writer, TensorId from, TensorId to) {
      writer.addWith("SOFTMAX", {from}, Record("SoftmaxOptions").setReal("beta", 1), to);
    });
  }
  const int32_t count = kind == "top-k" ? toDimension(parseInteger(e.text(2))) : 1;
  require(count >= 1 && count <= scores.shape.back(), "there are {} scores", scores.shape.back());
  for (Shape* sizes : {&outer.shape, &outer.shapeSignature})
    if (!sizes->empty()) kind == "top-k" ? void(sizes->back() = count) : sizes->pop_back();
  Tensor indices{
      .type = ElementType::Int32, .shape = outer.shape, .shapeSignature = outer.shapeSignature, .hasRank = true};
  wrapPort(e, port, kind == "top-k" ? outer : indices, [&](GraphWriter& writer, TensorId from, TensorId to) {
    if (kind == "argmax")
      return void(writer.add("ARG_MAX", {from, writer.integers({toDimension(std::ssize(scores.shape) - 1)}, Shape())},
                             {{"output_type", static_cast<int>(ElementType::Int32)}}, to));
    indices.name = scores.name + "_classes";
    writer.append({.code = makeOperatorCode("TOPK_V2"),
                   .inputs = {from, writer.integers({count}, Shape())},
                   .outputs = {to, writer.graph.outputs.emplace_back(writer.adopted(indices))}});
  });
  // The labels of the scores do not fit these.
  e.predecessors.clear();
}

void cutPostProcess(Editing& e) {
  const SubgraphId id = e.model.mainSubgraph();
  const std::vector<OperatorId>& order = e.before.subgraphs[id].order;
  const auto found = std::ranges::find_if(order, [&](OperatorId op) {
    return findDetectionOptions(e.before[OperatorRef{id, op}]).has_value();
  });
  require(found != order.end() && DeclaredOp(e.before, {id, *found}).isConstant(2),
          "the model has no SSD post-process with constant anchors");
  const Operator& op = e.before[OperatorRef{id, *found}];
  const DetectionOptions options = *findDetectionOptions(op);
  const TensorRef anchors{id, op.inputs[2]};
  const Array reals = RealValues(e.before, anchors, decodeConstant(e.before, e.before[anchors])).toFloat32();
  std::string table = "y_centre,x_centre,height,width\n";
  for (int64_t i = 0; i + 4 <= reals.size(); i += 4)
    table += fmt::format("{}\n", fmt::join(reals.values<float>().subspan(i, 4), ","));
  e.model = *applyEdit(e.model, {{"pack-file", "anchors.csv", inlineFile(Bytes::copyOf(table))}});
  Subgraph& subgraph = e.model.subgraphs.edit(id);
  std::erase_if(subgraph.outputs, [&](TensorId output) { return contains(op.outputs, output); });
  require(std::ranges::none_of(op.outputs, [&](TensorId output) { return countReads(subgraph)[output.value] > 0; }),
          "other operators read what it gives");
  subgraph.outputs.insert(subgraph.outputs.end(), {op.inputs[0], op.inputs[1]});
  removeOperators(subgraph, {*found});
  e.note({}, fmt::format("the outputs are the boxes' codes, to be divided by {}, {}, {} and {}, and the scores; "
                         "`unpack` writes the anchors as anchors.csv",
                         options.yScale, options.xScale, options.heightScale, options.widthScale));
}

}  // namespace

std::vector<EditVerb> portVerbs() {
  return {
      {"set-io-type", "TENSOR TYPE [--range LOW,HIGH]",
       "Makes an input or output float, int8, uint8 or int16, for the same real values.", setPortType},
      {"set-layout", "TENSOR LAYOUT", "Makes an input or output nchw that is nhwc, or the other way round.", setLayout},
      {"swap-channels", "TENSOR", "Makes an input take BGR in place of RGB, or the other way round.", swapChannels},
      {"fold-normalization", "TENSOR MEANS DEVIATIONS",
       "Makes an input take raw pixels, from which the model computes (pixel - mean) / deviation.", foldNormalization},
      {"append", "TENSOR KIND [K]", "Puts softmax, argmax or top-k after an output.", appendToOutput},
      {"cut-post-process", "", "Ends the model before its SSD post-process, and packs the anchors as a table.",
       cutPostProcess}};
}

}  // namespace flatlens
