#include "core/analysis/inference.h"
#include "core/base/limits.h"
#include "core/model/constants.h"
#include "core/model/references.h"
#include "core/ops/circle/batch_matmul.h"
#include "core/ops/circle/gru.h"
#include "core/tensor/ggml_blocks.h"
#include "core/tools/convert/circle_conversion.h"
#include "core/tools/edit/settle.h"
#include "core/tools/edit/surgery.h"

namespace flatlens {
namespace {

/// Writes the operators that take one operator's place. Their shapes are inferred afterwards.
class Replacement {
 public:
  Replacement(Model& model, OperatorRef ref)
      : model_(model), subgraph_(model.subgraphs.edit(ref.subgraph)), original_(subgraph_.operators[ref.id]) {}

  TensorId input(size_t index) const { return original_.inputs[index]; }
  const Tensor& declaredInput(size_t index) const { return subgraph_.tensors[input(index)]; }
  const Operator& original() const { return original_; }

  TensorId constant(const Array& value) {
    Tensor tensor = named("constant");
    tensor.type = value.type();
    tensor.shape = value.shape();
    tensor.buffer = addBuffer(model_, value.bytes());
    return subgraph_.tensors.add(std::move(tensor));
  }
  TensorId real(float value) { return constant(Array::of<float>({}, {value})); }
  TensorId integer(int32_t value) { return constant(Array::of<int32_t>({}, {value})); }

  TensorId add(std::string_view type, std::vector<TensorId> inputs, Record options = {}) {
    return addWithOutputs(type, std::move(inputs), std::move(options), 1).front();
  }
  std::vector<TensorId> split(TensorId tensor, int32_t axis, int32_t parts) {
    if (parts == 1) return {tensor};
    return addWithOutputs("SPLIT", {integer(axis), tensor}, Record("SplitOptions").setInteger("num_splits", parts),
                          parts);
  }
  TensorId join(std::vector<TensorId> parts, int32_t axis) {
    return add("CONCATENATION", std::move(parts), Record("ConcatenationOptions").setInteger("axis", axis));
  }
  TensorId mean(TensorId tensor, const std::vector<int32_t>& axes) {
    return add("MEAN", {tensor, constant(Array::of({toDimension(std::ssize(axes))}, axes))},
               Record("ReducerOptions").setInteger("keep_dims", 1));
  }

  /// The new operators in order. The last one gets the original's output.
  const std::vector<OperatorId>& finish() {
    Operator& last = subgraph_.operators.edit(added_.back());
    subgraph_.tensors.remove(last.outputs.front());
    last.outputs = original_.outputs;
    return added_;
  }

 private:
  Tensor named(std::string_view role) {
    const TensorId output = original_.outputs.front();
    const std::string& name = subgraph_.tensors[output].name;
    return {.name = fmt::format("{}/{}_{}", name.empty() ? std::to_string(output.value) : name, role, tensorCount_++),
            .hasRank = true};
  }

  std::vector<TensorId> addWithOutputs(std::string_view type, std::vector<TensorId> inputs, Record options, int count) {
    if (const std::string_view table = opSpec(type).options; !options && !table.empty()) options = Record(table);
    Operator op{.code = makeOperatorCode(type), .inputs = std::move(inputs), .options = std::move(options)};
    for (int i = 0; i < count; ++i) op.outputs.push_back(subgraph_.tensors.add(named(type)));
    added_.push_back(subgraph_.operators.add(op));
    return op.outputs;
  }

  Model& model_;
  Subgraph& subgraph_;
  Operator original_;
  std::vector<OperatorId> added_;
  int tensorCount_ = 0;
};

TensorId overRootMeanSquare(Replacement& r, TensorId x, const std::vector<int32_t>& axes) {
  const TensorId meanSquare = r.mean(r.add("MUL", {x, x}), axes);
  const TensorId epsilon = r.real(r.original().options.real("epsilon"));
  return r.add("MUL", {x, r.add("RSQRT", {r.add("ADD", {meanSquare, epsilon})})});
}

void decomposeInstanceNorm(Replacement& r) {
  require(r.declaredInput(0).shape.size() == 4, "it can be decomposed only for an input of rank 4");
  const TensorId centered = r.add("SUB", {r.input(0), r.mean(r.input(0), {1, 2})});
  const TensorId scaled = r.add("MUL", {overRootMeanSquare(r, centered, {1, 2}), r.input(1)});
  constexpr std::string_view activation = "fused_activation_function";
  r.add("ADD", {scaled, r.input(2)},
        Record("AddOptions").setInteger(activation, r.original().options.integer(activation)));
}

void decomposeRmsNorm(Replacement& r) {
  const int32_t lastAxis = toDimension(std::ssize(r.declaredInput(0).shape) - 1);
  r.add("MUL", {overRootMeanSquare(r, r.input(0), {lastAxis}), r.input(1)});
}

void decomposeRope(Replacement& r) {
  const Record& options = r.original().options;
  require(options.integer("mode") == 0, "ONE defines no arithmetic for the mode {}", options.enumName("mode"));
  const std::vector<TensorId> halves = r.split(r.input(0), 3, 2);
  const TensorId turned = r.join({r.add("NEG", {halves[1]}), halves[0]}, 3);
  r.add("ADD", {r.add("MUL", {r.input(0), r.input(2)}), r.add("MUL", {turned, r.input(1)})});
}

void decomposeGru(Replacement& r) {
  requireUnambiguousGru(r.original().options, r.declaredInput(0).shape);
  const int32_t steps = r.declaredInput(0).shape[0];
  require(!isDynamicAxis(r.declaredInput(0), 0) && steps >= 1 && steps <= limits::unrolledSteps,
          "it can be decomposed only for a fixed number of 1 to {} steps", limits::unrolledSteps);
  const auto gates = [&](TensorId x, size_t weights) {
    return r.split(r.add("FULLY_CONNECTED", {x, r.input(weights), r.input(weights + 1)}), 1, 3);
  };
  const bool keepsSteps = r.original().options.flag("return_sequences");
  const TensorId one = r.real(1);
  TensorId state = r.input(5);
  std::vector<TensorId> states;
  for (const TensorId step : r.split(r.input(0), 0, steps)) {
    const std::vector<TensorId> x = gates(step, 1);
    const std::vector<TensorId> h = gates(state, 3);
    const TensorId update = r.add("LOGISTIC", {r.add("ADD", {x[0], h[0]})});
    const TensorId reset = r.add("LOGISTIC", {r.add("ADD", {x[1], h[1]})});
    const TensorId candidate = r.add("TANH", {r.add("ADD", {r.add("MUL", {reset, h[2]}), x[2]})});
    state = r.add("ADD", {r.add("MUL", {update, state}), r.add("MUL", {r.add("SUB", {one, update}), candidate})});
    states.push_back(state);
  }
  if (!keepsSteps) states = {state};
  r.add("PACK", states, Record("PackOptions").setInteger("values_count", std::ssize(states)));
}

void decomposeBatchMatMulV2(Replacement& r) {
  r.add("BATCH_MATMUL", r.original().inputs, batchMatMulV2Options(r.original()));
}

using Decomposition = void (*)(Replacement&);

Decomposition findDecomposition(std::string_view type) {
  static const std::map<std::string_view, Decomposition> all{{"INSTANCE_NORM", decomposeInstanceNorm},
                                                             {"RMS_NORM", decomposeRmsNorm},
                                                             {"ROPE", decomposeRope},
                                                             {"GRU", decomposeGru},
                                                             {"CUSTOM:BatchMatMulV2", decomposeBatchMatMulV2}};
  const auto found = all.find(type);
  return found == all.end() ? nullptr : found->second;
}

std::vector<OperatorId> decomposed(Model& model, OperatorRef ref) {
  const Operator& op = model[ref];
  const Decomposition decompose = findDecomposition(op.type());
  require(decompose != nullptr, "there is no operator {}, and no exact decomposition of it", op.type());
  const std::string refusal = Inference(model, ref.subgraph).infer(ref.id).refusal;
  require(refusal.empty(), "{}", refusal);
  require(!op.options || op.options.is(opSpec(op.type()).options), "it has the options of another operator");
  for (const std::vector<TensorId>* operands : {&op.inputs, &op.outputs})
    for (const TensorId id : *operands)
      require(!id || model[TensorRef{ref.subgraph, id}].type == ElementType::Float32,
              "{} can be decomposed only for FLOAT32", op.type());
  Replacement replacement(model, ref);
  decompose(replacement);
  model.subgraphs.edit(ref.subgraph).operators.remove(ref.id);
  return replacement.finish();
}

}  // namespace

Model decomposeForTfLite(const Model& model, Obstacles& obstacles) {
  Model result = model;
  const Edit edit{{"convert", "tflite"}};
  Editing editing(result, model, edit, {"convert", "FORMAT", "", nullptr});
  bool changed = false;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    for (const TensorId tensorId : subgraph.tensors.ids()) {
      const TensorRef ref{id, tensorId};
      if (!isGgml(model[ref].type) || !model.isConstant(model[ref])) continue;
      setConstant(editing, ref, within(describe(model, ref), [&] { return decodeConstant(model, model[ref]); }));
      changed = true;
    }
    std::vector<OperatorId> order;
    for (const OperatorId opId : subgraph.order) {
      const Operator& op = subgraph.operators[opId];
      std::vector<OperatorId> steps{opId};
      try {
        if (op.code->builtin < 0 || findDecomposition(op.type())) steps = decomposed(result, {id, opId});
      } catch (const Error& error) {
        obstacles[error.what()].push_back(describe(model, OperatorRef{id, opId}));
      }
      order.insert(order.end(), steps.begin(), steps.end());
    }
    if (order == subgraph.order) continue;
    result.subgraphs.edit(id).order = std::move(order);
    changed = true;
  }
  if (changed && obstacles.empty()) settle(editing);
  return result;
}

}  // namespace flatlens
