#pragma once

#include <map>

#include "core/model/model.h"

namespace flatlens {

/// The names that other programs give a model's tensors: an index, perhaps after "t" or "tensor"; a reference; a
/// tensor's name, with any character that is no letter or digit standing for any other; or "output_K".
class DumpNames {
 public:
  explicit DumpNames(const Model& model);
  std::optional<TensorRef> find(const std::string& name) const;

 private:
  const Model& model_;
  std::multimap<std::string, TensorRef> exact_;
  std::multimap<std::string, TensorRef> loose_;
  std::multimap<std::string, TensorRef> signed_;
};

}  // namespace flatlens
