#include "core/rewrite/graph_writer.h"

#include "core/analysis/inference.h"
#include "core/model/usage.h"
#include "core/targets/litert/versions.h"

namespace flatlens {

GraphWriter::GraphWriter(Model& edited, SubgraphId subgraph)
    : model(edited),
      id(subgraph),
      graph(edited.subgraphs.edit(subgraph)),
      wasUsed_(usedTensors(graph)),
      names_(edited) {}

bool GraphWriter::isConstant(TensorId tensor) const {
  const Tensor* found = graph.tensors.find(tensor);
  return found && model.isConstant(*found) && !found->isVariable && !contains(graph.inputs, tensor);
}

BufferId GraphWriter::bufferOf(const Array& value) {
  if (buffers_.empty())
    for (const BufferId buffer : model.buffers.ids())
      if (const Buffer& each = model.buffers[buffer];
          !each.data.empty() && !each.outside && !each.external && each.data.size() <= 256)
        buffers_.emplace(each.data.text(), buffer);
  const Bytes bytes = encodeConstant(value);
  const auto found = buffers_.find(bytes.text());
  return found != buffers_.end() ? found->second : buffers_[bytes.text()] = addBuffer(model, bytes);
}

TensorId GraphWriter::constant(const Array& value, const Quantization& quantization, std::string name) {
  const TensorId tensor = graph.tensors.add({.name = std::move(name)});
  setConstant(tensor, value, quantization);
  return tensor;
}

void GraphWriter::setConstant(TensorId target, const Array& value, const Quantization& quantization) {
  const BufferId buffer = bufferOf(value);
  Tensor& tensor = graph.tensors.edit(target);
  tensor = {.name = tensor.name,
            .type = value.type(),
            .shape = value.shape(),
            .hasRank = true,
            .buffer = buffer,
            .quantization = quantization};
}

TensorId GraphWriter::integers(const std::vector<int32_t>& numbers, const std::optional<Shape>& shape) {
  const Shape sizes = shape.value_or(Shape{toDimension(numbers.size())});
  TensorId& tensor = lists_[{numbers, sizes}];
  if (!tensor) tensor = constant(Array::of(sizes, numbers));
  return tensor;
}

TensorId GraphWriter::like(TensorId tensor, std::string_view suffix) {
  const std::string& name = graph.tensors[tensor].name;
  return graph.tensors.add(computedLike(
      graph.tensors[tensor], name.empty() || suffix.empty() ? "" : names_.unique(fmt::format("{}/{}", name, suffix))));
}

TensorId GraphWriter::add(std::string_view type, std::vector<TensorId> inputs, OptionList options, TensorId output) {
  const std::string_view table = knownOpSpec(type).options;
  Record record = table.empty() ? Record() : Record(table);
  for (const auto& [name, number] : options) record.setInteger(name, number);
  return addWith(type, std::move(inputs), std::move(record), output);
}

TensorId GraphWriter::addWith(std::string_view type, std::vector<TensorId> inputs, Record options, TensorId output) {
  const bool isNew = !output;
  if (isNew) {
    const Tensor& data = graph.tensors[inputs.at(knownOpSpec(type).dataInput)];
    output = graph.tensors.add({.type = data.type, .hasRank = true, .quantization = data.quantization});
  }
  const OperatorId op = append({.code = makeOperatorCode(type),
                                .inputs = std::move(inputs),
                                .outputs = {output},
                                .options = std::move(options)});
  if (!isNew) return output;
  const Inferred inferred = Inference(model, id).infer(op);
  require(inferred.outputs.has_value(), "a {} does not fit there: {}", type, inferred.refusal);
  Tensor& tensor = graph.tensors.edit(output);
  if (std::exchange(tensor.type, inferred.outputs->front().element) != inferred.outputs->front().element)
    tensor.quantization = {};
  tensor.shape = inferred.outputs->front().shape;
  for (const TensorId input : graph.operators[op].inputs)
    if (const Tensor* source = graph.tensors.find(input); source && !hasFixedShape(*source))
      tensor.shapeSignature = source->shape == tensor.shape && tensor.shapeSignature.empty()
                                  ? source->shapeSignature
                                  : Shape(tensor.shape.size(), -1);
  return output;
}

TensorId GraphWriter::reshaped(TensorId tensor, const Shape& shape, TensorId output) {
  if (!output && graph.tensors[tensor].shape == shape) return tensor;
  if (!shape.empty()) return addWith("RESHAPE", {tensor, integers(shape)}, {}, output);
  // An empty list is no constant to a runtime.
  return addWith("RESHAPE", {tensor}, Record("ReshapeOptions").setIntegers("new_shape", {}), output);
}

TensorId GraphWriter::sliced(TensorId tensor, size_t axis, int32_t first, int32_t count, TensorId output) {
  Shape begin(graph.tensors[tensor].shape.size()), size = graph.tensors[tensor].shape;
  if (!output && size.at(axis) == count) return tensor;
  begin.at(axis) = first;
  size[axis] = count;
  return addWith("SLICE", {tensor, integers(begin), integers(size)}, {}, output);
}

TensorId GraphWriter::joined(std::vector<TensorId> parts, int axis, TensorId output, size_t mostAtOnce) {
  for (size_t first = 0; parts.size() > mostAtOnce; first = first + 2 < parts.size() ? first + 1 : 0) {
    const auto begin = parts.begin() + first,
               end = begin + std::min({mostAtOnce, parts.size() - first, parts.size() - mostAtOnce + 1});
    *begin = add("CONCATENATION", {begin, end}, {{"axis", axis}});
    parts.erase(begin + 1, end);
  }
  if (parts.size() == 1) return reshaped(parts[0], Shape(graph.tensors[parts[0]].shape), output);
  return add("CONCATENATION", std::move(parts), {{"axis", axis}}, output);
}

TensorId GraphWriter::converted(TensorId from, TensorId output) {
  return addWith(isFloat(graph.tensors[output].type) ? "DEQUANTIZE" : "QUANTIZE", {from}, {}, output);
}

OperatorId GraphWriter::append(Operator op) { return order_.emplace_back(graph.operators.add(std::move(op))); }

void GraphWriter::forward(TensorId from, TensorId to) {
  if (contains(graph.outputs, from)) {
    const Shape shape = graph.tensors[to].shapeSignature;
    if (std::ranges::count(shape, -1) > 1)
      addWith("RESHAPE", {to, add("SHAPE", {to}, {{"out_type", static_cast<int>(ElementType::Int32)}})}, {}, from);
    else
      reshaped(to, std::ranges::count(shape, -1) == 1 ? shape : graph.tensors[to].shape, from);
  }
  forwards_[from] = to;
}

void GraphWriter::deliver(TensorId result, TensorId output) {
  if (result == output) return;
  if (order_.empty() || result.value < std::ssize(wasUsed_) ||
      graph.operators[order_.back()].outputs != std::vector{result})
    return forward(output, result);
  graph.operators.edit(order_.back()).outputs = {output};
}

TensorId GraphWriter::adopted(Tensor tensor) {
  if (!tensor.name.empty()) tensor.name = names_.unique(tensor.name);
  return graph.tensors.add(std::move(tensor));
}

void GraphWriter::followForwards(OperatorId op) {
  for (size_t i = 0; i < graph.operators[op].inputs.size(); ++i)
    if (const auto found = forwards_.find(graph.operators[op].inputs[i]); found != forwards_.end())
      graph.operators.edit(op).inputs[i] = found->second;
}

void GraphWriter::finish() {
  const std::set<OperatorId> kept(order_.begin(), order_.end());
  for (const OperatorId op : graph.operators.ids())
    if (!kept.contains(op)) graph.operators.remove(op);
  graph.order = order_;
  std::vector<TensorId> tensors = graph.tensors.ids();
  std::erase_if(tensors,
                [&](TensorId tensor) { return tensor.value < std::ssize(wasUsed_) && !wasUsed_[tensor.value]; });
  removeIfUnused(graph, tensors);
  raiseToNeededVersions(model, id);
}

int replaceOperators(Model& model, const Replacement& replace) {
  int total = 0;
  for (const SubgraphId id : model.subgraphs.ids()) {
    Model draft = model;
    GraphWriter writer(draft, id);
    int count = 0;
    for (const OperatorId op : model.subgraphs[id].order) {
      writer.followForwards(op);
      if (replace(writer, op, Operator(writer.graph.operators[op])))
        ++count;
      else
        writer.keep(op);
    }
    if (count == 0) continue;
    writer.finish();
    model = draft;
    total += count;
  }
  return total;
}

void raiseToNeededVersions(Model& model, SubgraphId id) {
  for (const OperatorId op : model.subgraphs[id].order)
    if (const int needed = neededVersion({model, {id, op}}); needed > model[OperatorRef{id, op}].code->version) {
      OperatorCodePtr code = makeOperatorCode(model[OperatorRef{id, op}].type(), needed);
      model.edit(OperatorRef{id, op}).code = std::move(code);
    }
}

}  // namespace flatlens
