#include "core/data/value_file.h"

#include <QString>

#include "core/base/files.h"
#include "core/data/npy.h"
#include "core/data/number_table.h"
#include "core/data/sound.h"

namespace flatlens {
namespace {

bool hasRawExtension(const std::string& path) {
  const QString name = QString::fromStdString(path).toLower();
  return name.endsWith(".bin") || name.endsWith(".raw");
}

FittedValue fitRawBytes(const Bytes& content, const Tensor& tensor) {
  const size_t size = elementSize(tensor.type);
  require(size > 0, "raw bytes cannot fill a tensor of type {}", tensor.type);
  return within(fmt::format("{} bytes", content.size()), [&] {
    require(content.size() % size == 0, "expected a multiple of {} for {}", size, expectedTypeText(tensor));
    return FittedValue{Array({tensor.type, shapeHolding(tensor, content.size() / size)}, content)};
  });
}

}  // namespace

FittedValue fitValueFile(const std::string& path, const Bytes& content, const Model& model, TensorRef ref,
                         const ValueFileOptions& options) {
  const Tensor& tensor = model[ref];
  if (isNpy(content)) return fitArray(parseNpy(content), tensor);
  if (hasRawExtension(path)) return fitRawBytes(content, tensor);
  if (isNpz(content)) {
    const std::vector<NamedArray> arrays = parseNpz(content);
    require(arrays.size() == 1, "expected one array but found {}", arrays.size());
    return fitArray(arrays.front().array, tensor);
  }
  if (isWav(content))
    return fitSound(content, tensor, options.sampleRate ? options.sampleRate : sampleRateOf(model, ref));
  if (isPicture(content)) {
    PictureOptions picture = options.picture;
    if (!picture.normalization) {
      picture.normalization = normalizationOf(model, ref);
      picture.normalizationSource = "the model's metadata";
    }
    return fitPicture(content, tensor, picture);
  }
  const std::string text = decodeText(content);
  require(text.find('\0') == std::string::npos,
          "it is not an array, a picture, a WAV file or text; if it holds raw bytes, give it the extension .bin");
  return fitText(text, tensor, options.textIsStored);
}

FittedValue loadValueFile(const std::string& path, const Model& model, TensorRef tensor,
                          const ValueFileOptions& options) {
  const Bytes content = readFile(path);
  return within(path, [&] { return fitValueFile(path, content, model, tensor, options); });
}

}  // namespace flatlens
