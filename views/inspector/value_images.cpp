#include "views/inspector/value_images.h"

namespace flatlens {
namespace {

int64_t planeSize(const Slice& slice) { return int64_t{slice.size(slice.rowAxis)} * slice.size(slice.columnAxis); }

int64_t strideAcross(const Slice& slice) {
  return slice.stride(slice.size(slice.columnAxis) > 1 ? slice.columnAxis : slice.rowAxis);
}

/// For each pixel, row by row, the element furthest from zero. `offset` is added to every index.
std::vector<double> extremes(const ValueImages& plan, const ShownValues& values, int64_t offset, QSize pixels,
                             const Progress& progress) {
  constexpr int64_t chunkSize = 4096;
  std::vector<double> found(static_cast<size_t>(pixels.width()) * pixels.height());
  std::array<double, chunkSize> chunk;
  const int64_t width = plan.cells.width();
  const int64_t height = plan.cells.height();
  for (int row = 0; row < height; ++row) {
    if (row % 16 == 0) progress.report(static_cast<double>(row) / height);
    double* line = &found[row * int64_t{pixels.height()} / height * pixels.width()];
    const int64_t first = plan.element(0, row, 0) + offset;
    const int64_t length = std::min(width, planeSize(plan.slice) - row * width);
    // Stepping through the pixels spares a division for each element.
    int64_t excess = 0;
    for (int64_t start = 0; start < length; start += chunkSize) {
      const auto part = std::span(chunk).first(std::min(chunkSize, length - start));
      values.read(first + start * strideAcross(plan.slice), strideAcross(plan.slice), part);
      for (const double value : part) {
        if (!(std::abs(value) <= std::abs(*line)) && !std::isnan(*line)) *line = value;
        excess += pixels.width();
        if (excess >= width) {
          excess -= width;
          ++line;
        }
      }
    }
  }
  return found;
}

QImage paintImage(const ValueImages& plan, QSize pixels, const std::function<QRgb(size_t)>& colourOf) {
  QImage image(pixels, QImage::Format_ARGB32_Premultiplied);
  auto* out = reinterpret_cast<QRgb*>(image.bits());
  const int64_t count = int64_t{pixels.width()} * pixels.height();
  const int64_t filled = pixels == plan.cells ? std::min(count, planeSize(plan.slice)) : count;
  for (int64_t i = 0; i < count; ++i) out[i] = i < filled ? colourOf(i) : 0;
  return image;
}

QImage paintPicture(const ValueImages& plan, const ShownValues& values, const TensorStatistics& statistics,
                    QSize pixels, const Progress& progress) {
  const int axis = plan.slice.colourAxis();
  std::vector<std::vector<double>> planes(axis == Slice::noAxis ? 1 : 3);
  for (int channel = 0; channel < std::ssize(planes); ++channel)
    planes[channel] = extremes(plan, values, channel * plan.slice.stride(axis), pixels, progress);
  return paintImage(plan, pixels, [&](size_t pixel) {
    std::array<int, 3> levels{};
    for (size_t channel = 0; channel < levels.size(); ++channel) {
      const double value = planes[channel % planes.size()][pixel];
      if (!std::isfinite(value)) return ColourScale::nonFinite;
      levels[channel] = qRound(255 * std::clamp(shareOfRange(value, statistics.min, statistics.max), 0.0, 1.0));
    }
    return qRgb(levels[0], levels[1], levels[2]);
  });
}

}  // namespace

int64_t ValueImages::element(int tile, int row, int column) const {
  const int64_t start = slice.cursorIndex() + tile * slice.stride(tileAxis);
  if (cells.width() == slice.size(slice.columnAxis) && cells.width() > 1)
    return start + row * slice.stride(slice.rowAxis) + column * slice.stride(slice.columnAxis);
  const int64_t along = int64_t{row} * cells.width() + column;
  return along < planeSize(slice) ? start + along * strideAcross(slice) : -1;
}

ValueImages planImages(ImageKind kind, const Slice& slice) {
  ValueImages plan{kind, slice};
  plan.slice.move(slice.rowAxis, 0);
  plan.slice.move(slice.columnAxis, 0);
  if (kind == ImageKind::Picture) plan.slice.move(slice.colourAxis(), 0);
  if (kind == ImageKind::Tiles) {
    plan.tileAxis = slice.tileAxis();
    plan.firstTile = slice.at(plan.tileAxis) / ValueImages::mostTiles * ValueImages::mostTiles;
    plan.count = std::min(slice.size(plan.tileAxis) - plan.firstTile, ValueImages::mostTiles);
    plan.slice.move(plan.tileAxis, plan.firstTile);
  }
  plan.cells = {slice.size(slice.columnAxis), slice.size(slice.rowAxis)};
  if (plan.cells.width() == 1 || plan.cells.height() == 1) {
    const int64_t length = planeSize(slice);
    const int64_t width = std::min<int64_t>(length, std::bit_ceil(static_cast<uint64_t>(2 * std::sqrt(length)) + 8));
    plan.cells = QSize(width, (length + width - 1) / width);
  }
  return plan;
}

ValueImages renderImages(ValueImages plan, QSize room, const ShownValues& values, const TensorStatistics& statistics,
                         bool dark, const Progress& progress) {
  const int count = plan.count;
  const QSize pixels = plan.cells.boundedTo(room.expandedTo({1, 1}));
  plan.scale = ColourScale(statistics.min, statistics.max, dark);
  if (plan.kind == ImageKind::Picture) {
    plan.images.push_back(paintPicture(plan, values, statistics, pixels, progress));
    return plan;
  }
  for (int tile = 0; tile < count; ++tile) {
    if (count > 1) progress.report(static_cast<double>(tile) / count);
    const std::vector<double> found = extremes(plan, values, tile * plan.slice.stride(plan.tileAxis), pixels,
                                               count > 1 ? Progress{progress.stop} : progress);
    plan.images.push_back(paintImage(plan, pixels, [&](size_t pixel) { return plan.scale(found[pixel]); }));
  }
  return plan;
}

}  // namespace flatlens
