#include "core/convert/conversion.h"

#include <filesystem>

#include "core/base/text.h"
#include "core/convert/dialect_conversion.h"
#include "core/edit/edit.h"

namespace flatlens {
namespace {

void writeFlatbuffer(const std::string& path, const Model& model, const ModelFile& origin, const Progress& progress) {
  saveModel(path, model, origin, UnknownContent::Refuse, progress);
}

ModelPtr partBetween(const ModelPtr& model, const ConversionEnds& ends) {
  require(ends.shapes.empty(), "shapes can be given to a GraphDef only; use the edit resize-input for this model");
  if (ends.empty()) return model;
  Edit extraction{{"extract"}};
  for (const std::string& tensor : ends.from) extraction.words.insert(extraction.words.end(), {"--from", tensor});
  for (const std::string& tensor : ends.to) extraction.words.insert(extraction.words.end(), {"--to", tensor});
  return applyEdit(*model, extraction);
}

}  // namespace

ModelPtr convertModel(const ModelPtr& model, const ConversionEnds& ends, Format format, const Progress& progress) {
  if (model->format == Format::GraphDef) return convertGraphDef(*model, ends, format, progress);
  const ModelPtr part = partBetween(model, ends);
  return part->format == format ? part : convertDialect(*part, format);
}

ModelPtr runnableModel(const ModelPtr& model, const ConversionEnds& ends, const Progress& progress) {
  return convertModel(model, ends, model->format == Format::GraphDef ? Format::TfLite : model->format, progress);
}

std::span<const OutputFormat> outputFormats() {
  static constexpr OutputFormat formats[] = {
      {".tflite", "TFLite", Format::TfLite, writeFlatbuffer},
      {".circle", "Circle", Format::Circle, writeFlatbuffer},
  };
  return formats;
}

const OutputFormat& outputFormatOf(std::string_view path) {
  std::string extension = std::filesystem::path(path).extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char letter) { return std::tolower(letter); });
  std::vector<std::string_view> known;
  for (const OutputFormat& format : outputFormats()) {
    if (format.extension == extension) return format;
    known.push_back(format.extension);
  }
  fail("cannot tell the format of {} from its extension; use one of {}", printable(path), fmt::join(known, ", "));
}

void convertFile(const ModelFile& source, const ConversionEnds& ends, const std::string& path,
                 const Progress& progress) {
  const OutputFormat& format = outputFormatOf(path);
  const ModelPtr model = format.dialect ? convertModel(source.model, ends, *format.dialect, progress)
                                        : runnableModel(source.model, ends, progress);
  format.write(path, *model, source, progress);
}

}  // namespace flatlens
