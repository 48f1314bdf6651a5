#pragma once

#include <optional>

#include "core/samples/model_metadata.h"
#include "core/samples/tensor_values.h"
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

/// UINT8[height,width,4], shrunk if it is larger.
Array uprightPixels(Picture picture, int longestSide);

enum class ChannelOrder : uint8_t { FromShape, Last, First };

struct PictureOptions {
  /// Without it, pixels span a signed quantized input's whole range and stay as they are for other integers.
  /// For floats, that is a `Question`.
  std::optional<Normalization> normalization;
  std::string normalizationSource;  ///< for the notes: "the model's metadata"
  ChannelOrder channelOrder = ChannelOrder::FromShape;
  bool bgr = false;
};

/// From lists such as "127.5" or "124,116,104". Nothing when both are empty.
std::optional<Normalization> parseNormalization(std::string_view mean, std::string_view deviation);

/// Where a picture's axes are in a tensor.
struct PictureLayout {
  int height = 0;
  int width = 0;
  int channels = 0;
  bool channelsFirst = false;
  size_t heightAxis = 0;  ///< the width's is the next
};

/// Nothing when the shape is not that of one picture with 1, 3 or 4 channels.
std::optional<PictureLayout> pictureLayout(const Shape& shape, ChannelOrder order = ChannelOrder::FromShape);

/// Turns it upright, resizes it to the tensor (dynamic axes take the picture's own size) and normalises it.
ConvertedValue valueFromPicture(const Bytes& file, const Tensor& tensor, const PictureOptions& options,
                                bool canAsk = false);

}  // namespace flatlens
