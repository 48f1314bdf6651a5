#pragma once

#include <string>

#include "core/base/progress.h"
#include "core/formats/model_file.h"
#include "core/model/model.h"

// From any model that flatlens opens to any format that it writes.
namespace flatlens {

/// Which part of a model to convert. Tensors are named; in a GraphDef as "node" or "node:1".
struct ConversionEnds {
  std::vector<std::string> from;    ///< by default, those of the model's inputs that the outputs need
  std::vector<std::string> to;      ///< by default, the model's outputs
  std::vector<std::string> shapes;  ///< for inputs of a GraphDef: "NAME=1,32,32,1", with -1 for a dynamic axis

  bool empty() const { return from.empty() && to.empty() && shapes.empty(); }
};

/// A frozen graph as a TFLite or Circle model. Fails with a message that lists every node in the way.
ModelPtr convertGraphDef(const Model& graph, const ConversionEnds& ends = {}, const Format* format = Format::TfLite,
                         const Progress& progress = {});

/// The model, or the part between the ends, as TFLite or Circle. Gives `model` itself when nothing needs to change.
ModelPtr convertModel(const ModelPtr& model, const ConversionEnds& ends, const Format* format,
                      const Progress& progress = {});

/// What runs in the model's place: a GraphDef is converted to TFLite, and any other model keeps its format.
/// Fails when weights in another file are missing.
ModelPtr runnableModel(const ModelPtr& model, const ConversionEnds& ends = {}, const Progress& progress = {});

/// `weights` is the argument of the edit store-weights, or empty to leave them where they are.
void convertFile(const ModelFile& source, const ConversionEnds& ends, const std::string& path,
                 const Progress& progress = {}, std::string_view weights = {});

/// For running the model that was read from `path`: each RUN_MODEL becomes a CALL of subgraphs that are copied from
/// the file it names. All other entities keep their ids. Gives `model` itself when it has no RUN_MODEL.
/// Fails for a file outside the folder of the model that names it.
ModelPtr withCalledModels(const ModelPtr& model, const std::string& path);

}  // namespace flatlens
