#pragma once

#include "core/tensor/array.h"

namespace flatlens {

struct Picture {
  Array rgba;           ///< UINT8[height,width,4], as the file stores it
  int orientation = 1;  ///< as EXIF numbers the eight ways to turn and mirror it

  bool isSideways() const { return orientation > 4; }
  const uint8_t* uprightPixel(int64_t row, int64_t column) const;
};

/// PNG, JPEG or BMP, by content.
bool isPicture(const Bytes& bytes);

/// No gamma or colour profile is applied, as in training. Fails when pixels are missing or damaged.
Picture decodePicture(const Bytes& file);

}  // namespace flatlens
