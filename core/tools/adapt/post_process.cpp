// The SSD post-process with plain operators, where boxes compete by their best class.

#include <numeric>

#include "core/ops/tflite/custom/detection.h"
#include "core/rewrite/array_parts.h"
#include "core/tools/adapt/formula.h"
#include "core/tools/adapt/rewrites.h"

namespace flatlens {
namespace {

/// As rows of top, left, bottom and right.
TensorId writeDecodedBoxes(GraphWriter& writer, const Operator& op, const DetectionOptions& options) {
  const Shape shape = writer[op.inputs[0]].shape;
  const TensorId codes = writer.reshaped(op.inputs[0], {shape[1], shape[2]});
  const Array anchors = writer.reals(op.inputs[2]);
  const auto constant = [&](const Array& value) { return Term{&writer, writer.constant(value)}; };
  const Term sizes = constant(takenAlong(anchors, 1, {2, 3}));
  const Term shifts =
      Term{&writer, writer.sliced(codes, 1, 0, 2)} / constant(Array::of<float>({2}, {options.yScale, options.xScale}));
  const Term centres = shifts * sizes + constant(takenAlong(anchors, 1, {0, 1}));
  const Term growths = Term{&writer, writer.sliced(codes, 1, 2, 2)} /
                       constant(Array::of<float>({2}, {options.heightScale, options.widthScale}));
  const Term halves = growths.exp() * sizes * 0.5;
  return writer.joined({(centres - halves).id, (centres + halves).id}, 1);
}

}  // namespace

bool expandPostProcess(GraphWriter& writer, OperatorId /*id*/, const Operator& op) {
  const std::optional<DetectionOptions> options = findDetectionOptions(op);
  if (!options || options->suppressesByClass || options->classesPerDetection != 1 || options->maxDetections == 0 ||
      !writer.isConstant(op.inputs[2]))
    return false;
  Operator inFloats = op;
  for (TensorId& input : std::span(inFloats.inputs).first(2))
    if (!isFloat(writer[input].type)) input = writer.add("DEQUANTIZE", {input});
  const TensorId boxes = writeDecodedBoxes(writer, inFloats, *options);
  const Shape shape = writer[op.inputs[1]].shape;
  const TensorId scores = writer.sliced(writer.reshaped(inFloats.inputs[1], {shape[1], shape[2]}), 1,
                                        shape[2] - options->classes, options->classes);
  const TensorId best = writer.add("REDUCE_MAX", {scores, writer.integers({1})});
  const TensorId classes = writer.add("ARG_MAX", {scores, writer.integers({1}, Shape())},
                                      {{"output_type", static_cast<int>(ElementType::Int32)}});

  // This operator's limits are open where the other's are closed, and the other way round.
  const int32_t slots = options->maxDetections;
  const TensorId picked = writer.graph.tensors.add({.type = ElementType::Int32, .shape = {slots}, .hasRank = true});
  const TensorId count = writer.graph.tensors.add({.type = ElementType::Int32, .hasRank = true});
  writer.append({.code = makeOperatorCode("NON_MAX_SUPPRESSION_V4"),
                 .inputs = {boxes, best, writer.integers({slots}, Shape()),
                            writer.scalar(std::nextafter(options->overlapThreshold, 2.0F)),
                            writer.scalar(std::nextafter(options->scoreThreshold, -INFINITY))},
                 .outputs = {picked, count}});
  std::vector<int32_t> positions(slots);
  std::iota(positions.begin(), positions.end(), 0);
  const TensorId isFilled = Term{&writer, writer.integers(positions, Shape{slots, 1})}
                                .with("LESS", Term{&writer, count})
                                .as(ElementType::Float32)
                                .id;
  const std::array columns{boxes, Term{&writer, classes}.as(ElementType::Float32).id, best};
  for (size_t i = 0; i < columns.size(); ++i) {
    const TensorId rows = writer.reshaped(writer.add("GATHER", {columns[i], picked}), {slots, i == 0 ? 4 : 1});
    writer.reshaped(writer.add("MUL", {rows, isFilled}), i == 0 ? Shape{1, slots, 4} : Shape{1, slots}, op.outputs[i]);
  }
  return static_cast<bool>(writer.reshaped(Term{&writer, count}.as(ElementType::Float32).id, {1}, op.outputs[3]));
}

}  // namespace flatlens
