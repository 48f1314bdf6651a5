#pragma once

#include "core/model/model.h"

namespace flatlens {

/// An operator as its file declares it, for questions that come before any shape rule. It never fails: an operand
/// that is missing is a scalar of no known type, and an option that is missing is zero.
struct DeclaredOp {
  const Model& model;
  const Subgraph& subgraph;
  const Operator& op;

  DeclaredOp(const Model& model, const Subgraph& subgraph, const Operator& op)
      : model(model), subgraph(subgraph), op(op) {}
  DeclaredOp(const Model& model, OperatorRef ref) : DeclaredOp(model, model.subgraphs[ref.subgraph], model[ref]) {}

  bool hasInput(size_t index) const { return &input(index) != &missing(); }
  bool hasOutput(size_t index = 0) const { return &output(index) != &missing(); }
  const Tensor& input(size_t index) const { return at(op.inputs, index); }
  const Tensor& output(size_t index = 0) const { return at(op.outputs, index); }
  int rank(size_t index) const { return static_cast<int>(input(index).shape.size()); }
  bool isConstant(size_t index) const { return model.isConstant(input(index)); }
  /// Of a constant INT32 input; none for any other.
  std::vector<int32_t> numbers(size_t index) const {
    return input(index).type == ElementType::Int32 ? model.storedData(input(index)).toVector<int32_t>()
                                                   : std::vector<int32_t>();
  }
  int64_t option(std::string_view name) const {
    return op.options && op.options.type()->find(name) ? op.options.integer(name) : 0;
  }

 private:
  static const Tensor& missing() {
    static const Tensor tensor{.type = ElementType{INT8_MIN}};
    return tensor;
  }
  const Tensor& at(const std::vector<TensorId>& operands, size_t index) const {
    const Tensor* tensor = index < operands.size() ? subgraph.tensors.find(operands[index]) : nullptr;
    return tensor ? *tensor : missing();
  }
};

}  // namespace flatlens
