#pragma once

#include <exception>
#include <span>
#include <vector>

#include "core/model/model.h"
#include "core/tensor/array.h"

namespace flatlens {

/// What is known about one input. All null for an omitted one.
struct Operand {
  const Tensor* tensor = nullptr;
  const ArrayType* type = nullptr;  ///< the actual type and shape, which may differ from the declared
  const Array* value = nullptr;     ///< null when it is not known before a run
  bool constant = false;            ///< the value is the same in every run
};

/// Thrown by `OpContext::value` outside a run: the outputs' shapes depend on a value that only a run gives.
class ValueNotKnown : public std::exception {};

/// An operand has a type that no sizes would make right.
class WrongType : public Error {
 public:
  template <typename... Args>
  explicit WrongType(fmt::format_string<Args...> format, Args&&... arguments)
      : Error(fmt::vformat(formatText(format), fmt::make_format_args(arguments...))) {}
};

/// One operator with its inputs, as a shape rule or a kernel sees it. Asking for an input that is omitted, or an
/// output that does not exist, fails with a message that names its role.
class OpContext {
 public:
  OpContext(const Model& model, OperatorRef ref, const struct OpSpec& spec, std::span<const Operand> inputs);

  const Model& model() const { return model_; }
  const Subgraph& subgraph() const { return subgraph_; }
  OperatorRef ref() const { return ref_; }
  const Operator& op() const { return op_; }
  const OpSpec& spec() const { return spec_; }
  /// Null, so that every field reads as zero, when the operator has no options or those of another operator.
  const Record& options() const;

  std::span<const Operand> operands() const { return inputs_; }
  int inputCount() const { return static_cast<int>(inputs_.size()); }
  int outputCount() const { return static_cast<int>(op_.outputs.size()); }
  bool hasInput(int index) const { return index >= 0 && index < inputCount() && inputs_[index].tensor; }

  const Tensor& declaredInput(int index) const { return *operand(index).tensor; }
  const ArrayType& arrayType(int index) const { return *operand(index).type; }
  ElementType type(int index) const { return arrayType(index).element; }
  const Shape& shape(int index) const { return arrayType(index).shape; }
  /// Fails unless the input has that rank.
  const Shape& shapeOfRank(int index, int rank) const;
  int rank(int index) const { return static_cast<int>(shape(index).size()); }
  const Quantization& quantization(int index) const { return declaredInput(index).quantization; }
  bool isConstant(int index) const { return operand(index).constant; }

  const Array& value(int index) const;
  std::vector<int64_t> integers(int index) const { return value(index).integers(); }
  /// The only element of an integer input.
  int64_t integer(int index) const;

  const Tensor& declaredOutput(int index) const;
  const Quantization& outputQuantization(int index = 0) const { return declaredOutput(index).quantization; }

  /// Whether `value` was asked for an input that is not constant, so that what was derived holds for one run only.
  bool readVaryingValue() const { return readVaryingValue_; }

 private:
  const Operand& operand(int index) const {
    if (!hasInput(index)) failOmitted(index);
    return inputs_[index];
  }
  [[noreturn]] void failOmitted(int index) const;

  const Model& model_;
  const Subgraph& subgraph_;
  OperatorRef ref_;
  const Operator& op_;
  const OpSpec& spec_;
  std::span<const Operand> inputs_;
  mutable bool readVaryingValue_ = false;
};

}  // namespace flatlens
