#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

namespace flatlens {

/// Which part of a model to convert. Tensors are named; in a GraphDef as "node" or "node:1".
struct ConversionEnds {
  std::vector<std::string> from;    ///< by default, those of the model's inputs that the outputs need
  std::vector<std::string> to;      ///< by default, the model's outputs
  std::vector<std::string> shapes;  ///< for inputs of a GraphDef: "NAME=1,32,32,1", with -1 for a dynamic axis

  bool empty() const { return from.empty() && to.empty() && shapes.empty(); }
};

/// A frozen graph as a TFLite or Circle model. Fails with a message that lists every node in the way.
ModelPtr convertGraphDef(const Model& graph, const ConversionEnds& ends = {}, Format format = Format::TfLite,
                         const Progress& progress = {});

}  // namespace flatlens
