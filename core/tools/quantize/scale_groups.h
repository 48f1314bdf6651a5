#pragma once

#include <functional>
#include <map>
#include <set>

#include "core/model/model.h"

namespace flatlens {

/// Whether the operator's data inputs and its outputs must be quantized alike.
bool sharesScale(const Operator& op);

/// Tensors that must be quantized alike, also through a variable in several subgraphs.
class ScaleGroups {
 public:
  /// `ties` says which operators count, and `isData` which of their operands.
  ScaleGroups(const Model& model, const std::function<bool(OperatorRef)>& ties,
              const std::function<bool(const Tensor&)>& isData);

  /// With the tensor itself.
  std::vector<TensorRef> membersWith(TensorRef tensor) const;
  /// Whether its values come from outside its group.
  bool isSource(TensorRef tensor) const { return !derived_.contains(tensor); }

 private:
  std::map<TensorRef, std::shared_ptr<std::vector<TensorRef>>> groups_;
  std::set<TensorRef> derived_;
};

}  // namespace flatlens
