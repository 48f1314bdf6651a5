// TFLite_Detection_PostProcess.

#include "core/ops/tflite/custom/detection.h"

#include "core/kernels/box.h"
#include "core/model/real_values.h"
#include "core/ops/catalog.h"
#include "core/ops/custom_options_map.h"
#include "core/ops/expectations.h"
#include "core/schema/flexbuffer.h"

namespace flatlens {
namespace {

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

OutputTypes detectionRule(const OpContext& c) {
  const DetectionOptions options = detectionOptions(c.op());
  for (const int input : {0, 1, 2}) expectType(c, input, {ElementType::Float32, ElementType::UInt8, ElementType::Int8});
  const Shape& encodings = c.shapeOfRank(0, 3);
  const int32_t boxes = encodings[1];
  // Key points may follow a box's four numbers, and a score for the background may come before the classes'.
  expectShape(c, 0, {1, boxes, std::max(encodings[2], 4)});
  const int32_t columns = c.shapeOfRank(1, 3)[2];
  expectShape(c, 1, {1, boxes, columns == int64_t{options.classes} + 1 ? columns : options.classes});
  expectShape(c, 2, {boxes, 4});
  const int32_t slots = toDimension(int64_t{options.maxDetections} * options.classesPerDetection);
  constexpr ElementType real = ElementType::Float32;
  return {{real, {1, slots, 4}}, {real, {1, slots}}, {real, {1, slots}}, {real, {1}}};
}

struct Detection {
  int32_t box;
  int32_t label;
  float score;
};

bool scoresHigher(const Detection& a, const Detection& b) { return a.score > b.score; }

Array realInput(const KernelCall& call, int input) {
  return RealValues(call.model(), {call.ref().subgraph, call.op().inputs[input]}, call.value(input)).toFloat32();
}

/// An encoding is a box's centre and the logarithm of its size, relative to an anchor's centre and size.
std::vector<Box> decodedBoxes(const KernelCall& call, const DetectionOptions& options) {
  const Array encodings = realInput(call, 0);
  const Array anchors = realInput(call, 2);
  std::vector<Box> boxes(call.shape(0)[1]);
  for (size_t i = 0; i < boxes.size(); ++i) {
    const float* code = &encodings.values<float>()[i * call.shape(0)[2]];
    const float* anchor = &anchors.values<float>()[i * 4];
    const auto y = static_cast<float>(double{code[0]} / options.yScale * anchor[2] + anchor[0]);
    const auto x = static_cast<float>(double{code[1]} / options.xScale * anchor[3] + anchor[1]);
    const auto halfHeight = static_cast<float>(0.5 * std::exp(double{code[2]} / options.heightScale) * anchor[2]);
    const auto halfWidth = static_cast<float>(0.5 * std::exp(double{code[3]} / options.widthScale) * anchor[3]);
    require(!(halfHeight < 0 || halfWidth < 0), "anchor {} has a negative size", i);
    boxes[i] = {y - halfHeight, x - halfWidth, y + halfHeight, x + halfWidth};
  }
  return boxes;
}

class Detector {
 public:
  Detector(const KernelCall& call, const DetectionOptions& options)
      : options_(options), boxes_(decodedBoxes(call, options)), scores_(realInput(call, 1)) {}

  const Box& box(int32_t index) const { return boxes_[index]; }

  /// Each class suppresses its own boxes only.
  std::vector<Detection> byClass() const {
    std::vector<Detection> found;
    for (int32_t label = 0; label < options_.classes && !boxes_.empty(); ++label) {
      std::vector<Detection> candidates(boxes_.size());
      for (int32_t box = 0; box < std::ssize(boxes_); ++box) candidates[box] = {box, label, scoresOf(box)[label]};
      std::ranges::copy(survivors(candidates, std::min(options_.detectionsPerClass, options_.maxDetections)),
                        std::back_inserter(found));
    }
    std::ranges::stable_sort(found, scoresHigher);
    found.resize(std::min<size_t>(found.size(), options_.maxDetections));
    return found;
  }

  /// Boxes compete with their best class's score.
  std::vector<Detection> byBox() const {
    std::vector<Detection> candidates(boxes_.size());
    for (int32_t box = 0; box < std::ssize(boxes_); ++box) {
      const std::span<const float> scores = scoresOf(box);
      const auto best = std::ranges::max_element(scores);
      candidates[box] = {box, static_cast<int32_t>(best - scores.begin()), *best};
    }
    return survivors(candidates, options_.maxDetections);
  }

  /// The classes to report for a result of `byBox`, best first.
  std::vector<Detection> bestClasses(const Detection& detection) const {
    const int32_t count = std::min(options_.classesPerDetection, options_.classes);
    if (count == 1) return {detection};
    std::vector<Detection> ranked(options_.classes);
    for (int32_t label = 0; label < options_.classes; ++label)
      ranked[label] = {detection.box, label, scoresOf(detection.box)[label]};
    std::partial_sort(ranked.begin(), ranked.begin() + count, ranked.end(), scoresHigher);
    ranked.resize(count);
    return ranked;
  }

 private:
  std::span<const float> scoresOf(int64_t box) const {
    return scores_.values<float>().first((box + 1) * scores_.shape()[2]).last(options_.classes);
  }

  std::vector<Detection> survivors(std::vector<Detection> candidates, size_t most) const {
    std::erase_if(candidates, [&](const Detection& one) { return !(one.score >= options_.scoreThreshold); });
    std::ranges::stable_sort(candidates, scoresHigher);
    std::vector<Detection> kept;
    for (const Detection& candidate : candidates) {
      if (kept.size() == most) break;
      const auto covers = [&](const Detection& better) {
        return intersectionOverUnion(boxes_[better.box], boxes_[candidate.box]) > options_.overlapThreshold;
      };
      if (std::ranges::none_of(kept, covers)) kept.push_back(candidate);
    }
    return kept;
  }

  DetectionOptions options_;
  std::vector<Box> boxes_;
  Array scores_;
};

/// Slots past the count are zero, where LiteRT leaves whatever its memory held.
Evaluate prepareDetection(const KernelSetup& setup) {
  for (const int input : {0, 1, 2})
    if (isInteger(setup.type(input)) && !setup.quantization(input).isAffine())
      fail("its {} has no scale", setup.spec().inputRole(input));
  return [options = detectionOptions(setup.op())](KernelCall& call) {
    const Detector detector(call, options);
    for (const int output : {0, 1, 2}) std::ranges::fill(call.output<float>(output), 0.F);
    const auto report = [&](size_t slot, const Detection& detection) {
      std::memcpy(&call.output<float>(0)[4 * slot], &detector.box(detection.box), sizeof(Box));
      call.output<float>(1)[slot] = static_cast<float>(detection.label);
      call.output<float>(2)[slot] = detection.score;
    };
    const std::vector<Detection> found = options.suppressesByClass ? detector.byClass() : detector.byBox();
    for (size_t i = 0; i < found.size(); ++i) {
      if (options.suppressesByClass) {
        report(i, found[i]);
        continue;
      }
      size_t slot = i * options.classesPerDetection;
      for (const Detection& ranked : detector.bestClasses(found[i])) report(slot++, ranked);
    }
    call.output<float>(3)[0] = static_cast<float>(found.size());
  };
}

const Family detection([](Catalog& ops) {
  using enum ElementType;
  ops.add("CUSTOM:TFLite_Detection_PostProcess", Category::Custom, {"box_encodings", "class_scores", "anchors"}, "",
          "Decodes boxes against their anchors and keeps the best that do not overlap.")
      .outputs({"boxes", "classes", "scores", "count"})
      .computes(detectionRule, {Float32 | byteTypes, prepareDetection});
});

}  // namespace

std::optional<DetectionOptions> findDetectionOptions(const Operator& op) {
  return opSpec(op).rule == detectionRule ? std::optional(detectionOptions(op)) : std::nullopt;
}

}  // namespace flatlens
