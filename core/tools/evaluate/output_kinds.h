#pragma once

#include "core/model/real_values.h"
#include "core/runtime/entry_point.h"
#include "core/samples/labels.h"
#include "core/samples/picture.h"

namespace flatlens {

// What a model's outputs are, and what they show.

/// Places are shares of the picture's width and height.
struct Spot {
  double x = 0;
  double y = 0;
  double score = 1;
};

struct Detection {
  Spot topLeft;
  Spot bottomRight;
  int64_t index = 0;  ///< of its class
  double score = 0;
  std::string label;
  std::vector<Spot> points;
};

/// Whichever parts an output has.
struct OutputScene {
  std::vector<Detection> detections;
  std::vector<Spot> points;
  std::vector<std::pair<int, int>> limbs;  ///< between points
  std::optional<Array> mask;               ///< INT32[height,width]: a class for each pixel
  std::optional<Array> picture;            ///< UINT8[height,width,4]
  std::optional<Array> heat;               ///< FLOAT32[time,band]
  std::vector<RankedClass> classes;        ///< of a classifier, or with their shares those of a mask
};

struct OutputDrawing {
  OutputScene scene;
  std::optional<Array> background;  ///< UINT8[height,width,4]
};

/// An entry point, with the values of its outputs once it has run.
struct ModelOutputs {
  const Model& model;
  EntryPoint entry;
  std::vector<ArrayPtr> values;
  Labels labels;  ///< in place of the packed ones
  double leastScore = 0.4;

  Shape shape(size_t output) const {
    return output < values.size() ? values[output]->shape() : model[entry.outputs[output].tensor].shape;
  }
  RealValues reals(size_t output) const { return {model, entry.outputs[output].tensor, *values.at(output)}; }
  std::optional<PictureLayout> inputLayout() const;
  /// Empty where there is none.
  std::string label(size_t output, int64_t index, int64_t classCount) const;
};

struct OutputReader {
  enum class Fit : uint8_t { No, Possibly, Surely };

  std::string_view name;  ///< "boxes"
  std::string_view title;
  /// These get the output to start from.
  Fit (*fits)(const ModelOutputs&, size_t output);
  OutputScene (*read)(const ModelOutputs&, size_t output);
  bool givesBoxes = false;
};

struct OutputReading {
  const OutputReader* reader;
  size_t output;
  bool isSure;

  OutputScene scene(const ModelOutputs& outputs) const { return reader->read(outputs, output); }
};

std::span<const OutputReader> outputReaders();
/// All that fit, the sure ones first.
std::vector<OutputReading> possibleReadings(const ModelOutputs& outputs);
/// That of the named kind, or else one that is sure. Fails with the choices.
OutputReading chooseReading(const ModelOutputs& outputs, std::string_view kind = {});

/// The picture in `file`, or else the first input as the model got it, from its lowest value to its highest.
std::optional<Array> backgroundFor(const ModelOutputs& outputs, const Bytes& file, const ArrayPtr& input);

}  // namespace flatlens
