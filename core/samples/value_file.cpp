#include "core/samples/value_file.h"

#include <filesystem>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/samples/front_end.h"
#include "core/samples/npy.h"
#include "core/samples/number_table.h"
#include "core/samples/sound.h"

namespace flatlens {
namespace {

ConvertedValue valueFromRawBytes(const Bytes& content, const Tensor& tensor) {
  const size_t size = elementSize(tensor.type);
  require(size > 0, "raw bytes cannot fill a tensor of type {}", tensor.type);
  return within(fmt::format("{} bytes", content.size()), [&] {
    require(content.size() % size == 0, "expected a multiple of {} for {}", size, expectedTypeText(tensor));
    return ConvertedValue{Array({tensor.type, shapeHolding(tensor, content.size() / size)}, content)};
  });
}

}  // namespace

bool hasRawExtension(const std::string& path) {
  const std::string name = lowerCase(path);
  return name.ends_with(".bin") || name.ends_with(".raw");
}

ConvertedValue valueFromFile(const std::string& path, const Bytes& content, const Model& model, TensorRef ref,
                             const ValueFileOptions& options) {
  const Tensor& tensor = model[ref];
  if (isNpy(content)) return valueFromArray(parseNpy(content), tensor);
  if (hasRawExtension(path)) return valueFromRawBytes(content, tensor);
  if (isNpz(content)) {
    const std::vector<NamedArray> arrays = parseNpz(content);
    require(arrays.size() == 1, "expected one array but found {}", arrays.size());
    return valueFromArray(arrays.front().array, tensor);
  }
  if (isWav(content) && options.frontEnd) return valueThroughFrontEnd(content, tensor, *options.frontEnd);
  if (isWav(content)) {
    const SoundFormat stated = soundFormatOf(model, ref);
    return valueFromSound(content, tensor, {options.sampleRate.value_or(stated.rate), stated.channels}, options.canAsk);
  }
  if (isPicture(content)) {
    PictureOptions picture = options.picture;
    if (!picture.normalization) {
      picture.normalization = normalizationOf(model, ref);
      picture.normalizationSource = "the model's metadata";
    }
    return valueFromPicture(content, tensor, picture, options.canAsk);
  }
  const std::string text = decodeText(content);
  require(text.find('\0') == std::string::npos,
          "it is not .npy, PNG, JPEG, BMP, WAV or text; if it holds raw bytes, give it the extension .bin");
  return valueFromText(text, tensor, options.textIsStored);
}

ConvertedValue loadValueFile(const std::string& path, const Model& model, TensorRef tensor,
                             const ValueFileOptions& options) {
  const Bytes content = readFile(path);
  return within(path, [&] { return valueFromFile(path, content, model, tensor, options); });
}

std::vector<std::string> filesIn(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code unreadable;  // reading the file will say so
    if (entry->path().filename().generic_string().starts_with('.'))
      entry.disable_recursion_pending();
    else if (!entry->is_directory(unreadable))
      files.push_back(entry->path().generic_string());
  }
  require(!error, "cannot read the folder {}: {}", folder, error.message());
  std::ranges::sort(files);
  return files;
}

}  // namespace flatlens
