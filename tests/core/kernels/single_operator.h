#pragma once

#include "core/ops/kernel.h"
#include "tests/support/model_builder.h"

namespace flatlens::test {

/// One operator with values for its inputs, for calling its shape rule and kernels without a machine.
class SingleOperator {
 public:
  explicit SingleOperator(std::string type, Record options = {})
      : type_(std::move(type)), options_(std::move(options)) {}

  SingleOperator& input(const Array& value, const Quantization& quantization = {});
  /// Without any, there is one output of the first input's type.
  SingleOperator& output(ElementType type, const Quantization& quantization = {});
  /// As the bytes of a C structure.
  SingleOperator& customOptions(const std::vector<int32_t>& fields);

  /// Applies the shape rule and hands over what a kernel would see.
  void withSetup(const std::function<void(const KernelSetup&)>& action) const;
  /// None when `prepare` gives no kernel.
  std::vector<Array> run(const std::function<Evaluate(const KernelSetup&)>& prepare, int threads = 1) const;
  std::vector<Array> runReference() const;
  /// The type and the inputs' shapes, for a failure's message.
  std::string text() const;

 private:
  std::string type_;
  Record options_;
  Bytes customOptions_;
  std::vector<std::pair<Array, Quantization>> inputs_;
  std::vector<std::pair<ElementType, Quantization>> outputs_;
};

}  // namespace flatlens::test
