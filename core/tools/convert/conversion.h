#pragma once

#include <span>

#include "core/formats/model_file.h"
#include "core/tools/convert/graph_conversion.h"

// From any model that flatlens opens to any format that it writes.
namespace flatlens {

/// The model, or the part between the ends, as TFLite or Circle. Gives `model` itself when nothing needs to change.
ModelPtr convertModel(const ModelPtr& model, const ConversionEnds& ends, Format format, const Progress& progress = {});

/// What runs in the model's place: a GraphDef is converted to TFLite, and any other model keeps its format.
/// Fails when weights in another file are missing.
ModelPtr runnableModel(const ModelPtr& model, const ConversionEnds& ends = {}, const Progress& progress = {});

struct OutputFormat {
  std::string_view extension;  ///< ".tflite"
  std::string_view name;       ///< "TFLite"
  /// What the model is converted to first. Without one, it is made runnable.
  std::optional<Format> dialect;
};

std::span<const OutputFormat> outputFormats();
/// By the path's extension. Fails, listing the known ones, for any other.
const OutputFormat& outputFormatOf(std::string_view path);

/// `weights` is the argument of the edit store-weights, or empty to leave them where they are.
void convertFile(const ModelFile& source, const ConversionEnds& ends, const std::string& path,
                 const Progress& progress = {}, std::string_view weights = {});

}  // namespace flatlens
