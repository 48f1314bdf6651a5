#pragma once

#include "core/model/model.h"

namespace flatlens {

/// The custom options of TFLite_Detection_PostProcess.
struct DetectionOptions {
  int32_t classes;  ///< without the background
  int32_t maxDetections;
  int32_t classesPerDetection;
  int32_t detectionsPerClass;
  bool suppressesByClass;  ///< "regular" suppression; the "fast" one goes by each box's best class
  float scoreThreshold;
  float overlapThreshold;
  float yScale;
  float xScale;
  float heightScale;
  float widthScale;
};

/// Nothing for another operator. Fails when an option is missing or out of range.
std::optional<DetectionOptions> findDetectionOptions(const Operator& op);

}  // namespace flatlens
