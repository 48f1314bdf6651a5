#include "core/ops/detection_options.h"

#include "core/ops/custom_options_map.h"
#include "core/schema/flexbuffer.h"

namespace flatlens {

DetectionOptions detectionOptions(const Operator& op) {
  const flexbuffers::Map map = customOptionsMap(op);
  const auto count = [&](const char* key, int64_t least, int64_t usual = 0) {
    const int64_t value = map[key].IsNull() ? usual : flexInteger(map[key]);
    require(value >= least && value <= INT32_MAX, "its option {} cannot be {}", key, value);
    return static_cast<int32_t>(value);
  };
  const auto scale = [&](const char* key) {
    require(map[key].AsFloat() != 0, "its option {} is missing or zero", key);
    return map[key].AsFloat();
  };
  const bool byClass = map["use_regular_nms"].AsBool();
  const float overlap = map["nms_iou_threshold"].AsFloat();
  require(overlap > 0 && overlap <= 1, "its nms_iou_threshold must be above 0 and at most 1 but is {}", overlap);
  return {.classes = count("num_classes", 1),
          .maxDetections = count("max_detections", 0),
          .classesPerDetection = count("max_classes_per_detection", 1),
          .detectionsPerClass = byClass ? count("detections_per_class", 1, 100) : 0,
          .suppressesByClass = byClass,
          .scoreThreshold = map["nms_score_threshold"].AsFloat(),
          .overlapThreshold = overlap,
          .yScale = scale("y_scale"),
          .xScale = scale("x_scale"),
          .heightScale = scale("h_scale"),
          .widthScale = scale("w_scale")};
}

}  // namespace flatlens
