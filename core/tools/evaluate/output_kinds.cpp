#include "core/tools/evaluate/output_kinds.h"

#include "core/base/text.h"
#include "core/samples/model_metadata.h"
#include "core/tools/evaluate/detections.h"

namespace flatlens {
namespace {

using Fit = OutputReader::Fit;

Shape longAxes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// An output with a height and a width, and any number of channels.
std::optional<PictureLayout> planeOf(const ModelOutputs& outputs, size_t output) {
  constexpr int leastSide = 8;
  const Shape axes = longAxes(outputs.shape(output));
  if (axes.size() != 2 && axes.size() != 3) return std::nullopt;
  const bool channelsFirst = axes.size() == 3 && outputs.inputLayout().value_or(PictureLayout()).channelsFirst;
  const PictureLayout plane{axes[channelsFirst], axes[1 + channelsFirst],
                            axes.size() == 2 ? 1 : axes[channelsFirst ? 0 : 2], channelsFirst};
  return std::min(plane.height, plane.width) >= leastSide ? std::optional(plane) : std::nullopt;
}

double channelAt(const RealValues& values, const PictureLayout& plane, int64_t place, int channel) {
  return values[plane.channelsFirst ? int64_t{channel} * plane.height * plane.width + place
                                    : place * plane.channels + channel];
}

std::pair<double, double> rangeOf(const RealValues& values) {
  double low = INFINITY, high = -INFINITY;
  for (int64_t i = 0; i < values.stored().size(); ++i)
    if (const double value = values[i]; std::isfinite(value))
      std::tie(low, high) = std::pair(std::min(low, value), std::max(high, value));
  return {low, high};
}

Array asPixels(const RealValues& values, const PictureLayout& plane, std::pair<double, double> range) {
  Array pixels = Array::uninitialized({ElementType::UInt8, {plane.height, plane.width, 4}});
  for (int64_t i = 0; i < pixels.size(); ++i) {
    const double share =
        (channelAt(values, plane, i / 4, plane.channels < 3 ? 0 : static_cast<int>(i % 4 % 3)) - range.first) /
        (range.second - range.first);
    pixels.writableBytes()[i] = i % 4 == 3 ? 255 : share > 0 ? std::lround(255 * std::min(share, 1.0)) : 0;
  }
  return pixels;
}

bool holdsClassNumbers(const ModelOutputs& outputs, size_t output) {
  const Tensor& tensor = outputs.model[outputs.entry.outputs[output].tensor];
  return indexTypes.contains(tensor.type);
}

Fit fitsMask(const ModelOutputs& outputs, size_t output) {
  const std::optional<PictureLayout> plane = planeOf(outputs, output), input = outputs.inputLayout();
  if (!plane || !input) return Fit::No;
  const bool coversInput = plane->height == input->height && plane->width == input->width;
  return holdsClassNumbers(outputs, output) || (coversInput && (plane->channels == 2 || plane->channels > 4))
             ? Fit::Surely
             : Fit::Possibly;
}

OutputScene readMask(const ModelOutputs& outputs, size_t output) {
  const PictureLayout plane = planeOf(outputs, output).value();
  const RealValues values = outputs.reals(output);
  const auto [low, high] = rangeOf(values);
  const double threshold = low >= 0 && high <= 1 ? 0.5 : 0;
  const bool areNumbers = holdsClassNumbers(outputs, output);
  OutputScene scene{.mask = Array::uninitialized({ElementType::Int32, {plane.height, plane.width}})};
  std::map<int32_t, int64_t> counts;
  for (int64_t place = 0; int32_t & best : scene.mask->writable<int32_t>()) {
    best = plane.channels > 1 ? 0
           : areNumbers       ? static_cast<int32_t>(std::clamp(values[place], 0.0, 0x1p30))
                              : values[place] > threshold;
    for (int channel = 1; channel < plane.channels; ++channel)
      if (channelAt(values, plane, place, channel) > channelAt(values, plane, place, best)) best = channel;
    ++counts[best];
    ++place;
  }
  for (const auto& [index, count] : counts)
    scene.classes.push_back({index, static_cast<double>(count) / scene.mask->size(),
                             outputs.label(output, index, plane.channels > 1 ? plane.channels : 0)});
  std::ranges::stable_sort(scene.classes, std::greater(), &RankedClass::score);
  scene.classes.resize(std::min<size_t>(scene.classes.size(), 8));
  return scene;
}

Fit fitsPicture(const ModelOutputs& outputs, size_t output) {
  const std::optional<PictureLayout> plane = planeOf(outputs, output), input = outputs.inputLayout();
  if (!plane || plane->channels == 2 || plane->channels > 4 || holdsClassNumbers(outputs, output)) return Fit::No;
  const bool enlarges =
      input && plane->channels == input->channels && plane->height > input->height && plane->width > input->width;
  return enlarges || isStatedPicture(outputs.model, outputs.entry.outputs[output].tensor) ? Fit::Surely : Fit::Possibly;
}

OutputScene readPicture(const ModelOutputs& outputs, size_t output) {
  const RealValues values = outputs.reals(output);
  const auto [low, high] = rangeOf(values);
  // The usual ranges, which a network overshoots a little.
  const std::pair range = high > 16 ? std::pair(0.0, 255.0) : low < -0.5 ? std::pair(-1.0, 1.0) : std::pair(0.0, 1.0);
  return {.picture = asPixels(values, planeOf(outputs, output).value(), range)};
}

constexpr int poseJoints = 17;

bool isPose(const Shape& shape) { return longAxes(shape) == Shape{poseJoints, 3}; }

Fit fitsPoints(const ModelOutputs& outputs, size_t output) {
  const Shape axes = longAxes(outputs.shape(output));
  const int64_t count = elementCount(axes);
  if (!outputs.inputLayout() || count % 3 != 0 || axes.empty() || axes.size() > 2 || (axes.size() == 2 && axes[1] != 3))
    return Fit::No;
  const bool isFaceMesh = count == int64_t{3} * 468 || count == int64_t{3} * 478;
  return isPose(axes) || (isFaceMesh && outputs.entry.outputs.size() > 1) ? Fit::Surely : Fit::Possibly;
}

/// MoveNet gives y, x and a score as shares; MediaPipe gives x, y and depth in pixels.
OutputScene readPoints(const ModelOutputs& outputs, size_t output) {
  const RealValues values = outputs.reals(output);
  const PictureLayout input = outputs.inputLayout().value();
  const bool pose = isPose(outputs.shape(output)), inPixels = rangeOf(values).second > 2;
  OutputScene scene;
  for (int64_t i = 0; i < values.stored().size(); i += 3)
    scene.points.push_back({values[i + pose] / (inPixels ? input.width : 1),
                            values[i + !pose] / (inPixels ? input.height : 1), pose ? values[i + 2] : 1});
  if (pose)
    scene.limbs = {{0, 1},  {0, 2},  {1, 3},  {2, 4},   {5, 6},   {5, 7},   {7, 9},   {6, 8},
                   {8, 10}, {5, 11}, {6, 12}, {11, 12}, {11, 13}, {13, 15}, {12, 14}, {14, 16}};
  return scene;
}

Fit fitsSpectrogram(const ModelOutputs& outputs, size_t output) {
  if (longAxes(outputs.shape(output)).size() != 2 || outputs.entry.inputs.empty()) return Fit::No;
  return soundFormatOf(outputs.model, outputs.entry.inputs[0].tensor).rate > 0 && outputs.entry.outputs.size() == 1
             ? Fit::Surely
             : Fit::Possibly;
}

OutputScene readSpectrogram(const ModelOutputs& outputs, size_t output) {
  return {.heat = outputs.reals(output).toFloat32().reshaped(longAxes(outputs.shape(output)))};
}

Fit fitsClasses(const ModelOutputs& outputs, size_t output) {
  if (longAxes(outputs.shape(output)).size() != 1 || isDetectorsList(outputs, output)) return Fit::No;
  const bool isLabelled =
      !outputs.labels.empty() || !packedLabelsOf(outputs.model, outputs.entry.outputs[output].tensor).empty();
  return isLabelled || outputs.entry.outputs.size() == 1 ? Fit::Surely : Fit::Possibly;
}

OutputScene readClasses(const ModelOutputs& outputs, size_t output) {
  const Labels labels =
      outputs.labels.empty() ? packedLabelsOf(outputs.model, outputs.entry.outputs[output].tensor) : outputs.labels;
  return {.classes = topClasses(outputs.reals(output), labels, 5)};
}

constexpr OutputReader readerTable[] = {
    {"boxes", "Boxes of the SSD post-process", fitsPostProcess, readPostProcess, true},
    {"faces", "Boxes with points, as MediaPipe's", fitsFaces, readFaces, true},
    {"yolo", "Boxes of a YOLO head", fitsYolo, readYolo, true},
    {"mask", "A mask", fitsMask, readMask},
    {"points", "Key points", fitsPoints, readPoints},
    {"picture", "A picture", fitsPicture, readPicture},
    {"spectrogram", "A spectrogram", fitsSpectrogram, readSpectrogram},
    {"classes", "Scores of classes", fitsClasses, readClasses}};

}  // namespace

std::optional<PictureLayout> ModelOutputs::inputLayout() const {
  const std::optional<PictureLayout> layout =
      entry.inputs.empty() ? std::nullopt : pictureLayout(model[entry.inputs[0].tensor].shape);
  return layout && layout->height > 1 && layout->width > 1 ? layout : std::nullopt;
}

std::string ModelOutputs::label(size_t output, int64_t index, int64_t classCount) const {
  const Labels all = labels.empty() ? valueLabelsOf(model, entry.outputs[output].tensor) : labels;
  if (classCount > 0 && !all.empty()) return all.forClasses(classCount).at(index);
  if (const auto found = all.numbered.find(index); found != all.numbered.end()) return found->second;
  return all.numbered.empty() && index >= 0 && index < std::ssize(all.lines) ? all.lines[index] : "";
}

std::span<const OutputReader> outputReaders() { return readerTable; }

std::vector<OutputReading> possibleReadings(const ModelOutputs& outputs) {
  std::vector<OutputReading> readings;
  for (const OutputReader& reader : readerTable)
    for (size_t output = 0; output < outputs.entry.outputs.size(); ++output)
      if (holdsRealValues(outputs.model[outputs.entry.outputs[output].tensor].type) &&
          elementCount(outputs.shape(output)) > 0)
        if (const Fit fit = reader.fits(outputs, output); fit != Fit::No)
          readings.push_back({&reader, output, fit == Fit::Surely});
  std::ranges::stable_partition(readings, &OutputReading::isSure);
  return readings;
}

OutputReading chooseReading(const ModelOutputs& outputs, std::string_view kind) {
  std::set<std::string_view> names;
  for (const OutputReading& reading : possibleReadings(outputs)) {
    if (kind.empty() ? reading.isSure : reading.reader->name == kind) return reading;
    names.insert(reading.reader->name);
  }
  require(!names.empty(), "no output has the shape of anything that flatlens draws");
  fail("{}; choose with --as: {}",
       kind.empty() ? "the model does not say what its outputs are"
                    : fmt::format("no output can be '{}'", printable(kind)),
       fmt::join(names, ", "));
}

std::optional<Array> backgroundFor(const ModelOutputs& outputs, const Bytes& file, const ArrayPtr& input) {
  if (isPicture(file)) return uprightPixels(decodePicture(file), 1280);
  const std::optional<PictureLayout> layout = input ? pictureLayout(input->shape()) : std::nullopt;
  if (!layout || !outputs.inputLayout() || !holdsRealValues(input->type())) return std::nullopt;
  const RealValues values(outputs.model, outputs.entry.inputs[0].tensor, *input);
  return asPixels(values, *layout, rangeOf(values));
}

}  // namespace flatlens
