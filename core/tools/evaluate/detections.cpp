#include "core/tools/evaluate/detections.h"

#include "core/model/connections.h"
#include "core/ops/op_spec.h"

namespace flatlens {
namespace {

using DetectorFit = OutputReader::Fit;

double overlapOf(const Detection& a, const Detection& b) {
  const auto area = [](Spot from, Spot to) { return std::max(to.x - from.x, 0.0) * std::max(to.y - from.y, 0.0); };
  const double shared = area({std::max(a.topLeft.x, b.topLeft.x), std::max(a.topLeft.y, b.topLeft.y)},
                             {std::min(a.bottomRight.x, b.bottomRight.x), std::min(a.bottomRight.y, b.bottomRight.y)});
  return shared / (area(a.topLeft, a.bottomRight) + area(b.topLeft, b.bottomRight) - shared);
}

/// The best boxes, without those that overlap a better one of their class by more than that.
OutputScene withoutOverlaps(std::vector<Detection> found, double mostOverlap) {
  constexpr size_t mostKept = 300;
  std::ranges::stable_sort(found, std::greater(), &Detection::score);
  OutputScene scene;
  for (Detection& each : found) {
    const auto hides = [&](const Detection& kept) {
      return kept.index == each.index && overlapOf(kept, each) > mostOverlap;
    };
    if (scene.detections.size() < mostKept && std::ranges::none_of(scene.detections, hides))
      scene.detections.push_back(std::move(each));
  }
  return scene;
}

Detection boxAround(Spot middle, double width, double height) {
  return {{middle.x - width / 2, middle.y - height / 2}, {middle.x + width / 2, middle.y + height / 2}};
}

/// Where the boxes, classes, scores and count of the operator that gives this output are among the outputs.
std::optional<std::array<size_t, 4>> postProcessOutputs(const ModelOutputs& outputs, size_t output) {
  const Subgraph& subgraph = outputs.model.subgraphs[outputs.entry.subgraph];
  const Operator* op = subgraph.operators.find(Connections(subgraph).producer(subgraph.outputs[output]));
  std::array<size_t, 4> positions{};
  for (size_t i = 0; const char* role : {"boxes", "classes", "scores", "count"}) {
    const int place = op ? opSpec(*op).outputs.find(role) : -1;
    if (place < 0 || place >= std::ssize(op->outputs)) return std::nullopt;
    positions[i] = std::ranges::find(subgraph.outputs, op->outputs[place]) - subgraph.outputs.begin();
    if (positions[i++] == subgraph.outputs.size()) return std::nullopt;
  }
  return positions;
}

struct YoloHead {
  int64_t boxes;
  int64_t channels;
  bool hasBoxesLast;
  bool hasObjectness;
  bool matchesGrids;
};

std::optional<YoloHead> yoloHead(const ModelOutputs& outputs, size_t output) {
  const Shape shape = outputs.shape(output);
  const std::optional<PictureLayout> picture = outputs.inputLayout();
  if (!picture || shape.size() != 3 || shape[0] != 1 || std::min(shape[1], shape[2]) < 5) return std::nullopt;
  int64_t cells = 0;
  for (const int stride : {8, 16, 32}) cells += int64_t{picture->height / stride} * (picture->width / stride);
  // YOLOv5 has three anchors in a cell, and says of each box whether it is an object at all.
  for (const int axis : {1, 2})
    if (shape[axis] == cells || (shape[axis] == 3 * cells && shape[3 - axis] > 5))
      return YoloHead{shape[axis], shape[3 - axis], axis == 2, shape[axis] != cells, true};
  const bool boxesLast = shape[2] > shape[1];
  return YoloHead{shape[1 + boxesLast], shape[2 - boxesLast], boxesLast, !boxesLast && shape[2] > 5, false};
}

/// The middles of the anchors, or none if no known grid has that many.
std::vector<Spot> faceAnchors(const PictureLayout& picture, int64_t count) {
  using Levels = std::vector<std::pair<int, int>>;
  for (const Levels& levels : {Levels{{8, 2}, {16, 6}}, Levels{{16, 2}, {32, 6}}, Levels{{4, 1}}}) {
    std::vector<Spot> anchors;
    for (const auto& [stride, each] : levels)
      for (int rows = picture.height / stride, columns = picture.width / stride, cell = 0; cell < rows * columns;
           ++cell) {
        const std::div_t place = std::div(cell, columns);
        anchors.insert(anchors.end(), each, {(place.rem + 0.5) / columns, (place.quot + 0.5) / rows});
      }
    if (std::ssize(anchors) == count) return anchors;
  }
  return {};
}

}  // namespace

DetectorFit fitsPostProcess(const ModelOutputs& outputs, size_t output) {
  const auto positions = postProcessOutputs(outputs, output);
  return positions && positions->front() == output ? DetectorFit::Surely : DetectorFit::No;
}

bool isDetectorsList(const ModelOutputs& outputs, size_t output) {
  return postProcessOutputs(outputs, output).has_value();
}

OutputScene readPostProcess(const ModelOutputs& outputs, size_t output) {
  const std::array<size_t, 4> at = postProcessOutputs(outputs, output).value();
  const RealValues boxes = outputs.reals(at[0]), classes = outputs.reals(at[1]), scores = outputs.reals(at[2]);
  OutputScene scene;
  for (int64_t i = 0; i < outputs.reals(at[3])[0] && i < scores.stored().size(); ++i)
    if (const auto index = static_cast<int64_t>(classes[i]); scores[i] >= outputs.leastScore)
      scene.detections.push_back({{boxes[4 * i + 1], boxes[4 * i]},
                                  {boxes[4 * i + 3], boxes[4 * i + 2]},
                                  index,
                                  scores[i],
                                  outputs.label(at[1], index, 0)});
  return scene;
}

DetectorFit fitsYolo(const ModelOutputs& outputs, size_t output) {
  const std::optional<YoloHead> head = yoloHead(outputs, output);
  if (!head) return DetectorFit::No;
  return head->matchesGrids && outputs.entry.outputs.size() == 1 ? DetectorFit::Surely : DetectorFit::Possibly;
}

OutputScene readYolo(const ModelOutputs& outputs, size_t output) {
  const YoloHead head = yoloHead(outputs, output).value();
  const PictureLayout picture = outputs.inputLayout().value();
  const RealValues values = outputs.reals(output);
  const auto at = [&](int64_t box, int64_t channel) {
    return values[head.hasBoxesLast ? channel * head.boxes + box : box * head.channels + channel];
  };
  double furthest = 0;
  for (int64_t box = 0; box < head.boxes; ++box) furthest = std::max(furthest, at(box, 0));
  const double width = furthest > 2 ? picture.width : 1, height = furthest > 2 ? picture.height : 1;
  const int64_t first = 4 + head.hasObjectness;
  std::vector<Detection> found;
  for (int64_t box = 0; box < head.boxes; ++box) {
    int64_t best = first;
    for (int64_t channel = first; channel < head.channels; ++channel)
      best = at(box, channel) > at(box, best) ? channel : best;
    Detection detection = boxAround({at(box, 0) / width, at(box, 1) / height}, at(box, 2) / width, at(box, 3) / height);
    detection.index = best - first;
    detection.score = at(box, best) * (head.hasObjectness ? at(box, 4) : 1);
    if (detection.score >= outputs.leastScore) found.push_back(detection);
  }
  OutputScene scene = withoutOverlaps(std::move(found), 0.45);
  for (Detection& each : scene.detections) each.label = outputs.label(output, each.index, head.channels - first);
  return scene;
}

DetectorFit fitsFaces(const ModelOutputs& outputs, size_t output) {
  const Shape shape = outputs.shape(output);
  const std::optional<PictureLayout> picture = outputs.inputLayout();
  const bool fits = picture && outputs.entry.outputs.size() == 2 && shape.size() == 3 && shape[2] >= 4 &&
                    shape[2] % 2 == 0 && outputs.shape(1 - output) == Shape{1, shape[1], 1} &&
                    !faceAnchors(*picture, shape[1]).empty();
  return fits ? DetectorFit::Surely : DetectorFit::No;
}

OutputScene readFaces(const ModelOutputs& outputs, size_t output) {
  const Shape shape = outputs.shape(output);
  const PictureLayout picture = outputs.inputLayout().value();
  const RealValues offsets = outputs.reals(output), logits = outputs.reals(1 - output);
  std::vector<Detection> found;
  for (int64_t box = 0; const Spot& anchor : faceAnchors(picture, shape[1])) {
    const int64_t row = box * shape[2];
    const double score = 1 / (1 + std::exp(-logits[box++]));
    if (!(score >= outputs.leastScore)) continue;
    const auto pointAt = [&](int64_t i) {
      return Spot{anchor.x + offsets[row + i] / picture.width, anchor.y + offsets[row + i + 1] / picture.height};
    };
    Detection& face =
        found.emplace_back(boxAround(pointAt(0), offsets[row + 2] / picture.width, offsets[row + 3] / picture.height));
    face.score = score;
    for (int64_t i = 4; i < shape[2]; i += 2) face.points.push_back(pointAt(i));
  }
  return withoutOverlaps(std::move(found), 0.3);
}

}  // namespace flatlens
