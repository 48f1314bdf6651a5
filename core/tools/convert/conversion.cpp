#include "core/tools/convert/conversion.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/containers/container.h"
#include "core/formats/containers/json.h"
#include "core/formats/containers/model_source.h"
#include "core/formats/weight_storage.h"
#include "core/tools/convert/dialect_conversion.h"
#include "core/tools/edit/edit.h"

namespace flatlens {
namespace {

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
  ModelPtr runnable =
      convertModel(model, ends, model->format == Format::GraphDef ? Format::TfLite : model->format, progress);
  requireWeights(*runnable);
  return runnable;
}

std::span<const OutputFormat> outputFormats() {
  static constexpr OutputFormat formats[] = {
      {".tflite", "TFLite", Format::TfLite},
      {".circle", "Circle", Format::Circle},
      {".cc", "C++ array", {}},
      {".cpp", "C++ array", {}},
      {".c", "C array", {}},
      {".h", "C header", {}},
      {".json", "JSON", {}},
  };
  return formats;
}

const OutputFormat& outputFormatOf(std::string_view path) {
  // A bundle's member has an extension of its own, and a C array has none.
  const ModelPath parts = splitModelPath(std::string(path));
  const bool namesArray = parts.member.empty() || packagingForName(parts.file) == Packaging::CSource;
  const std::string extension = extensionOf(namesArray ? parts.file : parts.member);
  std::vector<std::string_view> known;
  for (const OutputFormat& format : outputFormats()) {
    if (format.extension == extension) return format;
    known.push_back(format.extension);
  }
  require(packagingForName(parts.file) != Packaging::Zip, "name the model to replace in {0}, as in {0}#model.tflite",
          printable(parts.file));
  fail("cannot tell the format of {} from its extension; use one of {}", printable(path), fmt::join(known, ", "));
}

void convertFile(const ModelFile& source, const ConversionEnds& ends, const std::string& path, const Progress& progress,
                 std::string_view weights) {
  std::optional<Format> dialect = outputFormatOf(path).dialect;
  if (path.ends_with(".tflite.json") || path.ends_with(".circle.json")) dialect = dialectOfJson(path, 0);
  ModelPtr model =
      dialect ? convertModel(source.model, ends, *dialect, progress) : runnableModel(source.model, ends, progress);
  // Unlike an edit, a conversion is no next version of its source.
  if (const ModelPath target = splitModelPath(path);
      model != source.model && (target.member.empty() || target.member == sourceOf(source).member)) {
    const InputFiles inputs(filesOf(source));
    requireReplaceable({target.file});
  }
  if (!weights.empty()) model = applyEdit(*model, {{"store-weights", std::string(weights)}});
  saveModel(path, *model, source, UnknownContent::Refuse, progress);
}

}  // namespace flatlens
