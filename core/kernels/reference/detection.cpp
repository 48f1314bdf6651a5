// TFLite_Detection_PostProcess.

#include <cmath>

#include "core/kernels/math/box.h"
#include "core/kernels/reference/families.h"
#include "core/model/real_values.h"
#include "core/ops/detection_options.h"

namespace flatlens {
namespace {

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

}  // namespace

std::vector<Kernel> detectionKernels() {
  return {{"CUSTOM:TFLite_Detection_PostProcess", "float32, uint8, int8", prepareDetection}};
}

}  // namespace flatlens
