#pragma once

#include <functional>

#include "core/model/constants.h"
#include "core/model/real_values.h"
#include "core/ops/op_spec.h"
#include "core/rewrite/graph_surgery.h"

namespace flatlens {

/// Integer options by name.
using OptionList = std::initializer_list<std::pair<const char*, int64_t>>;

/// Writes a subgraph's operators anew, in order. References to tensors stay good until that tensor is changed.
class GraphWriter {
 public:
  GraphWriter(Model& model, SubgraphId id);

  Model& model;
  const SubgraphId id;
  Subgraph& graph;

  const Tensor& operator[](TensorId tensor) const { return graph.tensors[tensor]; }
  bool isConstant(TensorId tensor) const;
  Array value(TensorId constant) const { return decodeConstant(model, graph.tensors[constant]); }
  Array reals(TensorId constant) const { return RealValues(model, {id, constant}, value(constant)).toFloat32(); }

  /// Equal bytes share a buffer.
  TensorId constant(const Array& value, const Quantization& quantization = {}, std::string name = {});
  /// Makes that tensor a constant.
  void setConstant(TensorId tensor, const Array& value, const Quantization& quantization = {});
  /// Equal lists share a tensor. By default it has one axis.
  TensorId integers(const std::vector<int32_t>& numbers, const std::optional<Shape>& shape = {});
  TensorId scalar(float number) { return constant(Array::of<float>({}, {number})); }
  /// A computed tensor with that one's type, shape and quantization, and its name with a suffix.
  TensorId like(TensorId tensor, std::string_view suffix);

  /// A tensor of another subgraph, under a name of its own.
  TensorId adopted(Tensor tensor);
  /// Appends an operator. Without an `output` it gets a new one, as its shape rule says and quantized like its input.
  TensorId add(std::string_view type, std::vector<TensorId> inputs, OptionList options = {}, TensorId output = {});
  TensorId addWith(std::string_view type, std::vector<TensorId> inputs, Record options, TensorId output = {});
  TensorId reshaped(TensorId tensor, const Shape& shape, TensorId output = {});
  TensorId sliced(TensorId tensor, size_t axis, int32_t first, int32_t count, TensorId output = {});
  /// In steps, if there are many. XNNPACK joins five at once.
  TensorId joined(std::vector<TensorId> parts, int axis, TensorId output = {}, size_t mostAtOnce = 5);
  /// Between float and quantized forms of the same real values.
  TensorId converted(TensorId from, TensorId output);
  OperatorId append(Operator op);
  /// Appends one of the subgraph's own operators, which may have been changed.
  void keep(OperatorId op) { order_.push_back(op); }
  /// Has later operators read `to` in place of `from`, or copies it there if that is an output.
  void forward(TensorId from, TensorId to);
  /// Makes `output` the result of the operator that was appended last, if that gave `result`. Otherwise as `forward`.
  void deliver(TensorId result, TensorId output);
  /// Its inputs, after `forward`.
  void followForwards(OperatorId op);

  /// Operators that were not appended go, with the tensors that nothing uses any more.
  void finish();

 private:
  BufferId bufferOf(const Array& value);

  std::vector<OperatorId> order_;
  std::vector<bool> wasUsed_;
  std::map<TensorId, TensorId> forwards_;
  std::map<std::pair<Shape, Shape>, TensorId> lists_;
  std::unordered_map<std::string_view, BufferId> buffers_;
  TensorNames names_;
};

/// Writes other operators in the place of one, and says so, or else changes nothing and gives false.
using Replacement = std::function<bool(GraphWriter& writer, OperatorId id, const Operator& op)>;

/// In all subgraphs. Gives the number of operators that were replaced.
int replaceOperators(Model& model, const Replacement& replace);

/// Gives each operator whose types ask for a higher version that version.
void raiseToNeededVersions(Model& model, SubgraphId id);

}  // namespace flatlens
