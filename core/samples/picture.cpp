#include "core/samples/picture.h"

#include "core/base/text.h"
#include "core/samples/question.h"

namespace flatlens {
namespace {

/// The source pixels that make one of the result, along one axis.
struct Taps {
  int64_t first = 0;
  std::vector<float> weights;
};

/// Shrinking averages the area that a pixel covers. Growing interpolates between the two nearest centres.
Taps tapsFor(int64_t index, int64_t from, int64_t to) {
  const double step = static_cast<double>(from) / to, width = std::max(step, 1.0);
  const double start = std::clamp((index + 0.5) * step - width / 2, 0.0, from - width);
  Taps taps{static_cast<int64_t>(start)};
  for (int64_t source = taps.first; source < start + width && source < from; ++source)
    taps.weights.push_back((std::min<double>(source + 1, start + width) - std::max<double>(source, start)) / width);
  return taps;
}

/// Each channel by itself, so that alpha neither changes the colours nor is changed by them.
Array resized(const Array& rgba, int32_t height, int32_t width) {
  Array result = Array::uninitialized({ElementType::UInt8, {height, width, 4}});
  uint8_t* out = result.writableBytes();
  std::vector<Taps> columns(width);
  for (int32_t x = 0; x < width; ++x) columns[x] = tapsFor(x, rgba.shape()[1], width);
  std::vector<float> row(size_t{4} * rgba.shape()[1]);
  for (int32_t y = 0; y < height; ++y) {
    std::ranges::fill(row, 0);
    const Taps rows = tapsFor(y, rgba.shape()[0], height);
    const uint8_t* source = rgba.bytes().data() + rows.first * row.size();
    for (const float weight : rows.weights)
      for (float& sum : row) sum += weight * *source++;
    for (const Taps& taps : columns)
      for (int channel = 0; channel < 4; ++channel) {
        float sum = 0;
        for (size_t i = 0; i < taps.weights.size(); ++i) sum += taps.weights[i] * row[4 * (taps.first + i) + channel];
        *out++ = std::min(std::lround(sum), 255L);
      }
  }
  return result;
}

/// The sizes alone cannot tell the layout afterwards: a picture may be 1, 3 or 4 pixels wide.
std::pair<Shape, PictureLayout> shapeForPicture(const Tensor& tensor, int height, int width, ChannelOrder order) {
  if (tensor.shape.empty() && !tensor.hasRank) {
    if (order == ChannelOrder::First) return {{1, 3, height, width}, {height, width, 3, true, 2}};
    return {{1, height, width, 3}, {height, width, 3, false, 1}};
  }
  // A dynamic axis is declared as 1, which must not be taken for the channels of [1,3,-1,-1].
  const Shape& signature = tensor.shapeSignature;
  if (order == ChannelOrder::FromShape && !signature.empty() && signature.back() < 0) order = ChannelOrder::First;
  const std::optional<PictureLayout> layout = pictureLayout(tensor.shape, order);
  if (!layout)
    fail("expected {}, which is not the shape of one picture with 1, 3 or 4 channels", expectedTypeText(tensor));
  Shape own = tensor.shape;
  own[layout->heightAxis] = height;
  own[layout->heightAxis + 1] = width;
  if (!acceptsShape(tensor, own)) return {tensor.shape, *layout};
  return {own, {height, width, layout->channels, layout->channelsFirst, layout->heightAxis}};
}

/// For each channel, what each of the 256 levels becomes.
using PixelLevels = std::vector<std::array<float, 256>>;

PixelLevels normalizedLevels(int channels, const Normalization& normalization) {
  for (const std::vector<float>& list : {normalization.mean, normalization.deviation})
    require(list.size() == 1 || std::ssize(list) == channels,
            "the mean and the standard deviation need one value or {}, not {}", channels, list.size());
  require(std::ranges::count(normalization.deviation, 0) == 0, "the standard deviation cannot be 0");
  PixelLevels levels(channels);
  for (int channel = 0; channel < channels; ++channel)
    for (int level = 0; level < 256; ++level)
      levels[channel][level] = (level - normalization.mean[channel % normalization.mean.size()]) /
                               normalization.deviation[channel % normalization.deviation.size()];
  return levels;
}

/// Upright and in the tensor's order.
Array pixelsOf(const Picture& picture, const Shape& shape, const PictureLayout& layout, const PictureOptions& options) {
  const PixelLevels levels = normalizedLevels(layout.channels, options.normalization.value_or(Normalization{{0}, {1}}));
  Array pixels = Array::uninitialized({ElementType::Float32, shape});
  const std::span<float> out = pixels.writable<float>();
  const int64_t area = int64_t{layout.height} * layout.width;
  const int64_t step = layout.channelsFirst ? 1 : layout.channels;
  for (int channel = 0; channel < layout.channels; ++channel) {
    const int source = options.bgr && channel < 3 ? 2 - channel : channel;
    float* next = &out[layout.channelsFirst ? channel * area : channel];
    for (int row = 0; row < layout.height; ++row) {
      const uint8_t* pixel = picture.uprightPixel(row, 0);
      const ptrdiff_t toNext = layout.width > 1 ? picture.uprightPixel(row, 1) - pixel : 0;
      for (int column = 0; column < layout.width; ++column, next += step) {
        const uint8_t* at = pixel + column * toNext;
        *next =
            levels[channel][layout.channels > 1 ? at[source] : (299 * at[0] + 587 * at[1] + 114 * at[2] + 500) / 1000];
      }
    }
  }
  return pixels;
}

ConvertedValue scalePixels(Array pixels, const Tensor& tensor, const PictureOptions& options) {
  if (options.normalization) {
    return fromRealNumbers(pixels, tensor)
        .after({fmt::format("normalised as (pixel - {}) / {} from {}", fmt::join(options.normalization->mean, ","),
                            fmt::join(options.normalization->deviation, ","), options.normalizationSource)});
  }
  if (tensor.type != ElementType::Int8 && (tensor.type != ElementType::Int16 || !tensor.quantization.isAffine()))
    return fromStoredNumbers(pixels, tensor).after({"pixels stored as they are"});
  const IntegerRange range = integerRange(tensor.type);
  const float step = static_cast<float>(range.max - range.min) / 255;
  for (float& value : pixels.writable<float>()) value = value * step + static_cast<float>(range.min);
  return fromStoredNumbers(pixels, tensor)
      .after({fmt::format("pixels spread over the stored range {}..{}", range.min, range.max)});
}

}  // namespace

Array uprightPixels(Picture picture, int longestSide) {
  const Shape stored = picture.rgba.shape();
  if (const double factor = static_cast<double>(longestSide) / std::max(stored[0], stored[1]); factor < 1)
    picture.rgba =
        resized(picture.rgba, std::max<int32_t>(stored[0] * factor, 1), std::max<int32_t>(stored[1] * factor, 1));
  const int32_t height = picture.rgba.shape()[picture.isSideways()],
                width = picture.rgba.shape()[!picture.isSideways()];
  Array pixels = Array::uninitialized({ElementType::UInt8, {height, width, 4}});
  for (int64_t place = 0; place < int64_t{height} * width; ++place)
    std::copy_n(picture.uprightPixel(place / width, place % width), 4, pixels.writableBytes() + 4 * place);
  return pixels;
}

std::optional<Normalization> parseNormalization(std::string_view mean, std::string_view deviation) {
  if (mean.empty() && deviation.empty()) return std::nullopt;
  const auto parseList = [](std::string_view name, std::string_view text) {
    std::vector<float> values;
    for (const std::string_view item : split(text, ','))
      values.push_back(static_cast<float>(within(name, [&] { return parseReal(trimmed(item)); })));
    return values;
  };
  return Normalization{parseList("mean", mean.empty() ? "0" : mean),
                       parseList("std", deviation.empty() ? "1" : deviation)};
}

std::optional<PictureLayout> pictureLayout(const Shape& shape, ChannelOrder order) {
  const auto isChannelCount = [](int32_t size) { return size == 1 || size == 3 || size == 4; };
  const size_t rank = shape.size();
  if (rank < 2 || rank > 4 || (rank == 4 && shape[0] != 1) || elementCount(shape) == 0) return std::nullopt;
  if (rank == 2) return shape[0] > 1 ? std::optional(PictureLayout{shape[0], shape[1], 1}) : std::nullopt;
  const size_t first = rank - 3;
  if (order != ChannelOrder::First && isChannelCount(shape[first + 2]))
    return PictureLayout{shape[first], shape[first + 1], shape[first + 2], false, first};
  if (order != ChannelOrder::Last && isChannelCount(shape[first]))
    return PictureLayout{shape[first + 1], shape[first + 2], shape[first], true, first + 1};
  return std::nullopt;
}

ConvertedValue valueFromPicture(const Bytes& file, const Tensor& tensor, const PictureOptions& options, bool canAsk) {
  Picture picture = decodePicture(file);
  const int height = picture.rgba.shape()[picture.isSideways()], width = picture.rgba.shape()[!picture.isSideways()];
  const auto [shape, layout] = shapeForPicture(tensor, height, width, options.channelOrder);
  if (isFloat(tensor.type) && !options.normalization)
    Question(Question::Topic::PixelRange, "the model does not say what range its pixels have").raise(canAsk);
  std::vector<std::string> notes;
  if (layout.height != height || layout.width != width) {
    notes.push_back(fmt::format("resized from {}x{} to {}x{}", width, height, layout.width, layout.height));
    picture.rgba = picture.isSideways() ? resized(picture.rgba, layout.width, layout.height)
                                        : resized(picture.rgba, layout.height, layout.width);
  }
  const std::string colours = std::string(options.bgr ? "BGR" : "RGB") + (layout.channels == 4 ? "A" : "");
  notes.push_back(layout.channels == 1 ? "grey" : colours + (layout.channelsFirst ? " as NCHW" : " as NHWC"));
  return scalePixels(pixelsOf(picture, shape, layout, options), tensor, options).after(notes);
}

}  // namespace flatlens
