#include "core/data/picture.h"

#include <QBuffer>
#include <QImageReader>

#include "core/base/text.h"

namespace flatlens {
namespace {

QImage decodePicture(const Bytes& file) {
  QByteArray data = QByteArray::fromRawData(file.text().data(), file.size());
  QBuffer buffer(&data);
  QImageReader reader(&buffer);
  reader.setAutoTransform(true);
  QImage image = reader.read();
  if (image.isNull()) fail("cannot decode the picture: {}", reader.errorString().toStdString());
  return image;
}

/// The sizes alone cannot tell the layout afterwards: a picture may be 1, 3 or 4 pixels wide.
std::pair<Shape, PictureLayout> shapeForPicture(const Tensor& tensor, QSize size, ChannelOrder order) {
  const int height = size.height(), width = size.width();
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

/// The pixels from 0 to 255, in the tensor's order.
Array pixelsOf(const QImage& image, const Shape& shape, const PictureLayout& layout, bool bgr) {
  Array pixels = Array::uninitialized({ElementType::Float32, shape});
  const std::span<float> out = pixels.writable<float>();
  const int64_t area = int64_t{layout.height} * layout.width;
  for (int64_t place = 0; place < area; ++place) {
    const QRgb pixel = reinterpret_cast<const QRgb*>(image.constScanLine(place / layout.width))[place % layout.width];
    int values[] = {qRed(pixel), qGreen(pixel), qBlue(pixel), qAlpha(pixel)};
    if (layout.channels == 1)
      values[0] = (299 * values[0] + 587 * values[1] + 114 * values[2] + 500) / 1000;
    else if (bgr)
      std::swap(values[0], values[2]);
    for (int channel = 0; channel < layout.channels; ++channel)
      out[layout.channelsFirst ? channel * area + place : place * layout.channels + channel] = values[channel];
  }
  return pixels;
}

void normalize(Array& pixels, const PictureLayout& layout, const Normalization& normalization) {
  for (const std::vector<float>& list : {normalization.mean, normalization.deviation})
    require(list.size() == 1 || std::ssize(list) == layout.channels,
            "the mean and the standard deviation need one value or {}, not {}", layout.channels, list.size());
  require(std::ranges::count(normalization.deviation, 0) == 0, "the standard deviation cannot be 0");
  const int64_t run = layout.channelsFirst ? int64_t{layout.height} * layout.width : 1;
  const std::span<float> values = pixels.writable<float>();
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t channel = i / run % layout.channels;
    values[i] = (values[i] - normalization.mean[channel % normalization.mean.size()]) /
                normalization.deviation[channel % normalization.deviation.size()];
  }
}

FittedValue scalePixels(Array pixels, const PictureLayout& layout, const Tensor& tensor,
                        const PictureOptions& options) {
  Tensor target = tensor;
  std::string note;
  if (options.normalization) {
    normalize(pixels, layout, *options.normalization);
    note = fmt::format("normalised as (pixel - {}) / {} from {}", fmt::join(options.normalization->mean, ","),
                       fmt::join(options.normalization->deviation, ","), options.normalizationSource);
  } else if (isFloat(tensor.type)) {
    normalize(pixels, layout, {{0}, {255}});
    note = "scaled to 0..1, as the model names no normalisation (see --mean and --std)";
  } else if (tensor.type == ElementType::Int8 ||
             (tensor.type == ElementType::Int16 && tensor.quantization.isAffine())) {
    const IntegerRange range = integerRange(tensor.type);
    const float step = static_cast<float>(range.max - range.min) / 255;
    for (float& value : pixels.writable<float>()) value = value * step + static_cast<float>(range.min);
    target.quantization = {};
    note = fmt::format("pixels spread over the stored range {}..{}", range.min, range.max);
  } else {
    target.quantization = {};
    note = "pixels stored as they are";
  }
  return fromRealNumbers(pixels, target).after({note});
}

}  // namespace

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

bool isPicture(const Bytes& bytes) {
  const std::string_view text = bytes.text();
  const bool bitmap = text.starts_with("BM") && bytes.size() > 26 && bytes.load<uint32_t>(14) < 256;
  return bitmap || text.starts_with("\x89PNG") || text.starts_with("\xff\xd8\xff");
}

FittedValue fitPicture(const Bytes& file, const Tensor& tensor, const PictureOptions& options) {
  QImage image = decodePicture(file).convertToFormat(QImage::Format_ARGB32);
  const auto [shape, layout] = shapeForPicture(tensor, image.size(), options.channelOrder);
  std::vector<std::string> notes;
  if (const QSize size(layout.width, layout.height); size != image.size()) {
    notes.push_back(
        fmt::format("resized from {}x{} to {}x{}", image.width(), image.height(), size.width(), size.height()));
    image = image.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation).convertToFormat(QImage::Format_ARGB32);
    require(!image.isNull(), "a picture of {}x{} is too large", size.width(), size.height());
  }
  const std::string colours = std::string(options.bgr ? "BGR" : "RGB") + (layout.channels == 4 ? "A" : "");
  notes.push_back(layout.channels == 1 ? "grey" : colours + (layout.channelsFirst ? " as NCHW" : " as NHWC"));
  return scalePixels(pixelsOf(image, shape, layout, options.bgr), layout, tensor, options).after(notes);
}

}  // namespace flatlens
