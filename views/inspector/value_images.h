#pragma once

#include <QImage>

#include "views/inspector/colour_scale.h"
#include "views/inspector/shown_values.h"
#include "views/inspector/slice.h"

namespace flatlens {

enum class ImageKind : uint8_t { HeatMap, Tiles, Picture };

/// One image of the slice, or one for each of a run of indices along `tileAxis`.
struct ValueImages {
  static constexpr int mostTiles = 512;

  ImageKind kind = ImageKind::HeatMap;
  Slice slice;
  int tileAxis = Slice::noAxis;
  int firstTile = 0;
  /// Elements along each side of a plane. A plane of one row or column is wrapped into several rows.
  QSize cells;
  int count = 1;
  std::vector<QImage> images;
  ColourScale scale;

  /// The row-major index of a cell, or -1 for one past the end of a wrapped plane.
  int64_t element(int tile, int row, int column) const;
};

/// Which images a slice needs; the cursor's place within them is left out, so equal plans give equal images.
ValueImages planImages(ImageKind kind, const Slice& slice);

/// Each image fits `room`. A pixel that stands for several elements shows the one furthest from zero, so that no
/// outlier or NaN is lost, as it would be by scaling the image.
ValueImages renderImages(ValueImages plan, QSize room, const ShownValues& values, const TensorStatistics& statistics,
                         bool dark, const Progress& progress);

}  // namespace flatlens
