#pragma once

#include "core/model/model.h"
#include "core/tensor/array.h"

namespace flatlens::test {

/// Assembles small models. Calls add to the subgraph that was begun last; "main" is begun from the start.
class ModelBuilder {
 public:
  explicit ModelBuilder(const Format* format = Format::TfLite);

  SubgraphId beginSubgraph(const std::string& name);
  TensorId tensor(const std::string& name, const ArrayType& type, const Quantization& quantization = {});
  TensorId input(const std::string& name, const ArrayType& type, const Quantization& quantization = {});
  TensorId constant(const std::string& name, const Array& value, const Quantization& quantization = {});
  OperatorId op(std::string_view type, std::vector<TensorId> inputs, std::vector<TensorId> outputs,
                Record options = {});
  void outputs(std::vector<TensorId> tensors) { subgraph().outputs = std::move(tensors); }

  Model& model() { return model_; }
  Subgraph& subgraph() { return model_.subgraphs.edit(current_); }
  ModelPtr build() const { return std::make_shared<const Model>(model_); }

 private:
  Model model_;
  SubgraphId current_;
};

/// The bytes of the saved file.
Bytes fileBytes(const Model& model);

}  // namespace flatlens::test
