#include "core/rewrite/copies.h"

#include "core/model/connections.h"
#include "core/ops/declared_op.h"
#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/rewrite/array_parts.h"
#include "core/rewrite/graph_writer.h"

namespace flatlens {
namespace {

using Permutation = std::vector<int32_t>;

bool padsLikeSame(const DeclaredOp& pad, const DeclaredOp& layer) {
  const std::vector<int32_t> amounts = pad.numbers(1);
  if (amounts.size() != 8 || pad.op.inputs.size() != 2 || amounts[0] + amounts[1] + amounts[6] + amounts[7] != 0 ||
      layer.rank(1) != 4)
    return false;
  for (const auto& [axis, stride, dilation] :
       {std::tuple(1, "stride_h", "dilation_h_factor"), {2, "stride_w", "dilation_w_factor"}}) {
    const WindowAxis same = slideWindow(pad.input(0).shape[axis], layer.input(1).shape[axis], layer.option(stride),
                                        layer.option(dilation), true);
    if (isDynamicAxis(pad.input(0), axis) || same.padding != amounts[size_t{2} * axis] ||
        same.output != layer.output().shape.at(axis))
      return false;
  }
  return pad.input(0).quantization.scales == pad.output().quantization.scales &&
         pad.input(0).quantization.zeroPoints == pad.output().quantization.zeroPoints;
}

Shape permuted(const Shape& sizes, const Permutation& axes) {
  Shape result;
  for (const int32_t axis : axes) result.push_back(sizes.at(axis));
  return result;
}

Permutation inverseOf(const Permutation& axes) {
  Permutation inverse(axes.size());
  for (int32_t i = 0; const int32_t axis : axes) inverse.at(axis) = i++;
  return inverse;
}

/// Leaves each transpose undone for as long as its readers can work on its input instead.
class TransposeSinker {
 public:
  TransposeSinker(GraphWriter& writer, bool passesOthers) : writer_(writer), passesOthers_(passesOthers) {}

  void rewrite() {
    for (const OperatorId id : writer_.graph.order) {
      const Operator op = writer_.graph.operators[id];
      if (takeTranspose(op) || (passesOthers_ && takePassage(id, op))) continue;
      for (size_t i = 0; i < op.inputs.size(); ++i)
        if (const TensorId form = settled(op.inputs[i]); form != op.inputs[i])
          writer_.graph.operators.edit(id).inputs[i] = form;
      writer_.keep(id);
    }
    for (const TensorId output : writer_.graph.outputs)
      if (const TensorId form = settled(output); form != output) writer_.forward(output, form);
    writer_.finish();
  }

 private:
  /// The tensor is `source` transposed so.
  struct Pending {
    TensorId source;
    Permutation axes;
    bool isWritten = false;
  };

  TensorId settled(TensorId tensor) {
    const auto found = pending_.find(tensor);
    if (found == pending_.end()) return tensor;
    auto& [source, axes, isWritten] = found->second;
    if (std::ranges::is_sorted(axes)) return source;
    if (!std::exchange(isWritten, true)) writer_.add("TRANSPOSE", {source, writer_.integers(axes)}, {}, tensor);
    return tensor;
  }

  bool takeTranspose(const Operator& op) {
    const DeclaredOp declared(writer_.model, writer_.graph, op);
    const Permutation axes = declared.numbers(1);
    if (!opSpec(op).has(Trait::Transposes) || axes.empty() || std::ranges::min(axes) < 0 ||
        declared.input(0).quantization.scales != declared.output().quantization.scales ||
        declared.input(0).quantization.zeroPoints != declared.output().quantization.zeroPoints ||
        declared.output().quantization.isPerChannel())
      return false;
    const auto earlier = pending_.find(op.inputs[0]);
    pending_[op.outputs[0]] = earlier == pending_.end()
                                  ? Pending{op.inputs[0], axes}
                                  : Pending{earlier->second.source, permuted(earlier->second.axes, axes)};
    return true;
  }

  bool takePassage(OperatorId id, const Operator& op) {
    const OpSpec& spec = opSpec(op);
    const auto* form = spec.formAs<ElementwiseForm>();
    const bool pads = spec.has(Trait::Pads);
    if (op.outputs.size() != 1 || !((form && !form->alignsFirstAxes) || spec.has(Trait::Joins) || pads) ||
        writer_[op.outputs[0]].quantization.isPerChannel())
      return false;
    const auto first = std::ranges::find_if(op.inputs, [&](TensorId input) { return pending_.contains(input); });
    if (first == op.inputs.end()) return false;
    const Permutation axes = pending_[*first].axes, back = inverseOf(axes);
    const auto passes = [&](TensorId input) {
      if (pending_.contains(input)) return pending_[input].axes == axes;
      return writer_.isConstant(input) && !writer_[input].quantization.isPerChannel() &&
             writer_[input].shape.size() <= axes.size();
    };
    const std::vector<int32_t> amounts = DeclaredOp(writer_.model, writer_.graph, op).numbers(1);
    if (std::ranges::is_sorted(axes) || !std::ranges::all_of(op.inputs, passes) ||
        (pads && amounts.size() != 2 * axes.size()))
      return false;

    Operator moved = op;
    for (TensorId& input : std::span(moved.inputs).first(pads ? 1 : moved.inputs.size()))
      input = pending_.contains(input) ? pending_[input].source : transposedConstant(input, back);
    if (pads) {
      std::vector<int32_t> movedAmounts;
      for (const size_t axis : back)
        movedAmounts.insert(movedAmounts.end(), {amounts[2 * axis], amounts[2 * axis + 1]});
      moved.inputs[1] = writer_.integers(movedAmounts, writer_[op.inputs[1]].shape);
    }
    if (spec.has(Trait::Joins))
      moved.options.setInteger("axis", axes[(op.options.integer("axis") + axes.size()) % axes.size()]);
    Tensor& output = writer_.graph.tensors.edit(moved.outputs[0] = writer_.like(op.outputs[0], "moved"));
    output.shape = permuted(output.shape, back);
    if (!output.shapeSignature.empty()) output.shapeSignature = permuted(output.shapeSignature, back);
    pending_[op.outputs[0]] = {moved.outputs[0], axes};
    writer_.graph.operators.edit(id) = moved;
    writer_.keep(id);
    return true;
  }

  TensorId transposedConstant(TensorId constant, const Permutation& axes) {
    const Array value = writer_.value(constant);
    if (value.size() == 1) return constant;
    Shape shape = value.shape();
    shape.insert(shape.begin(), axes.size() - shape.size(), 1);
    return writer_.constant(transposedArray(value.reshaped(shape), axes), writer_[constant].quantization,
                            writer_[constant].name);
  }

  GraphWriter& writer_;
  bool passesOthers_;
  std::map<TensorId, Pending> pending_;
};

int64_t transposeCount(const Subgraph& subgraph) {
  return std::ranges::count_if(subgraph.order,
                               [&](OperatorId op) { return opSpec(subgraph.operators[op]).has(Trait::Transposes); });
}

}  // namespace

int foldPads(Model& model) {
  const Model before = model;
  std::map<OperatorRef, TensorId> unpadded;
  std::set<OperatorRef> pads;
  for (const SubgraphId id : before.subgraphs.ids()) {
    const Subgraph& subgraph = before.subgraphs[id];
    const Connections connections(subgraph);
    const std::vector<int> reads = countReads(subgraph);
    for (const OperatorId opId : subgraph.order) {
      const DeclaredOp layer(before, {id, opId});
      const auto* form = opSpec(layer.op).formAs<LayerForm>();
      if (!form || !form->convolution || form->operands.input != 0 || !layer.op.options ||
          layer.op.options.enumName("padding") != "VALID" || layer.rank(0) != 4)
        continue;
      const OperatorId producer = connections.producer(layer.op.inputs[0]);
      // A layer that quantizes its input as it runs does not leave zeros as they are.
      if (!producer || reads[layer.op.inputs[0].value] != 1 ||
          isFloat(layer.input(0).type) != isFloat(layer.input(1).type))
        continue;
      if (const DeclaredOp pad(before, {id, producer}); opSpec(pad.op).has(Trait::Pads) && padsLikeSame(pad, layer)) {
        unpadded[{id, opId}] = pad.op.inputs[0];
        pads.insert({id, producer});
      }
    }
  }
  return replaceOperators(model, [&](GraphWriter& writer, OperatorId id, const Operator&) {
    if (const auto found = unpadded.find({writer.id, id}); found != unpadded.end()) {
      Operator& layer = writer.graph.operators.edit(id);
      layer.inputs[0] = found->second;
      layer.options.setInteger("padding", 0);
    }
    return pads.contains({writer.id, id});
  });
}

int removeTransposes(Model& model) {
  int64_t removed = 0;
  for (const SubgraphId id : model.subgraphs.ids())
    for (const bool passesOthers : {false, true}) {
      const int64_t before = transposeCount(model.subgraphs[id]);
      if (before == 0) break;
      Model draft = model;
      GraphWriter writer(draft, id);
      TransposeSinker(writer, passesOthers).rewrite();
      if (transposeCount(writer.graph) >= before) continue;
      removed += before - transposeCount(writer.graph);
      model = draft;
    }
  return static_cast<int>(removed);
}

}  // namespace flatlens
