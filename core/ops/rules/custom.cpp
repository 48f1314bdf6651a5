// The detection models' last operator, and TensorFlow operators that a model calls through Flex.

#include "core/ops/audio_options.h"
#include "core/ops/detection_options.h"
#include "core/ops/expectations.h"
#include "core/ops/families.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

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

OutputTypes flexAddRule(const OpContext& c) {
  expectTypeOf(c, 1, 0);
  return {{c.type(0), broadcastShapes(c.shape(0), c.shape(1))}};
}

OutputTypes hashBucketRule(const OpContext& c) {
  expectType(c, 0, {ElementType::String});
  return {{ElementType::Int64, c.shape(0)}};
}

OutputTypes spectrogramRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Float32});
  const Shape& sound = c.shapeOfRank(0, 2);
  const SpectrogramOptions options = spectrogramOptions(c.op());
  const int32_t frames = sound[0] < options.windowSize ? 0 : 1 + (sound[0] - options.windowSize) / options.stride;
  return {{ElementType::Float32, {sound[1], frames, options.transformSize() / 2 + 1}}};
}

OutputTypes cepstrumRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Float32});
  expectType(c, 1, {ElementType::Int32});
  expectOneElement(c, 1);
  const Shape& spectrogram = c.shapeOfRank(0, 3);
  require(spectrogram[2] >= 2, "its spectrogram must have two frequencies or more");
  return {{ElementType::Float32, {spectrogram[0], spectrogram[1], cepstrumOptions(c.op()).coefficients}}};
}

}  // namespace

std::vector<OpSpec> customOps() {
  constexpr Category custom = Category::Custom;
  return {
      {"CUSTOM:TFLite_Detection_PostProcess", custom, "box_encodings class_scores anchors",
       "boxes classes scores count", "", detectionRule,
       "Decodes boxes against their anchors and keeps the best that do not overlap."},
      {"CUSTOM:AudioSpectrogram", custom, "samples", "spectrogram", "", spectrogramRule,
       "Gives the strength of each frequency in overlapping windows of a sound."},
      {"CUSTOM:Mfcc", custom, "spectrogram sample_rate", "coefficients", "", cepstrumRule,
       "Sums a spectrogram into mel bands, and gives the cosine transform of their logarithms."},
      {"CUSTOM:FlexAddV2", custom, "a b", "output", "", flexAddRule, "TensorFlow's addition, with broadcasting."},
      {"CUSTOM:FlexStringToHashBucketFast", custom, "input", "buckets", "", hashBucketRule,
       "Gives each string's fingerprint modulo the number of buckets."},
  };
}

}  // namespace flatlens
